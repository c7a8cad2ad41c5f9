"""Who is acting. Every function that a page or route calls takes an `Actor` and checks its role itself."""

from dataclasses import dataclass
from typing import Literal

from sourcedesk.core.errors import SourcedeskError

Role = Literal["viewer", "reviewer", "admin"]
ROLES: tuple[Role, ...] = ("viewer", "reviewer", "admin")


class NotAllowedError(SourcedeskError):
    """The actor's role is too low for this."""


@dataclass(frozen=True)
class Actor:
    name: str
    role: Role
    """In the project of the database that they are acting on."""
    is_project_admin: bool = False
    """An admin of that project alone. Any other admin runs the whole desk."""

    @property
    def is_desk_admin(self) -> bool:
        return self.role == "admin" and not self.is_project_admin

    @property
    def is_token(self) -> bool:
        return self.name.startswith("token:")

    def has(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)

    def require(self, role: Role) -> None:
        if not self.has(role):
            raise NotAllowedError(f"This needs the {role} role, and you have the {self.role} role.")

    def require_desk_admin(self) -> None:
        self.require("admin")
        if self.is_project_admin:
            raise NotAllowedError("This needs an admin of the whole desk, and you are an admin of this project.")


SYSTEM = Actor("sourcedesk", "admin")
"""The worker and other unattended steps."""
