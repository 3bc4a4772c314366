"""What a file leaves open, and what a person has said about it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

Answers: TypeAlias = Mapping[str, str]
"""By question key: `dates`, `decimal`, `unit:afp`, `column:<header>`, `test:<name>`, `event:1`."""


@dataclass(frozen=True)
class Question:
    key: str
    text: str
    options: Mapping[str, str]
    """From the answer to its description."""
    flag: str
    """How to answer on the command line."""


class CellError(ValueError):
    """A cell cannot be read, or not until `question` is answered."""

    def __init__(self, reason: str, question: Question | None = None) -> None:
        if question:
            reason = f"{reason} Answer in the preview, or give {question.flag}."
        super().__init__(reason)
        self.question = question


@dataclass(frozen=True)
class Convention:
    """Something settled once for a whole table, such as the order of day and month."""

    question: Question
    evidence: frozenset[str]
    """The answers that the table's own unambiguous cells point to."""
    answer: str | None

    @property
    def contradicted(self) -> bool:
        return bool(self.answer and self.evidence and self.answer not in self.evidence)

    def choice(self, cell: str) -> str:
        """How to read this ambiguous cell."""
        if self.contradicted:
            assert self.answer
            told = self.question.options[self.answer]
            raise CellError(
                f"“{cell}” was to be read as {told}, but other rows cannot be.", self.question
            )
        if self.answer:
            return self.answer
        if len(self.evidence) == 1:
            return next(iter(self.evidence))
        raise CellError(f"“{cell}” is ambiguous. {self.question.text}", self.question)
