"""Read a table's columns, remembering which rows could not be read and why."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from liverrisk.intake.columns import Column
from liverrisk.intake.dates import DateReader
from liverrisk.intake.directory import Directory
from liverrisk.intake.numbers import Number, read_number
from liverrisk.intake.questions import Answers, CellError, Convention, Question
from liverrisk.intake.terms import is_blank
from liverrisk.intake.text import Cell, quoted


@dataclass
class Reading:
    """All that came of one table."""

    facts: dict[str, list[pd.DataFrame]] = field(default_factory=dict)
    """By kind, with the columns in `INCOMING_COLUMNS`."""
    patients: pd.Series = field(default_factory=lambda: pd.Series(dtype=object))
    """For a list of patients, the id in each accepted row."""
    refused: list[tuple[int, str]] = field(default_factory=list)
    """Row numbers and reasons."""
    questions: dict[str, Question] = field(default_factory=dict)
    roles_read: set[str] = field(default_factory=set)
    skipped_tests: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class Context:
    """What a table's cells are read against."""

    answers: Answers
    directory: Directory
    dates: DateReader
    decimal: Convention
    usually_point: bool
    default_date: date | None

    def number(self, cell: Cell) -> Number:
        return read_number(cell, self.decimal, usually_point=self.usually_point)

    def plain_number(self, cell: Cell, unit: str, low: float, high: float) -> float:
        number = self.number(cell)
        if number.comparator or number.unit not in ("", unit) or not low <= number.value <= high:
            raise CellError(
                f"{quoted(cell)} is not a number from {low:g} to {high:g} {unit}".rstrip() + "."
            )
        return number.value


@dataclass
class Rows:
    cells: pd.DataFrame
    """Named by role, and indexed by row number. Reading adds columns of values beside them."""
    columns: dict[str, Column]
    context: Context
    reading: Reading
    alive: Any = None
    """Which rows are neither refused nor skipped yet."""

    def __post_init__(self) -> None:
        if self.alive is None:
            self.alive = np.ones(len(self.cells), bool)

    def __contains__(self, role: str) -> bool:
        return role in self.cells

    def branch(self, cells: pd.DataFrame) -> "Rows":
        """Other cells of the same table, which stand or fall on their own."""
        return replace(self, cells=cells, alive=None)

    def read(self, role: str, reader: Callable[[Cell], Any], *, missing: str | None = None) -> Any:
        """An array of values, `None` where blank. With `missing`, a blank refuses its row."""
        header = self.columns[role].header if role in self.columns else role

        def read_cell(cell: Cell) -> Any:
            if not is_blank(cell):
                try:
                    return reader(cell)
                except CellError as error:
                    error.args = (f"{header}: {error}",)
                    raise
            if missing:
                raise CellError(missing)
            return None

        return self.combine(read_cell, self.column(role))

    def column(self, role: str) -> Any:
        self.reading.roles_read.add(role)
        blank = np.broadcast_to(np.array("", object), len(self.cells))
        return self.cells[role].to_numpy() if role in self else blank

    def combine(self, function: Callable[..., Any], *arrays: Any) -> Any:
        """Call `function` once for each distinct combination, since tables repeat themselves."""
        live = np.flatnonzero(self.alive)
        codes = np.zeros(len(live), np.int64)
        for array in arrays:
            if array.strides != (0,):  # An absent column is one value throughout.
                own, distinct = pd.factorize(array if len(live) == len(array) else array[live])
                codes = pd.factorize(codes * (len(distinct) + 1) + own + 1)[0]
        example = np.empty(codes.max(initial=-1) + 1, np.int64)
        example[codes] = live

        results, reasons = (np.full(len(example), None, object) for _ in range(2))
        for code, row in enumerate(example):
            try:
                results[code] = function(*(array[row] for array in arrays))
            except CellError as error:
                reasons[code] = str(error)
                if error.question:
                    self.reading.questions[error.question.key] = error.question
        failed = reasons.astype(bool)[codes]
        self._refuse(live[failed], reasons[codes[failed]])
        every = np.full(len(self.cells), -1)
        every[live] = codes
        return np.append(results, np.array([None])).take(every)

    def refuse(self, where: Any, reason: str) -> None:
        positions = np.flatnonzero(where & self.alive)
        self._refuse(positions, [reason] * len(positions))

    def accepted(self, **values: Any) -> pd.DataFrame:
        table = pd.DataFrame(values, index=self.cells.index, copy=False)
        return table.loc[np.asarray(self.alive, bool)]

    def keep(self, kind: str, facts: pd.DataFrame) -> None:
        if len(facts):
            self.reading.facts.setdefault(kind, []).append(facts)

    def _refuse(self, positions: Any, reasons: Any) -> None:
        self.alive[positions] = False
        self.reading.refused += zip(self.cells.index[positions].tolist(), reasons, strict=True)
