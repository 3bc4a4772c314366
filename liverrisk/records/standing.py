"""How far a number can be trusted, and what stands in its place when there is none."""

from dataclasses import dataclass
from enum import StrEnum


class Standing(StrEnum):
    PUBLISHED = "published"
    VALIDATED_PUBLIC = "validated on public data"
    VALIDATED_REGISTRY = "validated on this registry"
    MEASURED = "measured, not validated"
    SIMULATED = "simulated"


@dataclass(frozen=True)
class CannotAssess:
    reason: str
