"""Dates as clinics write them. A time zone is ignored: the local date is the clinical one."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, time, timedelta

from liverrisk.intake.questions import CellError, Convention, Question
from liverrisk.intake.text import Cell, folded, quoted, vocabulary

DATE_ORDER = Question(
    "dates",
    "Does the day or the month come first?",
    {"dmy": "day first (31/01/2024)", "mdy": "month first (01/31/2024)"},
    "--dates dmy or --dates mdy",
)
EXCEL_EPOCH = date(1899, 12, 30)
EARLIEST = date(1900, 1, 1)

_ZONE = r"\s*(?:z|utc|[a-z]{2,3}t|[+-]\d\d:?(?:\d\d)?)?"
_CLOCK = re.compile(
    rf"(?<!\d)(?P<h>\d\d?):(?P<m>\d\d)(?::(?P<s>\d\d)(?:[.,]\d+)?)?\s*(?P<half>[ap])?\.?m?\.?{_ZONE}$"
)
_COMPACT = re.compile(rf"((?:19|20)\d\d)(\d\d)(\d\d)(?:(\d\d)(\d\d)(\d\d)?(?:\.\d+)?)?{_ZONE}")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年 ] ?(\d\d?)[-/.月 ] ?(\d\d?)[.日]?")
_YEAR_LAST = re.compile(r"(\d\d?)[-/. ] ?(\d\d?)[-/. ] ?(\d{4}|\d\d)")
_NAME, _DAY, _GAP = r"(?P<month>[a-z]{3,9})", r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"[-/., ]*"
_NAMED = [
    re.compile(rf"{_DAY}{_GAP}{_NAME}{_GAP}(?P<year>\d{{4}}|\d\d)"),
    re.compile(rf"{_NAME}{_GAP}{_DAY}[-/., ]+(?P<year>\d{{4}}|\d\d)"),
    re.compile(rf"(?P<year>\d{{4}}){_GAP}{_NAME}{_GAP}{_DAY}"),
]
_SERIAL = re.compile(r"\d{5}([.,]\d+)?")
_MONTHS = vocabulary(
    {
        "1": "jan, january", "2": "feb, february", "3": "mar, march", "4": "apr, april",
        "5": "may", "6": "jun, june", "7": "jul, july", "8": "aug, august",
        "9": "sep, sept, september", "10": "oct, october", "11": "nov, november",
        "12": "dec, december",
    }
)  # fmt: skip


@dataclass(frozen=True)
class DateReader:
    order: Convention
    today: date
    epoch: date | None = EXCEL_EPOCH
    """`None` beside six-digit dates, where five digits are one that has lost its zero."""

    @classmethod
    def settled_by(
        cls, cells: Iterable[Cell], answer: str | None, today: date, epoch: date = EXCEL_EPOCH
    ) -> "DateReader":
        texts = list(map(folded, cells))
        six_digits = any(re.fullmatch(r"\d{6}", text) for text in texts)
        matches = (_YEAR_LAST.fullmatch(_without_clock(text)) for text in texts)
        triples = [tuple(map(int, match.groups())) for match in matches if match]
        evidence = {"dmy" for first, second, _ in triples if 12 < first <= 31 and second <= 12}
        evidence |= {"mdy" for first, second, _ in triples if 12 < second <= 31 and first <= 12}
        # 25-02-18 may be year first, and then a first number over 12 proves nothing.
        if all(a <= today.year % 100 and b <= 12 and c <= 31 for a, b, c in triples):
            evidence = set()
        return cls(
            Convention(DATE_ORDER, frozenset(evidence), answer),
            today,
            None if six_digits else epoch,
        )

    def read(self, cell: Cell) -> date:
        try:
            day = self._read(_without_clock(folded(cell)))
        except CellError:
            raise
        except ValueError:
            raise CellError(f"{quoted(cell)} is not a date. Write it as 2025-01-31.") from None
        if day > self.today:
            raise CellError(f"The date {quoted(cell)} reads as {day}, which is in the future.")
        if day < EARLIEST:
            raise CellError(f"The date {quoted(cell)} is before {EARLIEST.year}.")
        return day

    def read_birth(self, cell: Cell) -> date:
        born = self.read(cell)
        short_year = str(born.year) not in folded(cell) and not _SERIAL.fullmatch(folded(cell))
        if short_year and self.today.year - born.year < 10:
            raise CellError(f"{quoted(cell)} could be either century. Write the year in full.")
        return born

    def _read(self, text: str) -> date:
        if match := _COMPACT.fullmatch(text) or _YEAR_FIRST.fullmatch(text):
            return date(*map(int, match.groups()[:3]))
        if _SERIAL.fullmatch(text) and self.epoch:
            return self.epoch + timedelta(days=int(text[:5]))
        if match := _YEAR_LAST.fullmatch(text):
            first, second = int(match[1]), int(match[2])
            if min(first, second) > 12 or max(first, second) > 31 or min(first, second) == 0:
                raise ValueError(text)
            plain = len(match[3]) == 4 and not self.order.contradicted
            if plain and (first == second or max(first, second) > 12):
                day, month = max(first, second), min(first, second)
            else:
                day_first = self.order.choice(text) == "dmy"
                day, month = (first, second) if day_first else (second, first)
            return date(self._year(match[3]), month, day)
        for pattern in _NAMED:
            if (match := pattern.fullmatch(text)) and match["month"] in _MONTHS:
                month = int(_MONTHS[match["month"]])
                return date(self._year(match["year"]), month, int(match["day"]))
        raise ValueError(text)

    def _year(self, digits: str) -> int:
        if len(digits) == 4:
            return int(digits)
        # Next year is refused as the future, rather than filed a century ago.
        return (
            2000 + int(digits) if 2000 + int(digits) <= self.today.year + 1 else 1900 + int(digits)
        )


def read_time(cell: Cell) -> time | None:
    """The time of day in a cell, if it has one. Midnight is how exports write "no time"."""
    text = folded(cell)
    if match := _CLOCK.search(text):
        hour = int(match["h"])
        if match["half"]:
            hour = hour % 12 + (12 if match["half"] == "p" else 0)
        parts = (hour, int(match["m"]), int(match["s"] or 0))
    elif (match := _COMPACT.fullmatch(text)) and match[4]:
        parts = (int(match[4]), int(match[5]), int(match[6] or 0))
    else:
        return None
    if parts[0] > 23 or max(parts[1:]) > 59:
        raise CellError(f"{quoted(cell)} is not a time of day.")
    return time(*parts) if any(parts) else None


def _without_clock(text: str) -> str:
    match = _CLOCK.search(text)
    return re.sub(r"(?<=\d)t$|[ ,:]+$", "", text[: match.start()]) if match else text
