"""Read a date, a time or a number as a person types it into a form."""

import re
from datetime import date, datetime, time

from liverrisk.records.conventions import DateOrder

_PLAIN_FORMATS = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_YEAR_LAST = {
    DateOrder.YEAR_FIRST: ("%d %m %Y", "%m %d %Y"),
    DateOrder.DAY_FIRST: ("%d %m %Y",),
    DateOrder.MONTH_FIRST: ("%m %d %Y",),
}
_TIME = re.compile(r"([0-9]{1,2})(?:[:.h]?([0-9]{2}))? ?(?:([ap])\.?m\.?)?", re.IGNORECASE)
_FIRST_CLINIC_HOUR = 7
_NUMBER = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)")
_THOUSANDS_OR_DECIMAL = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")


class TypingError(ValueError):
    """Typed text is not a valid date or number. The message says why, after the field's label."""


def read_day(
    text: str, *, earliest: date, latest: date, order: DateOrder = DateOrder.YEAR_FIRST
) -> date:
    """Parse a typed date. Raises `TypingError` if it is unreadable, ambiguous or out of range.

    Takes 2026-03-14, 20260314, 14/03/2026, 14 Mar 2026 or "today". A date such as 01/02/2026 is
    read in the clinic's `order`, and is refused if that does not say whether the day is first.
    """
    words = re.sub(r"^([0-9]{4})([0-9]{2})([0-9]{2})$", r"\1 \2 \3", text)
    words = re.sub(r"[-/.,\s]+", " ", words).strip()
    days = {
        day
        for form in (*_PLAIN_FORMATS, *_YEAR_LAST[order])
        if (day := _day_in_format(words, form))
    }
    if words.lower() == "today":
        days = {date.today()}
    if not days:
        raise TypingError(f"“{text}” is not a date. Type it as {order}.")
    if len(days) > 1:
        raise TypingError(f"“{text}” could be {min(days)} or {max(days)}. Type it as YYYY-MM-DD.")
    day = days.pop()
    if day > latest:
        limit = "in the future" if latest == date.today() else f"after {latest}, the latest allowed"
        raise TypingError(f"{day} is {limit}.")
    if day < earliest:
        limit = "past" if earliest == date.today() else f"before {earliest}, the earliest allowed"
        raise TypingError(f"{day} is {limit}.")
    return day


def _day_in_format(words: str, date_format: str) -> date | None:
    try:
        return datetime.strptime(words, date_format).date()
    except ValueError:
        return None


def read_time(text: str) -> time:
    """Parse a typed time of day, such as 09:30, 1415 or 2 pm, or raise `TypingError`."""
    found = _TIME.fullmatch(text)
    if found and (found[2] or found[3]):
        hour, minute, half = int(found[1]), int(found[2] or 0), (found[3] or "").lower()
        if not half and len(found[1]) == 1 and hour < _FIRST_CLINIC_HOUR:
            raise TypingError(f"“{text}” could be morning or afternoon. Add am or pm.")
        if minute < 60 and (1 <= hour <= 12 if half else hour < 24):
            return time(hour % 12 + 12 * (half == "p") if half else hour, minute)
    raise TypingError(f"“{text}” is not a time. Type it as 09:30, or 2:15 pm.")


def read_number(text: str, *, low: float, high: float, whole: bool = False) -> float:
    """Parse a typed number. Raises `TypingError` if it is unreadable, ambiguous or out of range.

    Takes 12.5 or 12,5, but not 1,250, which two countries would read differently.
    """
    if not _NUMBER.fullmatch(text):
        raise TypingError(f"“{text}” is not a number. Type the number alone, without its unit.")
    if _THOUSANDS_OR_DECIMAL.fullmatch(text):
        either = f"{text.replace(',', '')} or {text.replace(',', '.')}"
        raise TypingError(f"“{text}” could be {either}. Type it without a comma.")
    number = float(text.replace(",", "."))
    if whole and not number.is_integer():
        raise TypingError(f"{text} is not a whole number.")
    if not low <= number <= high:
        raise TypingError(f"{text} is not from {low:,.10g} to {high:,.10g}.")
    return number
