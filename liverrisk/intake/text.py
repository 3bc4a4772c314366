"""Cells as text, and text as a key to look up."""

import re
import unicodedata
from typing import TypeAlias

import chardet

Cell: TypeAlias = str | float
"""A float comes from a typed source, such as a workbook, and needs no decimal convention."""

_USUAL_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1251", "gb18030", "cp932", "cp949"]
_INVISIBLE = re.compile(r"[\x00-\x20\x7f\xa0\u200b-\u200f\ufeff]+")


def decoded(data: bytes) -> str:
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_USUAL_ENCODINGS)
    return data.decode(found["encoding"] or "utf-8", errors="replace")


def as_text(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}"
    return _INVISIBLE.sub(" ", unicodedata.normalize("NFC", cell)).strip()


def folded(cell: Cell) -> str:
    """Lower case, with full-width and superscript characters made plain."""
    return unicodedata.normalize("NFKC", as_text(cell)).casefold()


def words(cell: Cell) -> list[str]:
    """Without accents or punctuation."""
    letters = unicodedata.normalize("NFD", folded(cell))
    return re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c)))


def key(cell: Cell) -> str:
    """The same for "Patient ID", "patient_id" and "PatientId"."""
    return "".join(words(cell))


def vocabulary(spellings: dict[str, str]) -> dict[str, str]:
    """From each meaning and its comma-separated spellings, a table from `key` to meaning."""
    return {
        key(spelling): str(meaning)
        for meaning, others in spellings.items()
        for spelling in (meaning, *others.split(","))
        if key(spelling)
    }


def quoted(cell: Cell) -> str:
    text = as_text(cell)
    return f"“{text if len(text) <= 40 else text[:40] + '…'}”"
