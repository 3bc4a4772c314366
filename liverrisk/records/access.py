"""Who is acting, what they may do, and what the audit trail calls it."""

from dataclasses import dataclass
from enum import StrEnum

from liverrisk.records.errors import RefusedError


class Role(StrEnum):
    """Each may do all that the one before may."""

    VIEWER = "viewer"
    CLINICIAN = "clinician"
    ADMINISTRATOR = "administrator"


@dataclass(frozen=True)
class Actor:
    name: str
    role: Role

    def __post_init__(self) -> None:
        if not self.name.strip():
            raise RefusedError("Give your name, for the record.")

    def has(self, role: Role) -> bool:
        return list(Role).index(self.role) >= list(Role).index(role)

    def require(self, role: Role) -> None:
        if not self.has(role):
            raise RefusedError(f"This needs the {role} role, and yours is {self.role}.")


class Access(StrEnum):
    VIEWED = "Viewed"
    CHANGED = "Changed"
    SIGNED = "Signed"
    EXPORTED = "Exported"
    SIGN_IN = "Sign-in"
