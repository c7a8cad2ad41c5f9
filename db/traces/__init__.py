"""Stored traces, their reports and their states."""
