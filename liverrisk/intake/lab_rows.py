"""Lab results, one to a row, whether they came from a table, a message or a form."""

import re
from datetime import datetime, time
from functools import partial
from typing import Any

import pandas as pd

from liverrisk.intake import analytes
from liverrisk.intake.columns import IGNORE
from liverrisk.intake.dates import read_time
from liverrisk.intake.numbers import Number, read_comparator
from liverrisk.intake.questions import Answers, CellError
from liverrisk.intake.rows import Context, Rows
from liverrisk.intake.subjects import read_dates, read_known_patients
from liverrisk.intake.terms import PENDING, is_blank, is_blood, read_lab_status
from liverrisk.intake.text import Cell, as_text, key, quoted, words
from liverrisk.intake.units import conversion, is_unit, same_unit
from liverrisk.records.labs import WHOLE_ORDER, Analyte, LabStatus, readable


def test_answer_key(name: str) -> str:
    return f"test:{key(name)}"


def read_labs(rows: Rows) -> None:
    context = rows.context
    test_cells = (rows.column(role) for role in ("test", "loinc", "specimen"))
    tests = rows.combine(partial(_test, context.answers), *test_cells)
    _skip(rows, pd.isna(tests))
    status = rows.read("status", read_lab_status)
    _skip(rows, status == PENDING)
    status[pd.isna(status)] = str(LabStatus.FINAL)

    patient_ids = read_known_patients(rows)
    days = read_dates(rows, patient_ids)
    clock = rows.combine(_clock, rows.column("date"), rows.column("time"))
    result_cells = (rows.column(role) for role in ("value", "unit", "comparator"))
    results = rows.combine(partial(_result, context), tests, status, *result_cells)
    issued = rows.combine(partial(_issued, context), rows.column("issued"))
    order_ref = rows.read("order_ref", as_text)

    labs = rows.accepted(
        patient_id=patient_ids,
        date=days,
        time=clock,
        status=status,
        order_ref=order_ref,
        issued=issued,
    )
    codes, distinct = pd.factorize(results[rows.alive])
    names = ["analyte", "value", "comparator", "raw_value", "raw_unit", "held_because"]
    parts = pd.DataFrame(list(distinct), columns=names)
    labs = labs.assign(**{name: parts[name].array.take(codes) for name in names})
    repeated = _was_repeated(labs)
    rows.reading.skipped_tests.update(
        {"cancelled, then repeated": int(repeated.sum())} if repeated.any() else {}
    )
    rows.keep("labs", labs[~repeated])


def read_wide_labs(rows: Rows, **shared: Any) -> None:
    """One column per test. `shared` replaces columns that every result in a row has in common."""
    tests = list(filter(rows.__contains__, Analyte))
    if not tests:
        return
    common = [
        "patient_id",
        "date",
        "time",
        "birth_date",
        "sex",
        "status",
        "specimen",
        "issued",
        "order_ref",
    ]
    if len(tests) == 1:
        common += ["unit", "comparator"]
    else:
        signed = rows.read("comparator", read_comparator).astype(bool)
        rows.refuse(
            signed, "It is not clear which test the sign is for. Write it in the result's own cell."
        )
    given = {role: rows.column(role) for role in common if role in rows and role not in shared}
    base = pd.DataFrame(given | shared, index=rows.cells.index)
    parts = []
    for analyte in tests:
        cells = rows.column(analyte)
        present = rows.alive & ~rows.combine(is_blank, cells).astype(bool)
        unit = rows.columns[analyte].unit
        label = f"{analyte} ({unit})" if is_unit(unit) else str(analyte)
        own = f"unit_of:{analyte}"
        units = (
            unit
            if unit and not is_unit(unit)
            else rows.column(own)
            if own in rows
            else given.get("unit", "")
        )
        parts.append(base.assign(test=label, value=cells, unit=units)[present])
    read_labs(rows.branch(pd.concat(parts).sort_index(kind="stable")))


def _was_repeated(labs: pd.DataFrame) -> Any:
    """Cancellations with no value, where the file goes on to give that day's result."""
    blank = labs["value"].isna().to_numpy()
    if not blank.any():
        return blank
    table = labs.reset_index(drop=True).fillna({"order_ref": ""})
    position = pd.Series(table.index).where(table["status"] != LabStatus.CANCELLED)
    same_test = [table[name] for name in ("patient_id", "analyte", "date", "order_ref")]
    last_result = position.groupby(same_test).transform("max")
    unordered = (table["order_ref"] == "") & last_result.notna()
    return blank & (table["issued"].isna() & (unordered | (last_result > table.index))).to_numpy()


