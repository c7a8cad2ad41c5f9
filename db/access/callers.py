"""Who is asking, and what they may do in each project that they can reach."""

from dataclasses import dataclass
from typing import Literal

from sourcedesk.db.access.actors import Actor, NotAllowedError, Role
from sourcedesk.db.access.credentials import plain_name
from sourcedesk.db.projects.project import DEFAULT_PROJECT, Project

Scope = Literal["read", "submit", "review", "metrics"]
ROLE_FOR_SCOPE: dict[str, Role] = {"read": "viewer", "submit": "reviewer", "review": "reviewer", "metrics": "admin"}
"""The role that gives a signed-in person each scope."""


@dataclass(frozen=True)
class Caller:
    """A person or a token in one project."""

    actor: Actor
    scopes: frozenset[str]
    project: Project = DEFAULT_PROJECT

    @classmethod
    def of_person(cls, actor: Actor, project: Project) -> "Caller":
        return cls(actor, frozenset(scope for scope, role in ROLE_FOR_SCOPE.items() if actor.has(role)), project)

    @property
    def sees_blind_verdicts(self) -> bool:
        """A token that reads or submits is told every outcome, so no review of its can be blind."""
        return self.actor.is_token and bool(self.scopes & {"read", "submit"})

    def require(self, scope: Scope) -> Actor:
        if scope not in self.scopes:
            raise NotAllowedError(f"This needs a token with the {scope} scope, or the {ROLE_FOR_SCOPE[scope]} role.")
        return self.actor


@dataclass(frozen=True)
class Identity:
    name: str
    callers: tuple[Caller, ...]
    """One for each project that it can reach, oldest first. A token has one."""

    def enter(self, project: str | None) -> Caller:
        """The named project, or else the first. One that is out of reach looks like one that does not exist."""
        for caller in self.callers:
            if project is None or caller.project.name == plain_name(project):
                return caller
        if project is None:
            raise NotAllowedError("You are not a member of any project. Ask an admin to add you to one.")
        raise NotAllowedError(f"You have no access to a project named {project}.")

    def keeps_rights_of(self, earlier: "Identity") -> bool:
        return self.name == earlier.name and set(self.callers) >= set(earlier.callers)
