"""Finding the evidence for a claim, and weighing it."""
