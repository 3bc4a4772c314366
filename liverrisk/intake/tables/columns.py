"""Give each column of a table its role, from its header or from a person's answer.

A role is the name of what a column holds, such as "patient_id", "date" or "afp".
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from liverrisk.intake.cells.text import as_text, key, vocabulary, words
from liverrisk.intake.labs.synonyms import analyte_with_unit
from liverrisk.intake.labs.units import is_unit
from liverrisk.intake.questions import Answers
from liverrisk.intake.tables.headers import wordings
from liverrisk.intake.tables.headers.spellings import (
    JOINED_BY,
    LOOSE_SPELLINGS,
    MEASURED_SPELLINGS,
    SPELLINGS,
)
from liverrisk.records.facts.extra_columns import EXTRA_ROLES, extra_field
from liverrisk.records.facts.labs import Analyte

IGNORE = "ignore"
REMAP_ADVICE = "Rename the columns, or map them in the preview (--column HEADER=ROLE)."
ANALYTE_ROLES = frozenset(map(str, Analyte))
"""The roles of a table that has a column for each test."""

_MEASURES = vocabulary(
    {"mm": "", "cm": "", "days": "day, d", "months": "month, mo", "years": "year, yr, yrs, y"}
)
# Only the readers of messages write these.
_MESSAGE_ROLES = ("message_format", "message_sender", "message_version", "message_sent")
_CODE_KEYS = ("column:code", "column:testcode")
_ROLES = vocabulary(SPELLINGS | dict.fromkeys(_MESSAGE_ROLES, ""))
_LOOSE_ROLES, _MEASURED_ROLES = vocabulary(LOOSE_SPELLINGS), vocabulary(MEASURED_SPELLINGS)
ROLES = (IGNORE, *EXTRA_ROLES, *SPELLINGS, *MEASURED_SPELLINGS, *map(str, Analyte))
"""What a person may map a column to."""


@dataclass(frozen=True)
class Column:
    """A table's column: its header, its role, and any unit that the header gives."""

    header: str
    role: str | None = None
    """One of `ROLES`, or `unit_of:<analyte>`. `None` if it was not recognised."""
    unit: str = ""
    loose: bool = False
    """Its header is vague, as "id" is, so it yields to a column that names the role exactly."""
    answered: bool = False
    """A person gave it its role."""


def recognise(headers: Sequence[str], answers: Answers) -> list[Column]:
    """Give each header its role, in order. A person's answer overrules any rival column."""
    columns = [_answered(_recognise(as_text(header)), answers) for header in headers]
    claimed = {column.role for column in columns if not column.loose}
    answered = {column.role for column in columns if column.answered} - set(JOINED_BY)
    has_name = any(column.role == "test" and not is_code(column) for column in columns)
    for position, column in enumerate(columns):
        if column.role in answered and not column.answered:
            columns[position] = Column(column.header, IGNORE)
        elif (column.loose and column.role in claimed) or (has_name and is_code(column)):
            columns[position] = Column(column.header)
    return columns


def is_code(column: Column) -> bool:
    """Whether a column's header says that it holds tests' codes, LOINC's or local ones."""
    return not column.answered and answer_key(column.header) in _CODE_KEYS


@lru_cache(maxsize=4096)
def answer_key(header: str) -> str:
    """The key under which a person's answer about this column is kept."""
    return f"column:{key(header) or header}"


def _answered(column: Column, answers: Answers) -> Column:
    """The column with the role that a person gave it, or unchanged if nobody has."""
    role = answers.get(answer_key(column.header)) if answers else None
    if role is None:
        return column
    if role in EXTRA_ROLES:  # Each such column gets a role of its own, so that there can be many.
        return Column(column.header, extra_field(role, column.header), answered=True)
    bracketed = re.search(r"[(\[](.*)[)\]]$", column.header)
    unit = column.unit or (bracketed[1] if bracketed else "")
    if role in set(Analyte) and "/" not in unit and not is_unit(unit):  # As in "AFP (Roche)".
        unit = next(filter(is_unit, column.header.split()[-1:]), "")
    return Column(column.header, role, unit, answered=True)


@lru_cache(maxsize=4096)  # Finding the header asks about each cell several times.
def _recognise(header: str) -> Column:
    name, parts = key(header), words(header)
    if name in _ROLES:
        return Column(header, _ROLES[name])
    if name in _LOOSE_ROLES:
        return Column(header, _LOOSE_ROLES[name], loose=True)
    numbered = _ROLES.get(name.rstrip("0123456789"))  # As in "Address Line 2" and "DIAG_03".
    if numbered in JOINED_BY:
        return Column(header, numbered)
    if name in ("fat", "steatosis") and "%" in header:
        return Column(header, "fat_percent")
    if found := analyte_with_unit(header):
        return Column(header, str(found[0]), found[1])
    if parts[-1:] in (["unit"], ["units"]) and (found := analyte_with_unit(" ".join(parts[:-1]))):
        return Column(header, f"unit_of:{found[0]}")

    unit = next((_MEASURES[word] for word in parts if word in _MEASURES), "")
    rest = "".join(word for word in parts if word not in (*_MEASURES, "in", "of"))
    if rest in _MEASURED_ROLES:
        return Column(header, _MEASURED_ROLES[rest], unit)
    if (
        rest in ("time", "")
        and unit in ("days", "months", "years")
        and name not in ("day", "month", "year")
    ):
        return Column(header, "follow_up", unit)
    # A hint such as "Date (DD/MM/YYYY)" or "Cirrhosis (Y/N)". It is not trusted over the cells.
    hinted = re.fullmatch(
        r"(.+?)\s*\((?:[ dmynf/.\-01]+|(?:1 ?= ?yes|0 ?= ?no|yes/no|[ ,;])+)\)",
        header,
        re.IGNORECASE,
    )
    if hinted and key(hinted[1]) in _ROLES:
        return Column(header, _ROLES[key(hinted[1])])
    return _by_wording(header, parts)


def _by_wording(header: str, parts: list[str]) -> Column:
    """The column for a header that is not listed, with a role if its words give one."""
    bare = "".join(wordings.plain_words(parts))
    role = wordings.dating_role(parts) or wordings.joined_role(parts) or _ROLES.get(bare)
    return Column(header, role, loose=role not in (None, *JOINED_BY))
