"""Read a laboratory's reference range: "3.5-5.0", "<10", "0,2 – 1,2 mg/dL" or two cells."""

import re
from collections.abc import Callable

from liverrisk.intake.cells.numbers import Number
from liverrisk.intake.cells.text import Cell, as_text
from liverrisk.intake.labs.units import known_conversion, same_unit, unit_given
from liverrisk.intake.questions import Answers, CellError
from liverrisk.records.facts.labs import BLOOD_TESTS, Analyte, ReferenceRange

NO_RANGE = ReferenceRange(None, None)
_BETWEEN = re.compile(r"(?<=\d) ?(?:[-‐–—−]|to) ?(?=[.,]?\d)", re.IGNORECASE)
_OR_EQUAL = re.compile(r"(?<=[<>]) ?or ?= ?", re.IGNORECASE)


def read_range(
    answers: Answers,
    read_number: Callable[[Cell], Number],
    test: tuple[str, str],
    whole: Cell,
    low: Cell,
    high: Cell,
) -> ReferenceRange:
    """The range in the stored unit. `test` is the result's analyte, and its unit as written.

    A range only marks a result, so one that is not plain, such as "M 60-110, F 45-90", is no reason
    to refuse it, and gives `NO_RANGE`.
    """
    if test[0] not in BLOOD_TESTS:
        return NO_RANGE
    analyte = Analyte(test[0])
    try:
        unit = unit_given(analyte, test[1], answers)
        limits = _limits(read_number, as_text(whole).strip("()[] "), low, high)
        factor = known_conversion(analyte, unit)[1]
    except CellError:
        return NO_RANGE
    if any(each and each.unit and not same_unit(each.unit, unit) for each in limits):
        return NO_RANGE
    lowest, highest = (float(f"{each.value * factor:.12g}") if each else None for each in limits)
    if highest is not None and highest <= (lowest or 0):
        return NO_RANGE
    return ReferenceRange(lowest, highest)


def _limits(
    read_number: Callable[[Cell], Number], whole: str, low: Cell, high: Cell
) -> tuple[Number | None, Number | None]:
    """The lower and upper limit, from their own cells if either is filled."""
    if not (as_text(low) or as_text(high)):
        low, *others = _BETWEEN.split(_OR_EQUAL.sub("=", whole), maxsplit=1)
        if not others:
            limit = read_number(low)
            sides = {"<": (None, limit), ">": (limit, None)}
            return sides.get(limit.comparator or "", (None, None))
        high = others[0]
    return (
        read_number(low) if as_text(low) else None,
        read_number(high) if as_text(high) else None,
    )
