"""An import's account, as it is counted up while the import is stored."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import chain

import pandas as pd

from liverrisk.intake.left_out import LeftOutRule
from liverrisk.intake.questions import Question
from liverrisk.records.imports.accounts import Counts, Fault
from liverrisk.workflows.imports.drafts import Note, Preview, TableDraft
from liverrisk.workflows.imports.revisions import Remark


@dataclass
class Summary:
    """An import's account: how much was stored, repeated, held, refused and left out, and why.

    Counts are of files and rows; a wide row counts once for each result.
    """

    batch_id: int | None = None
    account_id: int | None = None
    stored: int = 0
    duplicates: int = 0
    held: int = 0
    refused: list[Note] = field(default_factory=list)
    refused_count: int = 0
    """Not the length of `refused`: one note can stand for a whole table, and a row can have two."""
    holds: list[Note] = field(default_factory=list)
    """Why each held item is held."""
    left_out: Counter[tuple[LeftOutRule, str]] = field(default_factory=Counter)
    questions: dict[str, list[Question]] = field(default_factory=dict)
    """By the name of the table or file that waits for the answers."""
    contradicted: dict[str, list[Remark]] = field(default_factory=dict)
    """By table, what was found wrong with rows only on comparing them with the registry."""

    @classmethod
    def before_storing(cls, preview: Preview) -> "Summary":
        """Start a summary with what the preview already knows: repeats, refusals and questions."""
        whole = sum(note.count for note in preview.refused_whole)
        return cls(
            duplicates=preview.duplicate_images,
            refused=preview.refused,
            refused_count=whole + sum(map(_refused_in_rows, preview.tables)),
            left_out=preview.left_out,
            questions=preview.questions,
        )

    @property
    def skipped(self) -> int:
        """How many things were left out by a rule, such as tests that are not used."""
        return self.left_out.total()

    @property
    def counts(self) -> Counts:
        """The totals alone, without the reasons."""
        return Counts(
            stored=self.stored,
            duplicates=self.duplicates,
            held=self.held,
            refused=self.refused_count,
            left_out=self.skipped,
        )

    def refuse(self, draft: TableDraft, remark: Remark) -> None:
        """List a row as refused for what the registry already holds.

        The caller counts the row, since it may have been refused already.
        """
        self.refused.append(Note(draft.place(remark.row), remark.text, fault=Fault.CONTRADICTION))
        self.contradicted.setdefault(draft.name, []).append(remark)

    def count(self, offered: int, added: int, *, held: bool = False) -> None:
        """Count `added` records as stored or `held`, and the rest of `offered` as duplicates."""
        self.duplicates += offered - added
        if held:
            self.held += added
        else:
            self.stored += added


def _refused_in_rows(draft: TableDraft) -> int:
    """How many records a table's refused rows hold, counting at least one for each row.

    A row can hold several. Those that were read or left out all the same are not counted here.
    """
    reading = draft.reading
    if not (reading.refused and draft.table.kind.records(draft.table.roles)):
        return len(reading.refused_rows)
    refused = pd.Index(reading.refused_rows)
    ended = [
        frame.index.unique() if kind in ("details", "diagnoses") else frame.index
        for kind, frames in reading.facts.items()
        for frame in frames
    ]
    records = draft.table.records_in(refused)
    for numbers in chain(ended, (frame.index for frame in reading.left_out)):
        records -= numbers.value_counts().reindex(refused, fill_value=0)
    return int(records.clip(lower=1).sum())
