"""Tables for a spreadsheet, in which users' text can never run as a formula."""

import csv
from collections.abc import Iterable, Sequence
from enum import StrEnum
from io import BytesIO, StringIO

import pandas as pd
from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

_STARTS_FORMULA = ("=", "+", "-", "@", "\t", "\r", "＝", "＋", "－", "＠")

_ROWS_PER_SHEET = 1_000_000


def as_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """With a byte-order mark, without which Excel misreads µ."""
    text = StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(map(_inert, header))
    writer.writerows(map(_inert, row) for row in rows)
    return text.getvalue().encode("utf-8-sig")


def _inert(cell: object) -> object:
    risky = isinstance(cell, str) and cell.lstrip(" ").startswith(_STARTS_FORMULA)
    return f"'{cell}" if risky else cell


class Format(StrEnum):
    CSV = "CSV"
    XLSX = "xlsx"
    PARQUET = "Parquet"

    @property
    def suffix(self) -> str:
        return self.lower()


def as_file(table: pd.DataFrame, kind: Format, *, simulated: bool) -> bytes:
    if simulated:
        table = table.assign(data="simulated")
    if kind is Format.PARQUET:
        return table.to_parquet(index=False)
    header = list(map(str, table.columns))
    rows = table.astype(object).where(table.notna(), None).itertuples(index=False)
    return as_csv(header, rows) if kind is Format.CSV else _as_workbook(header, rows)


def _as_workbook(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """Text is stored as text, so none is a formula. A long table runs on to further sheets."""
    book, stream = Workbook(write_only=True), BytesIO()
    sheet = book.create_sheet()

    def append(row: Sequence[object]) -> None:
        cells = list(row)
        for at, value in enumerate(cells):
            if isinstance(value, str):
                cells[at] = cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("", value))
                cell.data_type = "s"
        sheet.append(cells)

    append(header)
    for number, row in enumerate(rows):
        if number and number % _ROWS_PER_SHEET == 0:
            sheet = book.create_sheet()
            append(header)
        append(row)
    book.save(stream)
    return stream.getvalue()