def _skip(rows: Rows, where: Any) -> None:
    where = where & rows.alive
    names = rows.column("test" if "test" in rows else "loinc")[where]
    for name, count in pd.Series(names, dtype=object).value_counts().items():
        rows.reading.skipped_tests[as_text(name)] += count  # type: ignore[arg-type]
    rows.alive &= ~where


def _test(answers: Answers, name: Cell, code: Cell, specimen: Cell) -> tuple[str, str] | None:
    """The analyte and any unit in its name, or `None` for a test that the product does not use."""
    name, code = as_text(name), as_text(code)
    if not name and not code:
        raise CellError("The test is not named.")
    if name == WHOLE_ORDER:
        return WHOLE_ORDER, ""
    if code in analytes.NEVER_THESE_CODES:
        return None
    found = _named_test(answers, name, code)
    return found if found and is_blood(specimen) else None


def _named_test(answers: Answers, name: str, code: str) -> tuple[str, str] | None:
    if answer := answers.get(test_answer_key(name)):
        return None if answer == IGNORE else (Analyte(answer), "")
    named = analytes.analyte_with_unit(name)
    coded = analytes.BY_LOINC.get(code)
    if coded is None and not (named and analytes.LOINC_SHAPE.fullmatch(code)):
        return named
    other_fraction = {"direct", "conjugated", "indirect", "unconjugated"}.intersection(words(name))
    if coded is None or other_fraction or (named and not analytes.same_test(named[0], coded)):
        raise CellError(
            f"The name {quoted(name)} and the LOINC code {code} are not known to be one test. "
            "Correct one, or say which test this name means (--test NAME=TEST)."
        )
    return named or (coded, "")


def _result(
    context: Context, test: tuple[str, str], status: str, cell: Cell, unit: Cell, sign: Cell
) -> tuple[str, float | None, str | None, str, str, str | None]:
    name, unit_in_name = test
    raw = as_text(cell)
    try:
        if name == WHOLE_ORDER:
            raise CellError("The test is not named.")
        analyte = Analyte(name)
        if not raw:
            raise CellError(f"{analyte.label} has no result.")
        number = _number(context, analyte, cell, sign)
        written = _one_unit(as_text(unit), number.unit, unit_in_name)
        analyte, factor = conversion(analyte, written, context.answers)
    except CellError:
        if status != LabStatus.CANCELLED:
            raise
        return str(name), None, None, raw, as_text(unit), None

    value = float(f"{number.value * factor:.12g}")
    low, high = analyte.plausible
    held = None
    if not low <= value <= high and status != LabStatus.CANCELLED:
        held = (
            f"{analyte.label} of {readable(value)} {analyte.unit} is outside the plausible range, "
            f"{readable(low)} to {readable(high)}."
        )
    return str(analyte), value, number.comparator, raw, written, held


def _number(context: Context, analyte: Analyte, cell: Cell, sign: Cell) -> Number:
    try:
        number = context.number(cell)
    except CellError as error:
        error.args = (f"{analyte.label}: {error}",)
        raise
    if number.unit and not is_unit(number.unit):
        raise CellError(f"{analyte.label}: {quoted(cell)} is not a number with a known unit.")
    comparators = {number.comparator, read_comparator(sign)} - {None}
    if len(comparators) > 1:
        raise CellError(f"{analyte.label} is marked both “<” and “>”.")
    return Number(number.value, next(iter(comparators), None), number.unit)


def _one_unit(*written: str) -> str:
    """A unit can be in its own column, in the result's cell, or in the test's name."""
    given = [unit for unit in written if unit]
    if any(not same_unit(given[0], other) for other in given):
        raise CellError(f"The result has two units: {' and '.join(map(quoted, given))}.")
    return given[0] if given else ""


def _clock(date_cell: Cell, time_cell: Cell) -> str | None:
    text = re.sub(r"^(\d\d?)(\d\d)$", r"\1:\2", as_text(time_cell))
    clock = read_time(text) or read_time(date_cell)
    return clock.isoformat() if clock else None


def _issued(context: Context, cell: Cell) -> str | None:
    """Only to tell which of two versions of a result is the later, so it refuses nothing."""
    try:
        return datetime.combine(context.dates.read(cell), read_time(cell) or time()).isoformat()
    except CellError:
        return None
