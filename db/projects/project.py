"""A project as it is passed around."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Project:
    id: int
    name: str


DEFAULT_PROJECT = Project(1, "default")
"""Every desk has it, and a desk with one agent needs no other."""
