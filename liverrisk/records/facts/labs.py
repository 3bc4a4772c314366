"""The tests that the product uses, each with the one unit it is stored in."""

import math
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import NamedTuple

from liverrisk.records.conventions import Units
from liverrisk.records.rounding import decimals_to_show


class Analyte(StrEnum):
    """A blood test, or a measurement by elastography, that the product uses."""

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
    DIRECT_BILIRUBIN = "direct_bilirubin"
    ELF = "elf"
    HBSAG = "hbsag"
    ANTI_HBS = "anti_hbs"
    ANTI_HBC = "anti_hbc"
    ANTI_HBC_IGM = "anti_hbc_igm"
    HBE_ANTIGEN = "hbe_antigen"
    ANTI_HBE = "anti_hbe"
    ANTI_HCV = "anti_hcv"
    HCV_RNA = "hcv_rna"
    ANTI_HDV = "anti_hdv"
    HDV_RNA = "hdv_rna"
    STIFFNESS_IQR = "stiffness_iqr"
    """The interquartile range of the measurements whose median is the stiffness."""
    IQR_RATIO = "iqr_ratio"
    """That range as a percentage of the median."""
    CAP_IQR = "cap_iqr"
    VALID_MEASUREMENTS = "valid_measurements"

    @property
    def label(self) -> str:
        return _ANALYTES[self][0]

    @property
    def unit(self) -> str:
        """The one unit in which this test's results are stored."""
        return _ANALYTES[self][1]

    @property
    def plausible(self) -> tuple[float, float]:
        """The lowest and highest believable values. Outside them, an entry error is likelier."""
        return _ANALYTES[self][2]

    def unit_in(self, units: Units) -> str:
        """The unit in which a clinic with these units is shown this test."""
        return _SHOWN_AS.get((self, units), (self.unit, 1))[0]

    def value_in(self, units: Units, stored: float) -> float:
        """A stored value in the unit that `unit_in` gives."""
        stored_per_shown = _SHOWN_AS.get((self, units), (self.unit, 1))[1]
        return float(f"{stored / stored_per_shown:.10g}")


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
    Analyte.DIRECT_BILIRUBIN: ("Direct bilirubin", "µmol/L", (0, 1400)),
    Analyte.ELF: ("ELF score", "", (4, 20)),
    Analyte.HBSAG: ("HBsAg", "IU/mL", (0, 1e7)),
    Analyte.ANTI_HBS: ("Anti-HBs", "mIU/mL", (0, 1e7)),
    Analyte.ANTI_HBC: ("Anti-HBc", "", (0, math.inf)),
    Analyte.ANTI_HBC_IGM: ("Anti-HBc IgM", "", (0, math.inf)),
    Analyte.HBE_ANTIGEN: ("HBeAg", "", (0, math.inf)),
    Analyte.ANTI_HBE: ("Anti-HBe", "", (0, math.inf)),
    Analyte.ANTI_HCV: ("Anti-HCV", "", (0, math.inf)),
    Analyte.HCV_RNA: ("HCV RNA", "IU/mL", (0, 1e10)),
    Analyte.ANTI_HDV: ("Anti-HDV", "", (0, math.inf)),
    Analyte.HDV_RNA: ("HDV RNA", "IU/mL", (0, 1e10)),
    Analyte.STIFFNESS_IQR: ("Stiffness IQR", "kPa", (0, 75)),
    Analyte.IQR_RATIO: ("IQR/median", "%", (0, 1000)),
    Analyte.CAP_IQR: ("CAP IQR", "dB/m", (0, 400)),
    Analyte.VALID_MEASUREMENTS: ("Valid measurements", "", (0, 200)),
}
BILIRUBIN_UMOL_L_PER_MG_DL = 17.1
CREATININE_UMOL_L_PER_MG_DL = 88.4
_SHOWN_AS: dict[tuple[Analyte, Units], tuple[str, float]] = {
    (Analyte.PLATELETS, Units.SI): ("×10⁹/L", 1),
    (Analyte.PLATELETS, Units.US): ("×10³/µL", 1),
    (Analyte.ALBUMIN, Units.US): ("g/dL", 10),
    (Analyte.BILIRUBIN, Units.US): ("mg/dL", BILIRUBIN_UMOL_L_PER_MG_DL),
    (Analyte.DIRECT_BILIRUBIN, Units.US): ("mg/dL", BILIRUBIN_UMOL_L_PER_MG_DL),
    (Analyte.CREATININE, Units.US): ("mg/dL", CREATININE_UMOL_L_PER_MG_DL),
}
"""Where a test is not shown as it is stored: its unit, and how many stored units make one."""
SEROLOGY = (
    Analyte.HBSAG,
    Analyte.ANTI_HBS,
    Analyte.ANTI_HBC,
    Analyte.ANTI_HBC_IGM,
    Analyte.HBE_ANTIGEN,
    Analyte.ANTI_HBE,
    Analyte.ANTI_HCV,
    Analyte.ANTI_HDV,
)
"""Antigens and antibodies, whose result is always positive, negative or equivocal."""
VIRAL_LOADS = (Analyte.HBV_DNA, Analyte.HCV_RNA, Analyte.HDV_RNA)
"""Their result is a number, a word such as "not detected", or both."""
STIFFNESS_QUALITY = (Analyte.STIFFNESS_IQR, Analyte.IQR_RATIO, Analyte.VALID_MEASUREMENTS)
"""What a FibroScan reports about how well it measured the stiffness."""
ELASTOGRAPHY = (Analyte.STIFFNESS, *STIFFNESS_QUALITY, Analyte.CAP, Analyte.CAP_IQR)
BLOOD_TESTS = tuple(
    each for each in Analyte if each not in (*SEROLOGY, *VIRAL_LOADS, *ELASTOGRAPHY)
)
"""The blood tests other than those for hepatitis. Each result is a number."""


