"""What the outside is told: the decisions feed, each answer's outcome, and webhooks."""
