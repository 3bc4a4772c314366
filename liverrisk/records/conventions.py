"""How a clinic writes units and dates, and the paper that it prints on.

Everything is stored, worked out and given as JSON in SI units and ISO dates. A convention is
applied only as something is shown.
"""

import re
from datetime import date
from enum import StrEnum

# Not within quotation marks, which hold someone's own words, nor part of an ID or a file's name.
_ISO_DATE = re.compile(r"“[^“”]*”|(?<![\w/\\.-])(\d{4}-\d\d-\d\d)(?![\w/\\-]|\.\w)")


class Units(StrEnum):
    """The units in which lab results are shown."""

    SI = "SI"
    US = "US"


class Paper(StrEnum):
    """The size of a PDF's pages."""

    A4 = "A4"
    LETTER = "US Letter"


class DateOrder(StrEnum):
    """The order in which a date is shown and typed. Each value is its pattern."""

    YEAR_FIRST = "YYYY-MM-DD"
    DAY_FIRST = "DD/MM/YYYY"
    MONTH_FIRST = "MM/DD/YYYY"

    @property
    def strftime(self) -> str:
        """The pattern as `strftime` and Plotly take it."""
        return self.replace("YYYY", "%Y").replace("MM", "%m").replace("DD", "%d")

    def figures(self, day: date) -> str:
        """The day in figures, such as "14/03/2026"."""
        return day.strftime(self.strftime)

    def words(self, day: date) -> str:
        """The day as an English letter gives it: "14 March 2026" or "March 14, 2026"."""
        if self is DateOrder.MONTH_FIRST:
            return f"{day:%B} {day.day}, {day.year}"
        return f"{day.day} {day:%B} {day.year}"

    def applied_to(self, text: str) -> str:
        """The text with each ISO date in this order."""
        if self is DateOrder.YEAR_FIRST:
            return text
        return _ISO_DATE.sub(self._reordered, text)

    def _reordered(self, found: re.Match[str]) -> str:
        try:
            return self.figures(date.fromisoformat(found[1] or ""))
        except ValueError:
            return found[0]
