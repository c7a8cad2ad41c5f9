"""Example traces and programs."""
