"""The common form of lab messages: a sheet, so that they are read as strictly as a table is."""

from dataclasses import astuple, dataclass, fields

import pandas as pd

from liverrisk.intake.sheets import Sheet
from liverrisk.intake.text import Cell
from liverrisk.records.errors import RefusedError


@dataclass(frozen=True)
class MessageResult:
    """The fields are named as columns are."""

    patient_id: str
    birth_date: str
    date: str
    test: str
    status: str
    order_ref: str
    issued: str = ""
    loinc: str = ""
    value: Cell = ""
    unit: str = ""
    comparator: str = ""
    specimen: str = ""
    sex: str = ""


def as_sheet(results: list[MessageResult]) -> list[Sheet]:
    if not results:
        raise RefusedError("It holds no results. Only results (ORU^R01, Observations) are read.")
    headers = [field.name for field in fields(MessageResult)]
    numbers = range(1, len(results) + 1)
    cells = pd.DataFrame(map(astuple, results), index=numbers, dtype=object)
    return [Sheet("", headers, cells, usually_point=True, row_word="result")]
