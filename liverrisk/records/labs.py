"""The tests that the product uses, each with the one unit it is stored in."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum


class Analyte(StrEnum):
    AFP = "afp"
    AFP_L3 = "afp_l3"
    DCP = "dcp"
    PIVKA_II = "pivka_ii"
    PLATELETS = "platelets"
    ALBUMIN = "albumin"
    BILIRUBIN = "bilirubin"
    CREATININE = "creatinine"
    SODIUM = "sodium"
    INR = "inr"
    AST = "ast"
    ALT = "alt"
    ALP = "alp"
    GGT = "ggt"
    HBV_DNA = "hbv_dna"
    STIFFNESS = "stiffness"
    CAP = "cap"

    @property
    def label(self) -> str:
        return _ANALYTES[self][0]

    @property
    def unit(self) -> str:
        return _ANALYTES[self][1]

    @property
    def plausible(self) -> tuple[float, float]:
        """Outside this, an entry error is likelier than a real result."""
        return _ANALYTES[self][2]


_ANALYTES = {
    Analyte.AFP: ("AFP", "ng/mL", (0.1, 5e6)),
    Analyte.AFP_L3: ("AFP-L3", "%", (0, 100)),
    Analyte.DCP: ("DCP", "ng/mL", (0.05, 1e5)),
    Analyte.PIVKA_II: ("PIVKA-II", "mAU/mL", (1, 1e6)),
    Analyte.PLATELETS: ("Platelets", "10^9/L", (1, 2000)),
    Analyte.ALBUMIN: ("Albumin", "g/L", (8, 65)),
    Analyte.BILIRUBIN: ("Bilirubin", "µmol/L", (1, 1400)),
    Analyte.CREATININE: ("Creatinine", "µmol/L", (9, 2200)),
    Analyte.SODIUM: ("Sodium", "mmol/L", (100, 180)),
    Analyte.INR: ("INR", "", (0.5, 20)),
    Analyte.AST: ("AST", "U/L", (2, 20000)),
    Analyte.ALT: ("ALT", "U/L", (2, 20000)),
    Analyte.ALP: ("ALP", "U/L", (5, 5000)),
    Analyte.GGT: ("GGT", "U/L", (2, 6000)),
    Analyte.HBV_DNA: ("HBV DNA", "IU/mL", (0, 1e10)),
    Analyte.STIFFNESS: ("Liver stiffness", "kPa", (1.5, 75)),
    Analyte.CAP: ("CAP", "dB/m", (100, 400)),
}


WHOLE_ORDER = "*"
"""In place of an analyte, in a cancellation that names only the order."""


class LabStatus(StrEnum):
    PRELIMINARY = "preliminary"
    FINAL = "final"
    CORRECTED = "corrected"
    CANCELLED = "cancelled"
    TYPED = "typed"
    """By a person, so only a correction that arrives later can replace it."""


@dataclass(frozen=True, slots=True)
class Lab:
    fact_id: int
    analyte: Analyte
    date: date
    value: float
    comparator: str | None = None
    """"<" or ">" when `value` is the assay's limit rather than a measurement."""
    conflicting: bool = False
    """Another result for this test and time has a different value."""

    @property
    def text(self) -> str:
        return f"{self.comparator or ''}{readable(self.value)} {self.analyte.unit}".rstrip()


def readable(value: float) -> str:
    """Enough digits that a result never rounds across a threshold, and no exponent."""
    return f"{value:,.2f}".rstrip("0").rstrip(".")
