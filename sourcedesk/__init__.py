"""Source-aware verification of agent answers."""
