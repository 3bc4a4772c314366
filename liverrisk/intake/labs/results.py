"""Turn one result's cells into what is stored: a number in the test's unit, a word, or both."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from liverrisk.intake.cells.numbers import Number, read_comparator
from liverrisk.intake.cells.text import Cell, as_text, quoted
from liverrisk.intake.labs import serology
from liverrisk.intake.labs.hepatitis_names import names_logarithm
from liverrisk.intake.labs.result_words import check_has_result, read_words
from liverrisk.intake.labs.units import (
    LOGARITHM,
    copies_as_iu,
    is_unit,
    known_conversion,
    same_unit,
    unit_given,
)
from liverrisk.intake.questions import Answers, CellError
from liverrisk.records.conventions import Units
from liverrisk.records.facts.labs import (
    SEROLOGY,
    VIRAL_LOADS,
    WHOLE_ORDER,
    Analyte,
    Interpretation,
    LabStatus,
    format_result,
)
from liverrisk.records.imports.accounts import Fault

_LARGEST_LOGARITHM = 12
_ITS_LOGARITHM = re.compile(
    r"[(\[] ?(?=[^)\]]{0,12}log)(?:log(?:10)?[ :=]{0,3})?[<>]? ?(\d\d?(?:[.,]\d{1,3})?)"
    r"(?: ?log(?: ?10)?)?(?: IU/mL)? ?[)\]]",
    re.IGNORECASE,
)
_LOGARITHMS_ROUNDING = 0.1


class StoredResult(NamedTuple):
    """The columns of the `labs` table that say what a result is."""

    analyte: str
    value: float | None = None
    comparator: str | None = None
    interpretation: str | None = None
    raw_value: str = ""
    raw_unit: str = ""
    held_because: str | None = None


@dataclass(frozen=True)
class ResultReader:
    """Reads the results of one table."""

    answers: Answers
    read_number: Callable[[Cell], Number]

    def read(
        self, test: tuple[str, str], status: str, cell: Cell, unit: Cell, sign: Cell
    ) -> StoredResult:
        """One result. `test` is its analyte, and any unit in the test's name.

        An implausible value is held, with the reason. An unreadable result raises `CellError`,
        except that a cancellation, or a correction that no answer could settle, has no value.
        """
        name, unit_in_name = test
        try:
            if name == WHOLE_ORDER:
                raise CellError("The test is not named.")
            result = self._read(Analyte(name), cell, sign, [as_text(unit), unit_in_name])
        except CellError as error:
            empty = StoredResult(str(name), raw_value=as_text(cell), raw_unit=as_text(unit))
            if status == LabStatus.CANCELLED:
                return empty
            if status != LabStatus.CORRECTED or error.question or name == WHOLE_ORDER:
                raise
            # Refusing it would leave standing a value that the laboratory has taken back.
            return empty._replace(
                held_because="The laboratory corrected this result, so its earlier value does not "
                f"count, and the new one cannot be used. {error}"
            )
        held_because = None if status == LabStatus.CANCELLED else _why_implausible(result)
        return result._replace(raw_value=as_text(cell), held_because=held_because)

    def _read(self, analyte: Analyte, cell: Cell, sign: Cell, units: list[str]) -> StoredResult:
        if not as_text(cell):
            raise CellError(f"{analyte.label} has no result.", fault=Fault.NO_RESULT)
        check_has_result(analyte.label, cell)
        if analyte in SEROLOGY:
            return self._serology(analyte, cell, sign, units)
        if analyte in VIRAL_LOADS:
            return self._viral_load(analyte, cell, sign, units)
        return self._quantity(analyte, cell, sign, units)

    def _quantity(self, analyte: Analyte, cell: Cell, sign: Cell, units: list[str]) -> StoredResult:
        number = self._number(analyte, cell, sign, units)
        unit = unit_given(analyte, number.unit, self.answers)
        unit, copies_per_iu = copies_as_iu(analyte, unit, self.answers)
        analyte, factor = known_conversion(analyte, unit)
        value = number.value * factor
        if same_unit(unit, LOGARITHM):
            if value > _LARGEST_LOGARITHM:
                raise CellError(f"{analyte.label}: {quoted(cell)} is too large for a logarithm.")
            value = float(f"{10**value:.3g}")
        elif analyte is Analyte.IQR_RATIO and value < 1:  # As a spreadsheet holds a percentage.
            value *= 100
        if copies_per_iu != 1:
            value = float(f"{value / copies_per_iu:.3g}")
        return StoredResult(
            str(analyte), float(f"{value:.12g}"), number.comparator, raw_unit=number.unit
        )

    def _viral_load(
        self, analyte: Analyte, cell: Cell, sign: Cell, units: list[str]
    ) -> StoredResult:
        """A viral load, which may be followed by its logarithm, as in "1250 (3.10 log)"."""
        beside = _ITS_LOGARITHM.search(cell) if isinstance(cell, str) else None
        if not beside:
            return self._load_alone(analyte, cell, sign, units)
        found = self._load_alone(
            analyte, as_text(beside.string.replace(beside[0], "")), sign, units
        )
        logarithm = float(beside[1].replace(",", "."))
        if not found.value or abs(math.log10(found.value) - logarithm) > _LOGARITHMS_ROUNDING:
            raise _contradiction(analyte, cell)
        return found

    def _load_alone(
        self, analyte: Analyte, cell: Cell, sign: Cell, units: list[str]
    ) -> StoredResult:
        """A bare "<10" does not say whether virus was found, so it gets no word."""
        worded = read_words(cell, self.answers)
        found = StoredResult(str(analyte))
        if worded.figure != "" and Interpretation.NEGATIVE not in worded.meanings:
            found = self._quantity(analyte, worded.figure, sign, units)
        elif worded.figure != "":
            limit = self._number(analyte, worded.figure, sign, [])
            if limit.value and limit.comparator != "<":
                raise _contradiction(analyte, cell)
        if not worded.meanings:
            return found
        if worded.meanings == {Interpretation.POSITIVE, Interpretation.UNQUANTIFIABLE}:
            return found._replace(interpretation=str(Interpretation.DETECTED), comparator="<")
        if len(worded.meanings) > 1:
            raise _contradiction(analyte, cell)
        (meaning,) = worded.meanings
        if meaning is Interpretation.UNQUANTIFIABLE and found.value is not None:
            return found._replace(comparator="<")
        of_a_virus = {
            Interpretation.POSITIVE: Interpretation.DETECTED,
            Interpretation.NEGATIVE: Interpretation.NOT_DETECTED,
        }
        return found._replace(interpretation=str(of_a_virus.get(meaning, meaning)))

    def _serology(self, analyte: Analyte, cell: Cell, sign: Cell, units: list[str]) -> StoredResult:
        """Read a serology result. The laboratory's own word outranks any number beside it."""
        worded = read_words(cell, self.answers)
        if len(worded.meanings) > 1 or Interpretation.UNQUANTIFIABLE in worded.meanings:
            raise _contradiction(analyte, cell)
        meaning = next(iter(worded.meanings), None)
        if worded.figure == "":
            return StoredResult(str(analyte), interpretation=str(meaning))
        number = self._number(analyte, worded.figure, sign, units)
        if meaning is None:
            meaning, number = serology.interpret(analyte, number, self.answers)
        found = StoredResult(str(analyte), interpretation=str(meaning), raw_unit=number.unit)
        if serology.is_concentration(analyte, number.unit):
            return found._replace(value=number.value, comparator=number.comparator)
        return found

    def _number(self, analyte: Analyte, cell: Cell, sign: Cell, units: list[str]) -> Number:
        """A result's number, with its "<" or ">" and its unit from wherever they are given."""
        try:
            number = self.read_number(cell)
        except CellError as error:
            error.args = (f"{analyte.label}: {error}",)
            raise
        if number.unit and not is_unit(number.unit):
            raise CellError(f"{analyte.label}: {quoted(cell)} is not a number with a known unit.")
        comparators = {number.comparator, read_comparator(sign)} - {None}
        if len(comparators) > 1:
            raise CellError(f"{analyte.label} is marked both “<” and “>”.")
        unit = _one_unit([*units[:1], number.unit, *units[1:]])
        return replace(number, comparator=next(iter(comparators), None), unit=unit)