class Interpretation(StrEnum):
    """The result of a test for a virus, in words."""

    POSITIVE = "positive"
    NEGATIVE = "negative"
    EQUIVOCAL = "equivocal"
    DETECTED = "detected"
    NOT_DETECTED = "not detected"
    UNQUANTIFIABLE = "below the limit of quantification"


WHOLE_ORDER = "*"
"""In place of an analyte, in a cancellation that names only the order."""


class LabStatus(StrEnum):
    """The status with which a result arrived, which decides what can replace it."""

    PRELIMINARY = "preliminary"
    FINAL = "final"
    CORRECTED = "corrected"
    CANCELLED = "cancelled"
    TYPED = "typed"
    """Entered by a person, so only a correction that arrives later can replace it."""


class MessageFormat(StrEnum):
    """The standard of the message in which a result arrived."""

    HL7 = "hl7"
    """Its `order_ref` is an order's number, which all the order's results share."""
    FHIR = "fhir"
    """Its `order_ref` is the id of one Observation."""


class ReferenceRange(NamedTuple):
    """A test's normal limits, in its stored unit. Either may be missing."""

    low: float | None
    high: float | None

    def text_in(self, analyte: Analyte, units: Units) -> str:
        """Such as "3.5 to 5" or "up to 1.2", without the unit."""
        low, high = (
            "" if each is None else format_result(analyte.value_in(units, each)) for each in self
        )
        return f"{low} to {high}" if low and high else f"from {low}" if low else f"up to {high}"


@dataclass(frozen=True, slots=True)
class Lab:
    """One test result, in its analyte's own unit."""

    fact_id: int
    analyte: Analyte
    date: date
    value: float
    """NaN if the result is only a word, as it may be for `SEROLOGY` and `VIRAL_LOADS`."""
    comparator: str | None = None
    """"<" or ">" when `value` is the assay's limit rather than a measurement."""
    conflicting: bool = False
    """Another result for this test and time has a different value."""
    interpretation: Interpretation | None = None
    probe: str | None = None
    """The FibroScan's probe, such as "XL"."""
    unreliable_because: str | None = None
    """Why a stiffness counts for nothing. Such a result is only in `History.unreliable_labs`."""

    @property
    def has_number(self) -> bool:
        return not math.isnan(self.value)

    @property
    def is_positive(self) -> bool:
        """Whether a test for a virus found it, or its antibody. A bare "<10" does not say."""
        if self.interpretation:
            return self.interpretation in (Interpretation.POSITIVE, Interpretation.DETECTED)
        return self.analyte in VIRAL_LOADS and self.value > 0 and self.comparator != "<"

    @property
    def text(self) -> str:
        """The result with its stored unit: "<2 ng/mL", "not detected" or "detected, <10 IU/mL"."""
        return self._text(self.value, self.analyte.unit)

    def text_in(self, units: Units, *, with_unit: bool = True) -> str:
        """The result as a clinic with these units is shown it."""
        unit = self.analyte.unit_in(units) if with_unit else ""
        value = self.analyte.value_in(units, self.value)
        # No rule has a cut-off for creatinine, so its conversion needs no third decimal.
        return self._text(round(value, 2) if self.analyte is Analyte.CREATININE else value, unit)

    def _text(self, value: float, unit: str) -> str:
        figure = None
        if self.has_number:
            figure = f"{self.comparator or ''}{format_result(value)} {unit}".rstrip()
        elif self.comparator == "<":
            figure = Interpretation.UNQUANTIFIABLE
        text = ", ".join(filter(None, [self.interpretation, figure]))
        return f"{text} (unreliable)" if self.unreliable_because else text


def format_result(value: float) -> str:
    """Format a result with up to two decimals, thousands separators and no exponent.

    It takes more decimals rather than be rounded to a whole number or a tenth, where tests have
    their cut-offs: an AFP of 19.996 is under 20, so it is never shown as "20".
    """
    decimals = decimals_to_show(value, 2, cut_offs=[round(value, 1)])
    return f"{value:,.{decimals}f}".rstrip("0").rstrip(".")
