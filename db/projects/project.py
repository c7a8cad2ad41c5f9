"""A project as it is passed around."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Project:
    id: int
    name: str = field(compare=False)
    """Under another name it is still the same project."""


DEFAULT_PROJECT = Project(1, "default")
"""Every desk has it, and a desk with one agent needs no other."""
