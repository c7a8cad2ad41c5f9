"""Verification, with no database and no UI."""
