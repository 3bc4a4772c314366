"""Whether a blood test is abnormal: by its laboratory's own range, or else by a usual one."""

from enum import StrEnum

from liverrisk.records.facts.labs import Analyte, Lab, ReferenceRange

USUAL_RANGES = {
    Analyte.AFP: ReferenceRange(None, 10),
    Analyte.AFP_L3: ReferenceRange(None, 10),
    Analyte.DCP: ReferenceRange(None, 7.5),
    Analyte.PIVKA_II: ReferenceRange(None, 40),
    Analyte.PLATELETS: ReferenceRange(150, 400),
    Analyte.ALBUMIN: ReferenceRange(35, 50),
    Analyte.BILIRUBIN: ReferenceRange(None, 21),
    Analyte.DIRECT_BILIRUBIN: ReferenceRange(None, 5.2),
    Analyte.CREATININE: ReferenceRange(45, 110),
    Analyte.SODIUM: ReferenceRange(135, 145),
    Analyte.INR: ReferenceRange(None, 1.2),
    Analyte.AST: ReferenceRange(None, 40),
    Analyte.ALT: ReferenceRange(None, 45),
    Analyte.ALP: ReferenceRange(30, 130),
    Analyte.GGT: ReferenceRange(None, 60),
}
"""For adults of either sex, in the stored units. They mark results, and no rule reads them."""


class Abnormal(StrEnum):
    """The side of its range on which a result lies."""

    LOW = "low"
    HIGH = "high"


def abnormality(lab: Lab, own_range: ReferenceRange | None) -> Abnormal | None:
    """Whether the result is certainly outside its range. One on a limit is inside.

    "<20" is not high against a limit of 10, since the true value may be 5.
    """
    low, high = own_range or USUAL_RANGES.get(lab.analyte, ReferenceRange(None, None))
    if low is not None and {None: lab.value < low, "<": lab.value <= low}.get(lab.comparator):
        return Abnormal.LOW
    if high is not None and {None: lab.value > high, ">": lab.value >= high}.get(lab.comparator):
        return Abnormal.HIGH
    return None
