"""CSV, TSV and xlsx files as grids of cells under a header, wherever the header is."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from itertools import islice, pairwise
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
from liverrisk.records.labs import Analyte
from liverrisk.settings import MAX_TABLE_COLUMNS, MAX_TABLE_ROWS

REFUSED_FROM = "refused from"
"""The first header of a file of refused rows."""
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
        return sum(map(bool, self.headers)) > 2 and len(self.cells) > 0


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
    if sign := re.match(r'["\\]([<>≤≥])', cell.number_format or ""):
        return f"{sign[1]}{value:.4f}"
    number_format = re.sub(r'"[^"]*"|\\.', "", cell.number_format or "")
    if "%" in number_format:
        return f"{value * 100:.4f}%"
    if re.fullmatch("00+", number_format) and value == int(value):
        return f"{int(value):0{len(number_format)}d}"
    return float(value)


def _sheet(title: str, rows: Iterator[Sequence[Cell]], **format_: Any) -> list[Sheet]:
    """No sheet if there are no cells."""
    grid, lengths = _grid(rows)
    header_row, (_, width) = _find_header(grid[:_HEADER_WITHIN_ROWS].tolist())
    if width == 0:
        return []
    # Joined exports repeat the header, and not always with the same columns.
    starts = [header_row, *_later_headers(grid, header_row), len(grid)]
    parts: dict[tuple[str, ...], list[Any]] = {}
    for start, stop in pairwise(starts):
        headers, first = _headers(grid, start, stop)
        numbers = np.arange(first, stop)
        if not title and len(numbers):
            # A longer row than its neighbours has been split, even if its last cell is empty.
            usual = max(lengths[start], np.bincount(lengths[numbers]).argmax())
            split = numbers[lengths[numbers] > usual]
            grid[split, usual:] = np.where(grid[split, usual:] == "", "…", grid[split, usual:])
        parts.setdefault(headers, []).append(numbers)

    sheets: list[Sheet] = []
    for headers, ranges in parts.items():
        numbers = np.concatenate(ranges)
        name = f"{title} from row {numbers[0] + 1}".strip() if sheets and len(numbers) else title
        cells = pd.DataFrame(grid[numbers], index=numbers + 1, dtype=object)
        # Returned rows have left the table that settled their decimal mark.
        returned: dict[str, Any] = {"usually_point": False} if REFUSED_FROM in headers else {}
        sheets.append(Sheet(name, list(headers), cells, **(format_ | returned)))
    return sheets


def _headers(grid: Any, row: int, stop: int) -> tuple[tuple[str, ...], int]:
    """With any units from the row beneath; and the first row of data."""
    headers = [as_text(cell) for cell in grid[row]]
    units = [as_text(cell).strip("()[]") for cell in grid[row + 1]] if row + 1 < stop else []
    given = [unit for unit in units if unit not in ("", "-")]
    if not any(map(is_unit, given)) or not all(
        is_unit(each) or re.search(r"/\D", each) for each in given
    ):
        return tuple(headers), row + 1
    pairs = zip(headers, units, strict=True)
    return tuple(f"{name} ({unit})" if unit in given else name for name, unit in pairs), row + 2


def _later_headers(grid: Any, header_row: int) -> list[int]:
    column = pd.Series(grid[header_row + 1 :, np.flatnonzero(grid[header_row] != "")[0]])
    names = [
        cell for cell in column.unique() if isinstance(cell, str) and not re.search(r"\d", cell)
    ]
    known = [name for name in names if name == REFUSED_FROM or _roles([name]) - set(Analyte)]
    rows = header_row + 1 + np.flatnonzero(column.isin(known))
    return [row for row in rows.tolist() if REFUSED_FROM in grid[row] or _is_header(grid[row])]


def _is_header(cells: Sequence[Cell]) -> bool:
    """Values such as "HCC" and "male" are also names of columns, but stand beside numbers."""
    has_number = any(re.fullmatch(r"[\d.,/: -]*\d", as_text(cell)) for cell in cells)
    return not has_number and len(_roles(cells) - set(Analyte)) > 1


def _roles(cells: Sequence[Cell]) -> set[str | None]:
    return {column.role for column in recognise(list(map(as_text, cells)), {})} - {None}


def _grid(rows: Iterator[Sequence[Cell]]) -> tuple[Any, Any]:
    """With each row's length. In blocks:  a million lists would keep the garbage collector busy."""
    blocks, lengths = [], list[int]()
    while block := list(islice(rows, _ROWS_AT_ONCE)):
        lengths += map(len, block)
        width, total = max(map(len, block)), len(lengths)
        if width > MAX_TABLE_COLUMNS:
            raise RefusedError(f"It has over {MAX_TABLE_COLUMNS:,} columns. Remove unused ones.")
        if total > MAX_TABLE_ROWS:
            raise _too_many_rows()
        if min(map(len, block)) < width:
            block = [[*row, *[""] * (width - len(row))] for row in block]
        blocks.append(np.array(block, object).reshape(len(block), width))
    grid = np.full((len(lengths), max((block.shape[1] for block in blocks), default=0)), "", object)
    for number, cells in enumerate(blocks):
        start = number * _ROWS_AT_ONCE
        grid[start : start + len(cells), : cells.shape[1]] = cells
    return grid, np.array(lengths, int)


def _lenient_rows(text: str, separator: str) -> list[list[str]]:
    return [[cell.strip('" ') for cell in line.split(separator)] for line in text.splitlines()]


def _find_header(rows: Sequence[Sequence[Cell]]) -> tuple[int, tuple[int, int]]:
    """The first row with the most known column names, or else the first of the fullest rows."""
    merits = []
    for row in rows:
        cells = [text for cell in row[:MAX_TABLE_COLUMNS] if (text := as_text(cell))]
        known = len(_roles(cells))
        # One known name is no evidence: a lab row says "AFP", and a title may say "Date".
        merits.append((known if known > 1 else 0, len(cells)))
    best = max(merits, default=(0, 0))
    if best[0] == 0:
        # A row with a stray extra cell must not pass for the header.
        filled = [width for _, width in merits if width]
        usual = max(set(filled), key=lambda width: (filled.count(width), width), default=0)
        return next((i for i, merit in enumerate(merits) if merit[1] >= usual), 0), (0, usual)
    # The first good one, since a later table in the same file may have a better.
    return next(i for i, merit in enumerate(merits) if merit[0] >= min(best[0], 3)), best


def _too_many_rows() -> RefusedError:
    return RefusedError(f"It has over {MAX_TABLE_ROWS:,} rows. Split it into several files.")
