"""CSV, TSV and xlsx files as grids of cells under a header, wherever the header is."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from itertools import islice
from typing import Any

import numpy as np
import openpyxl
import pandas as pd

from liverrisk.intake.columns import recognise
from liverrisk.intake.dates import EXCEL_EPOCH
from liverrisk.intake.sources import check_expansion
from liverrisk.intake.text import Cell, as_text, decoded
from liverrisk.intake.units import is_unit
from liverrisk.records.errors import RefusedError
from liverrisk.settings import MAX_TABLE_COLUMNS, MAX_TABLE_ROWS

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_ROWS = 40
_ROWS_AT_ONCE = 500


@dataclass(frozen=True)
class Sheet:
    title: str
    """The worksheet's name; empty for a text file."""
    headers: list[str]
    cells: pd.DataFrame
    """Columns by position, and possibly more than there are headers. Indexed by row number."""
    usually_point: bool = False
    """Written in a format where a decimal comma is not to be expected."""
    epoch: date = EXCEL_EPOCH
    row_word: str = "row"

    @property
    def is_tabular(self) -> bool:
        """Rather than a page of notes, or a list of terms and their meanings."""
        return sum(map(bool, self.headers)) > 2 and len(self.cells) > 1


def read_text_table(data: bytes) -> list[Sheet]:
    """No sheet if the text has no columns."""
    text = decoded(data)
    if max(text.count("\n"), text.count("\r")) > MAX_TABLE_ROWS:
        raise _too_many_rows()
    top = "\n".join(text[:100_000].splitlines()[:_HEADER_WITHIN_ROWS])
    separator = max(_SEPARATORS, key=lambda each: _find_header(_lenient_rows(top, each))[1])
    known, width = _find_header(_lenient_rows(top, separator))[1]
    if width < 2:
        return []
    rows = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )
    try:
        return _sheet("", rows, usually_point=separator == ",")
    except csv.Error as error:
        if not known:  # Prose, such as a disc's README.
            return []
        raise RefusedError(
            f"A quotation mark is not closed, or is out of place, at or before line "
            f"{rows.line_num} ({error}). Save the table again from a spreadsheet."
        ) from error


def read_workbook(data: bytes) -> list[Sheet]:
    try:
        check_expansion(zipfile.ZipFile(io.BytesIO(data)))
        workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        sheets = []
        for worksheet in workbook.worksheets:
            worksheet.reset_dimensions()  # Some exporters declare one cell and write thousands.
            rows = ([_cell(cell) for cell in row] for row in worksheet.iter_rows())
            sheets += _sheet(worksheet.title, rows, epoch=workbook.epoch.date())
    except RefusedError:
        raise
    except Exception as error:  # openpyxl lets every parser's own error through.
        raise RefusedError("The workbook is damaged. Save it again as xlsx or CSV.") from error
    return sheets


def _cell(cell: Any) -> Cell:
    """What the spreadsheet shows, where that differs from what it stores."""
    value = cell.value
    if isinstance(value, datetime | date | time):
        return value.isoformat()
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    number_format = re.sub(r'"[^"]*"|\\.', "", cell.number_format or "")
    if "%" in number_format:
        return f"{value * 100:.4f}%"
    if re.fullmatch("00+", number_format) and value == int(value):
        return f"{int(value):0{len(number_format)}d}"
    return float(value)


def _sheet(title: str, rows: Iterator[Sequence[Cell]], **format_: Any) -> list[Sheet]:
    """No sheet if there are no cells."""
    grid = _grid(rows)
    top = grid[:_HEADER_WITHIN_ROWS].tolist()
    header_row, (_, width) = _find_header(top)
    if width == 0:
        return []
    headers = [as_text(cell) for cell in top[header_row]]
    first = header_row + 1
    units = [as_text(cell) for cell in top[first]] if first < len(top) else []
    if any(units) and all(is_unit(unit) or unit in ("", "-") for unit in units):
        headers = [
            f"{a} ({b.strip('()[]')})" if is_unit(b) else a
            for a, b in zip(headers, units, strict=True)
        ]
        first += 1

    cells = pd.DataFrame(grid[first:], index=np.arange(first, len(grid)) + 1, dtype=object)
    # Joined exports repeat their header.
    named = next(position for position, header in enumerate(headers) if header)
    cells = cells[cells[named] != top[header_row][named]]
    return [Sheet(title, headers, cells, **format_)]


def _grid(rows: Iterator[Sequence[Cell]]) -> Any:
    """In blocks, because a million live lists keep Python's garbage collector busy."""
    blocks, total = [], 0
    while block := list(islice(rows, _ROWS_AT_ONCE)):
        width, total = max(map(len, block)), total + len(block)
        if width > MAX_TABLE_COLUMNS:
            raise RefusedError(f"It has over {MAX_TABLE_COLUMNS:,} columns. Remove unused ones.")
        if total > MAX_TABLE_ROWS:
            raise _too_many_rows()
        if min(map(len, block)) < width:
            block = [[*row, *[""] * (width - len(row))] for row in block]
        blocks.append(np.array(block, object).reshape(len(block), width))
    grid = np.full((total, max((block.shape[1] for block in blocks), default=0)), "", object)
    for number, cells in enumerate(blocks):
        start = number * _ROWS_AT_ONCE
        grid[start : start + len(cells), : cells.shape[1]] = cells
    return grid


def _lenient_rows(text: str, separator: str) -> list[list[str]]:
    return [[cell.strip('" ') for cell in line.split(separator)] for line in text.splitlines()]


def _find_header(rows: Sequence[Sequence[Cell]]) -> tuple[int, tuple[int, int]]:
    """The first row with the most known column names, or else the first of the fullest rows."""
    merits = []
    for row in rows:
        cells = [text for cell in row[:MAX_TABLE_COLUMNS] if (text := as_text(cell))]
        known = len({column.role for column in recognise(cells, {})} - {None})
        # One known name is no evidence: a lab row says "AFP", and a title may say "Date".
        merits.append((known if known > 1 else 0, len(cells)))
    best = max(merits, default=(0, 0))
    if best[0] == 0:
        # A row with a stray extra cell must not pass for the header.
        filled = [width for _, width in merits if width]
        usual = max(set(filled), key=lambda width: (filled.count(width), width), default=0)
        return next((i for i, merit in enumerate(merits) if merit[1] >= usual), 0), (0, usual)
    return next(i for i, merit in enumerate(merits) if merit[0] == best[0]), best


def _too_many_rows() -> RefusedError:
    return RefusedError(f"It has over {MAX_TABLE_ROWS:,} rows. Split it into several files.")
