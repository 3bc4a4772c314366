"""One key figure at the top of a patient's review."""

from dataclasses import dataclass

NO_NUMBER = "No number"


@dataclass(frozen=True)
class Headline:
    """One key figure at the top of a patient's review, such as their AFP, ready to display."""

    label: str
    value: str
    change: str | None
    notes: list[str]
    explanation: str
    score_key: str | None = None
    """The key of the published score that it gives, if it gives one."""

    @property
    def lines(self) -> list[str]:
        """The sentences under the figure: its notes, and then its change if there is one."""
        return [*self.notes, f"{self.change}."] if self.change else self.notes
