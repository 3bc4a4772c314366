"""Transplant criteria. `spread` is macrovascular invasion or tumour outside the liver."""

from collections.abc import Sequence
from enum import StrEnum

Diameters = Sequence[float]
"""The diameter of every tumour, in millimetres."""
FRENCH_LOW_RISK_UP_TO = 2


class Downstaging(StrEnum):
    """Whether tumours qualify for treatment to shrink them to within Milan, best first."""

    ALREADY_WITHIN_MILAN = "not needed"
    ELIGIBLE = "eligible"
    OUTSIDE = "outside"


def milan(tumours_mm: Diameters, *, spread: bool) -> bool:
    """Whether the tumours meet the Milan criteria: one up to 50 mm, or up to three of 30 mm.

    Mazzaferro, NEJM 1996;334:693.
    """
    count = len(tumours_mm)
    return not spread and count <= 3 and max(tumours_mm) <= (50 if count == 1 else 30)


def ucsf(tumours_mm: Diameters, *, spread: bool) -> bool:
    """Whether the tumours meet the UCSF criteria for a transplant.

    They allow one up to 65 mm, or up to three of 45 mm that total at most 80 mm. Yao, Hepatology
    2001;33:1394.
    """
    count = len(tumours_mm)
    small = max(tumours_mm) <= (65 if count == 1 else 45) and _total(tumours_mm) <= 80
    return not spread and count <= 3 and small


def up_to_seven(tumours_mm: Diameters, *, spread: bool) -> bool:
    """Whether the number of tumours plus the largest diameter in centimetres is at most seven.

    Mazzaferro, Lancet Oncol 2009;10:35.
    """
    return not spread and 10 * len(tumours_mm) + max(tumours_mm) <= 70


def unos_downstaging(tumours_mm: Diameters, *, spread: bool) -> Downstaging:
    """Whether the tumours qualify for down-staging before a transplant, by the UNOS criteria."""
    if milan(tumours_mm, spread=spread):
        return Downstaging.ALREADY_WITHIN_MILAN
    largest_mm = {1: 80, 2: 50, 3: 50, 4: 30, 5: 30}.get(len(tumours_mm), 0)
    fits = max(tumours_mm) <= largest_mm and _total(tumours_mm) <= 80
    return Downstaging.ELIGIBLE if fits and not spread else Downstaging.OUTSIDE


def french_afp_score(tumours_mm: Diameters, afp_ng_ml: float) -> int:
    """The French AFP score, 0 to 9, for recurrence after a transplant. Up to 2 is low risk.

    Duvoux, Gastroenterology 2012;143:986.
    """
    largest_mm = max(tumours_mm)
    of_size = 4 if largest_mm > 60 else 1 if largest_mm > 30 else 0
    of_afp = 3 if afp_ng_ml > 1000 else 2 if afp_ng_ml > 100 else 0
    of_number = 2 if len(tumours_mm) >= 4 else 0
    return of_size + of_number + of_afp


def _total(tumours_mm: Diameters) -> float:
    return round(sum(tumours_mm), 6)
