"""Lab results, one to a row, whether they came from a table, a message or a form."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from liverrisk.intake.cells.dates import read_instant, read_time
from liverrisk.intake.cells.numbers import read_comparator
from liverrisk.intake.cells.terms import PENDING, is_blank
from liverrisk.intake.cells.text import Cell, as_text, quoted, words
from liverrisk.intake.identity.identifiers import identifiers_in
from liverrisk.intake.identity.issuers import patient_numbers
from liverrisk.intake.labs.recognition import identify
from liverrisk.intake.labs.reference_ranges import read_range
from liverrisk.intake.labs.result_words import is_pending
from liverrisk.intake.labs.results import ResultReader, StoredResult
from liverrisk.intake.labs.units import is_unit
from liverrisk.intake.left_out import LeftOutRule
from liverrisk.intake.questions import CellError
from liverrisk.intake.tables.rows import Context, ParsedTable, Rows
from liverrisk.intake.tables.stacking import position_of
from liverrisk.intake.tables.subjects import IDENTITY_ROLES, read_dates, read_known_patients
from liverrisk.records.distinct import numbered, passing
from liverrisk.records.facts.labs import ELASTOGRAPHY, Analyte, LabStatus, MessageFormat
from liverrisk.records.facts.patient import id_key

RANGE_ROLES = ("reference_range", "reference_low", "reference_high")
_PROBES = {
    **{size.lower(): size for size in ("S", "S1", "S2", "M", "XL")},
    **{"small": "S", "medium": "M", "large": "XL"},
}


def read_labs(rows: Rows) -> None:
    """Read a table that has one lab result in each row into `rows.reading`.

    Each row ends as a fact, a refusal, or left out by a rule.
    """
    context = rows.context
    names = rows.column("test" if "test" in rows else "loinc")
    tests = _read_tests(rows, names)
    status = rows.combine(
        _status_of_result, rows.statuses(), rows.combine(is_pending, rows.column("value"))
    )
    rows.leave_out(passing(lambda each: each == PENDING, status), LeftOutRule.PENDING, names)
    order_ref = rows.read("order_ref", as_text)
    if "message_format" in rows:
        _note_revisions(rows, tests, status, order_ref)

    # A cancellation may give only the number of what it cancels.
    by_number = (
        rows.alive
        & passing(lambda each: each == LabStatus.CANCELLED, status)
        & passing(bool, order_ref)
    )
    undated = by_number & _is_empty(rows, "date", by_number)
    nameless = undated & _is_empty(rows, "patient_id", undated)
    nameless[nameless] = rows.column("message_format")[nameless] == MessageFormat.FHIR
    rows.alive &= ~nameless
    patient_ids = read_known_patients(rows)
    undated &= rows.alive | nameless
    rows.alive &= ~undated
    days = read_dates(rows, patient_ids)
    days[undated] = np.datetime64("NaT")
    rows.alive |= undated

    result_cells = (rows.column(role) for role in ("value", "unit", "comparator"))
    results = rows.combine(
        ResultReader(context.answers, context.number).read, tests, status, *result_cells
    )
    codes, distinct = numbered(results)
    parts = pd.DataFrame(list(distinct), columns=list(StoredResult._fields))
    labs = rows.accepted(
        patient_id=patient_ids,
        date=days,
        time=rows.combine(read_clock, rows.column("date"), rows.column("time")),
        status=status,
        order_ref=order_ref,
        issued=rows.combine(partial(_instant, context), rows.column("issued")),
        **_read_versions(rows),
    )
    for name in StoredResult._fields:
        labs[name] = parts[name].to_numpy().take(codes[rows.alive])
    if any(role in rows for role in RANGE_ROLES):
        labs[["range_low", "range_high"]] = _read_ranges(rows, results)
    if "probe" in rows:
        probes = rows.combine(_probe, rows.column("probe"))[rows.alive]
        labs["probe"] = pd.Series(probes, labs.index).where(
            labs["analyte"].isin(ELASTOGRAPHY).to_numpy()
        )
    repeated = np.zeros(len(rows.cells), bool)
    repeated[rows.alive] = _was_repeated(labs)
    if repeated.any():
        labs = labs[~repeated[rows.alive]]
    rows.leave_out(repeated, LeftOutRule.REPEATED, names)
    rows.keep("labs", labs)


def read_wide_labs(rows: Rows, **shared: Any) -> None:
    """Read the lab results of a table that has one column for each test.

    `shared` replaces, by role, columns that every result in a row has in common, such as the date.
    """
    tests = list(filter(rows.__contains__, Analyte))
    if not tests:
        return
    common = [*IDENTITY_ROLES, "date", "time", "status", "specimen", "issued", "order_ref"]
    common.append("probe")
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


def _read_ranges(rows: Rows, results: Any) -> Any:
    """The lower and upper reference limit of each row that is alive. NaN where there is none."""
    tests = rows.combine(lambda result: (result.analyte, result.raw_unit), results)
    read = partial(read_range, rows.context.answers, rows.context.number)
    codes, distinct = numbered(rows.combine(read, tests, *map(rows.column, RANGE_ROLES)))
    return np.array(list(distinct), float).reshape(-1, 2)[codes[rows.alive]]


def _status_of_result(given: str | None, is_awaited: bool) -> str:
    """A result's status. One whose value says that it is awaited is pending, unless it revises."""
    if is_awaited and given not in (LabStatus.CORRECTED, LabStatus.CANCELLED):
        return PENDING
    return given or str(LabStatus.FINAL)


