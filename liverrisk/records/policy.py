"""The choices that guidelines leave to a clinic."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from liverrisk.records.conventions import DateOrder, Paper, Units


class Guideline(StrEnum):
    """The surveillance guideline that a clinic follows: American (AASLD) or European (EASL)."""

    AASLD = "AASLD 2023"
    """With recall by LI-RADS ultrasound v2024."""
    EASL = "EASL 2018"


@dataclass(frozen=True)
class Policy:
    """A clinic's own settings for the clinical rules, its letterhead, and its conventions."""

    guideline: Guideline = Guideline.AASLD
    afp_floor_ng_ml: float = 10.0
    """Below this, a doubling or two rises are taken for noise."""
    go_live: date | None = None
    """When the clinic began to use the product. Work left from well before it is a loose end."""
    outcomes_complete_to: date | None = None
    """The day up to which every HCC, transplant and death is recorded, even of those not seen."""
    ast_upper_limit_u_l: float | None = None
    clinic_name: str = ""
    clinic_contact: str = ""
    units: Units = Units.SI
    date_order: DateOrder = DateOrder.YEAR_FIRST
    paper: Paper = Paper.A4


POLICY_LABELS = {
    "guideline": "Guideline",
    "afp_floor_ng_ml": "AFP floor (ng/mL)",
    "go_live": "Go-live date",
    "outcomes_complete_to": "Outcomes are complete up to",
    "ast_upper_limit_u_l": "Upper limit of AST (U/L)",
    "clinic_name": "Clinic's name",
    "clinic_contact": "Clinic's address and phone number",
    "units": "Units",
    "date_order": "Dates",
    "paper": "Paper",
}
