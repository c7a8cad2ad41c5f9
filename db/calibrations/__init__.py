"""Stored calibrations and adapters, and the one in force."""
