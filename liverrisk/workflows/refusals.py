"""What an import refused, as a file to correct and import again."""

from itertools import groupby
from operator import itemgetter

from liverrisk.intake.text import as_text
from liverrisk.reports.spreadsheets import as_csv
from liverrisk.workflows.preview import Preview

_OWN_COLUMNS = ["refused from", "refused row", "refused because"]


def refused_rows_csv(preview: Preview) -> bytes:
    """Each refused row with its own cells, under its own headers."""
    records = [
        {"refused from": note.source, "refused because": note.reason}
        for note in preview.refused_files
    ]
    for draft in preview.tables:
        sheet = draft.table.sheet
        headers = [header or f"column {n}" for n, header in enumerate(sheet.headers, start=1)]
        numbers = sorted({row for row, _ in draft.reading.refused})
        cells = sheet.cells.loc[numbers].itertuples(index=False)
        for (row, reasons), values in zip(
            groupby(draft.reading.refused, itemgetter(0)), cells, strict=True
        ):
            own = (draft.name, str(row), " ".join(reason for _, reason in reasons))
            given = {
                header: text
                for header, cell in zip(headers, values, strict=True)
                if (text := as_text(cell))
            }
            records.append(given | dict(zip(_OWN_COLUMNS, own, strict=True)))
    columns = list(dict.fromkeys([*_OWN_COLUMNS, *(name for record in records for name in record)]))
    return as_csv(columns, ([record.get(name, "") for name in columns] for record in records))
