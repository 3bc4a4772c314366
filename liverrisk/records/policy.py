"""The choices that guidelines leave to a clinic."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum


class Guideline(StrEnum):
    AASLD = "AASLD 2023"
    """With recall by LI-RADS ultrasound v2024."""
    EASL = "EASL 2018"


@dataclass(frozen=True)
class Policy:
    guideline: Guideline = Guideline.AASLD
    afp_floor_ng_ml: float = 10.0
    """Below this, a doubling or two rises are taken for noise."""
    go_live: date | None = None
    ast_upper_limit_u_l: float | None = None
    clinic_name: str = ""
    clinic_contact: str = ""
