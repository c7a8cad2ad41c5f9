"""Repairs: starting one, revising its text, deciding on it, and reading it back."""

from sourcedesk.db.repairs.released import ReleasedText, released_text
from sourcedesk.db.repairs.starting import start_repair

__all__ = ["ReleasedText", "released_text", "start_repair"]