def _note_revisions(rows: Rows, tests: Any, status: Any, order_ref: Any) -> None:
    """Note which rows of a message correct, cancel or replace an earlier result.

    Even if such a row is refused, someone must hear that a stored result has been revised.
    """
    is_later_version = ~np.isin(rows.column("message_version"), ["", "1"])
    has_number = rows.alive & pd.notna(order_ref)
    corrected = has_number & (status == LabStatus.CORRECTED)
    revised = corrected | (has_number & (is_later_version | (status == LabStatus.CANCELLED)))
    if not revised.any():
        return
    rows.reading.revisions = revisions = pd.DataFrame(
        {
            "order_ref": order_ref[revised],
            "message_sender": rows.column("message_sender")[revised],
            "analyte": [str(analyte) for analyte, _ in tests[revised]],
        },
        rows.cells.index[revised],
    )
    # Someone who has an original of their own under the number only shares it with our patient.
    whose = pd.MultiIndex.from_arrays(
        [position_of(rows.cells.index), rows.column("patient_id"), order_ref]
    )
    moved = corrected & ~whose.isin(whose[has_number & ~revised])
    moved[moved] = list(map(partial(_is_stranger, rows), rows.column("patient_id")[moved]))
    if not moved.any():
        return
    part = replace(rows.branch(rows.cells[moved]), reading=ParsedTable())
    rows.reading.disowned = part.accepted(
        patient_id=None,
        date=part.read("date", lambda cell: rows.context.dates.read(cell).isoformat()),
        time=part.combine(read_clock, part.column("date"), part.column("time")),
        analyte=revisions["analyte"],
        status=str(LabStatus.CORRECTED),
        order_ref=order_ref[moved],
        issued=part.combine(partial(_instant, rows.context), part.column("issued")),
        **_read_versions(part),
    )


def _is_stranger(rows: Rows, cell: Cell) -> bool:
    """Whether the cell gives patient numbers, and none of them could be that of a patient here."""
    directory, numbers = rows.context.directory, patient_numbers(identifiers_in(as_text(cell)))
    return bool(numbers) and not any(
        key in directory.people or key in directory.holders
        for each in numbers
        for key in (id_key(each.value), each.alias.key)
    )


def _was_repeated(labs: pd.DataFrame) -> Any:
    """Which rows are cancellations with no value, where the file also gives that day's result."""
    blank = labs["value"].isna().to_numpy(copy=True)
    blank[blank] = pd.isna(labs["interpretation"].to_numpy()[blank])
    if not blank.any():
        return blank
    table = labs.reset_index(drop=True).fillna({"order_ref": ""})
    position = pd.Series(table.index).where(table["status"] != LabStatus.CANCELLED)
    same_test = [table[name] for name in ("patient_id", "analyte", "date", "order_ref")]
    same_test.append(pd.Series(position_of(labs.index)))
    last_result = position.groupby(same_test).transform("max")
    unordered = (table["order_ref"] == "") & last_result.notna()
    # Messages are put in order by their own times, never by their places in a file.
    untimed = table["issued"].isna() & (table["status"] == LabStatus.CANCELLED)
    if "message_format" in table:
        untimed &= table["message_format"].isna()
    return blank & (untimed & (unordered | (last_result > table.index))).to_numpy()


def _read_tests(rows: Rows, names: Any) -> Any:
    """Each row's analyte and the unit in its name. Rows of other tests are left out."""
    cells = (rows.column(role) for role in ("test", "loinc", "specimen"))
    tests = rows.combine(partial(identify, rows.context.answers), *cells)
    codes, distinct = numbered(tests)
    for code, found in enumerate(distinct):
        if isinstance(found, LeftOutRule):
            rows.leave_out(codes == code, found, names)
    return tests


def _is_empty(rows: Rows, role: str, among: Any) -> Any:
    """Which of the rows `among` have that column, and nothing in it."""
    empty = np.zeros(len(rows.cells), bool)
    if role in rows:
        empty[among] = [not as_text(cell) for cell in rows.column(role)[among]]
    return empty


def _read_versions(rows: Rows) -> dict[str, Any]:
    """The columns that say which version of a result a message carries. A table has none."""
    if "message_format" not in rows:
        return {}
    return {
        "message_format": rows.read("message_format", _message_format),
        "message_sender": rows.read("message_sender", as_text),
        "message_version": rows.read("message_version", _version),
        "message_sent": rows.combine(partial(_instant, rows.context), rows.column("message_sent")),
    }


def _message_format(cell: Cell) -> str:
    if cell not in list(MessageFormat):
        raise CellError(f"{quoted(cell)} is not one of: {', '.join(MessageFormat)}.")
    return str(cell)


def _version(cell: Cell) -> str | None:
    """A result's version if it is a number, or else `None`.

    FHIR lets a server use any text. Only a number says which of two versions is the later.
    """
    return as_text(cell) if re.fullmatch(r"[0-9]{1,18}", as_text(cell)) else None


def _probe(cell: Cell) -> str | None:
    """The size of a FibroScan's probe in a cell such as "XL+ probe" or "Medium", if it has one."""
    return next((_PROBES[word] for word in words(cell) if word in _PROBES), None)


def read_clock(date_cell: Cell, time_cell: Cell) -> str | None:
    """A row's time of day as ISO text, from the time cell or else the date cell, if any."""
    text = re.sub(r"^(\d\d?)(\d\d)$", r"\1:\2", as_text(time_cell))
    clock = read_time(text) or read_time(date_cell)
    return clock.isoformat() if clock else None


def _instant(context: Context, cell: Cell) -> str | None:
    """A cell's moment in UTC as ISO text, or `None` if it cannot be read.

    It only tells which of two versions of a result is the later, so it refuses nothing.
    """
    moment = read_instant(cell, context.dates)
    return moment.isoformat() if moment else None