def _one_unit(written: list[str]) -> str:
    """The result's unit, or "" if none is given. Raises `CellError` if it has two that differ.

    A unit can be in its own column, in the result's cell, or in the test's name.
    """
    given = [unit for unit in written if unit]
    if any(map(names_logarithm, given)):  # "HCV RNA, log" is often said to be in "IU/mL".
        given = [LOGARITHM if same_unit(unit, "IU/mL") else unit for unit in given]
    if any(not same_unit(given[0], other) for other in given):
        raise CellError(f"The result has two units: {' and '.join(map(quoted, given))}.")
    return given[0] if given else ""


def _contradiction(analyte: Analyte, cell: Cell) -> CellError:
    return CellError(f"{analyte.label}: {quoted(cell)} does not give one clear result.")


def _why_implausible(result: StoredResult) -> str | None:
    analyte = Analyte(result.analyte)
    low, high = analyte.plausible
    if result.value is None or low <= result.value <= high:
        return None
    is_in_us_unit = same_unit(result.raw_unit, analyte.unit_in(Units.US))
    units = Units.US if is_in_us_unit else Units.SI
    value, lowest, highest = (
        format_result(analyte.value_in(units, each)) for each in (result.value, low, high)
    )
    return (
        f"{analyte.label} of {value} {analyte.unit_in(units)} is outside the plausible range, "
        f"{lowest} to {highest}."
    )
