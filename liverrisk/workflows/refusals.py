"""What an import refused, as a file to correct and import again."""

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter

from liverrisk.intake.sheets import REFUSED_FROM
from liverrisk.intake.text import as_text
from liverrisk.reports.spreadsheets import as_csv
from liverrisk.workflows.preview import Preview

_OWN_COLUMNS = (REFUSED_FROM, "refused row", "refused because")


def refused_rows_csv(preview: Preview) -> bytes:
    """Each table's refused rows under that table's own header; then the files refused whole."""
    lines: list[Sequence[str]] = []
    for draft in preview.tables:
        sheet, refused = draft.table.sheet, draft.reading.refused
        if not refused:
            continue
        theirs = [n for n, header in enumerate(sheet.headers) if header not in _OWN_COLUMNS]
        lines.append([*_OWN_COLUMNS, *(sheet.headers[n] for n in theirs)])
        cells = sheet.cells.loc[sorted({row for row, _ in refused}), theirs].itertuples(index=False)
        for (row, reasons), values in zip(groupby(refused, itemgetter(0)), cells, strict=True):
            because = " ".join(reason for _, reason in reasons)
            lines.append([draft.name, str(row), because, *map(as_text, values)])
    if preview.refused_files or not lines:
        lines += [_OWN_COLUMNS, *((note.source, "", note.reason) for note in preview.refused_files)]
    return as_csv(lines[0], lines[1:])
