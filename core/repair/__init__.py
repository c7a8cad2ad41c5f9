"""Turning a blocked answer into one that verifies."""
