"""Transplant criteria. `spread` is macrovascular invasion or tumour outside the liver."""

from collections.abc import Sequence
from enum import StrEnum

Diameters = Sequence[float]
"""Of every tumour, in millimetres."""
FRENCH_LOW_RISK_UP_TO = 2


class Downstaging(StrEnum):
    ALREADY_WITHIN_MILAN = "not needed"
    ELIGIBLE = "eligible"
    OUTSIDE = "outside"


def milan(tumours_mm: Diameters, *, spread: bool) -> bool:
    """Mazzaferro, NEJM 1996;334:693."""
    count = len(tumours_mm)
    return not spread and count <= 3 and max(tumours_mm) <= (50 if count == 1 else 30)


def ucsf(tumours_mm: Diameters, *, spread: bool) -> bool:
    """Yao, Hepatology 2001;33:1394."""
    count = len(tumours_mm)
    small = max(tumours_mm) <= (65 if count == 1 else 45) and _total(tumours_mm) <= 80
    return not spread and count <= 3 and small


def up_to_seven(tumours_mm: Diameters, *, spread: bool) -> bool:
    """Mazzaferro, Lancet Oncol 2009;10:35."""
    return not spread and 10 * len(tumours_mm) + max(tumours_mm) <= 70


def unos_downstaging(tumours_mm: Diameters, *, spread: bool) -> Downstaging:
    if milan(tumours_mm, spread=spread):
        return Downstaging.ALREADY_WITHIN_MILAN
    largest_mm = {1: 80, 2: 50, 3: 50, 4: 30, 5: 30}.get(len(tumours_mm), 0)
    fits = max(tumours_mm) <= largest_mm and _total(tumours_mm) <= 80
    return Downstaging.ELIGIBLE if fits and not spread else Downstaging.OUTSIDE


def french_afp_score(tumours_mm: Diameters, afp_ng_ml: float) -> int:
    """Duvoux, Gastroenterology 2012;143:986."""
    largest_mm = max(tumours_mm)
    of_size = 4 if largest_mm > 60 else 1 if largest_mm > 30 else 0
    of_afp = 3 if afp_ng_ml > 1000 else 2 if afp_ng_ml > 100 else 0
    return of_size + 2 * (len(tumours_mm) >= 4) + of_afp


def _total(tumours_mm: Diameters) -> float:
    return round(sum(tumours_mm), 6)
