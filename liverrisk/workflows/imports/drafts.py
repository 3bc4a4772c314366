"""What an import holds once it has been read and before it is stored, with all that it refuses."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from pathlib import PurePath

from liverrisk.intake.identity.directory import Directory
from liverrisk.intake.identity.identifiers import id_cell
from liverrisk.intake.images.image_file import ImageHeader
from liverrisk.intake.left_out import LeftOutRule
from liverrisk.intake.questions import Answers, Question
from liverrisk.intake.sources import Source, UnusedFileError
from liverrisk.intake.tables.reader import Table
from liverrisk.intake.tables.rows import ParsedTable
from liverrisk.intake.tables.sheets import Sheet
from liverrisk.intake.tables.stacking import own_number, position_of
from liverrisk.records.errors import RefusedError, StorageError
from liverrisk.records.facts.labs import Analyte
from liverrisk.records.imports.accounts import Fault
from liverrisk.records.scans.views import Viewpoint
from liverrisk.workflows.imports.ct_slices import CtDraft, study_words
from liverrisk.workflows.imports.image_filing import (
    ImageDraft,
    UnmatchedError,
)

log = logging.getLogger(__name__)

TYPED = "Typed results"


@dataclass(frozen=True)
class Choices:
    """What the user has said about an import."""

    patient_id: str | None = None
    day: date | None = None
    """The date to give whatever has no date of its own."""
    viewpoint: Viewpoint | None = None
    answers: Answers = field(default_factory=dict)
    """Answers to the import's questions. They overrule the remembered ones."""
    answers_by_table: Mapping[str, Answers] = field(default_factory=dict)
    typed: tuple[tuple[Analyte, str, str], ...] = ()
    """Results from the form: the test, the value as typed, and its unit."""
    source_name: str = ""
    """The laboratory or system whose remembered answers apply."""
    unattended: bool = False
    """Nobody saw the files arrive, or will see what comes of them."""
    label: str = ""
    """What to call the import, in place of its files' names."""

    def answers_for(self, table_name: str) -> Answers:
        """The answers given for one table: the whole import's, overruled by that table's own."""
        return {**self.answers, **self.answers_by_table.get(table_name, {})}


@dataclass(frozen=True)
class Note:
    """Why something was refused, held or left out."""

    source: str
    reason: str
    count: int = 1
    """How many things it stands for in the account. Zero if they are counted elsewhere."""
    files: tuple[Source, ...] = ()
    """The whole files that it is about."""
    patient_id: str = ""
    """Whom they say that they are about, as in a `patient_id` cell."""
    question: Question | None = None
    """A question whose answer may let them be imported."""
    is_kept: bool = True
    """Whether it stays listed after the import. An erased patient's file does not, even by name."""
    fault: Fault = Fault.OTHER
    column: str = ""
    """The header of the cell at fault, if it is one cell."""
    former_id: str | None = None
    """As in a `Notice`."""


@dataclass(frozen=True)
class KeptTable:
    """The rows of an earlier import's table that are still open."""

    name: str
    file: str
    sheet: Sheet
    answers: Answers


@dataclass(frozen=True)
class Reopened:
    """What an earlier import left open, brought back to be read again; or more of its study."""

    account_id: int
    label: str
    tables: list[KeptTable]
    files: list[tuple[Source, str]]
    """Each with the name of the file that it was brought in."""


@dataclass
class TableDraft:
    """One table in an import, with the records that were read from it, not yet stored."""

    name: str
    table: Table
    given: Answers = field(default_factory=dict)
    """The answers that were given for this import."""
    answers: Answers = field(default_factory=dict)
    """The given answers, with the remembered ones."""
    source: Source | None = None
    reading: ParsedTable = field(default_factory=ParsedTable)

    def place(self, row: int) -> str:
        """Where a row is, for a message: "labs.csv, row 12"."""
        return f"{self.name}, {self.table.sheet.row_word} {row}"

    @property
    def notices(self) -> list[Note]:
        """The parts of its file that did not become rows, and need a person."""
        return [
            Note(
                f"{self.name}, {notice.where}" if notice.where else self.name,
                notice.reason,
                notice.count,
                patient_id=notice.patient_id,
                former_id=notice.former_id,
            )
            for notice in self.table.sheet.notices
        ]


@dataclass
class Stack:
    """Tables that were read as one, or a table that was read alone.

    The rows of `table` and `reading` have stacked numbers: see `intake.tables.stacking`.
    """

    drafts: list[TableDraft]
    table: Table
    reading: ParsedTable

    def origin(self, number: int) -> tuple[TableDraft, int]:
        """The table that a row is from, and its number there."""
        return self.drafts[position_of(number)], own_number(number)

    def place(self, number: int) -> str:
        """Where a row is, for a message: "labs.csv, row 12"."""
        draft, row = self.origin(number)
        return draft.place(row)


@dataclass
class Preview:
    """An import that has been read and checked, but not stored, with all that it refuses."""

    names: list[str]
    choices: Choices
    remembered: Answers
    directory: Directory
    reopened: Reopened | None = None
    files: list[Source] = field(default_factory=list)
    """Every file that was looked at, with archives unpacked."""
    brought_in: dict[str, str] = field(default_factory=dict)
    """For the name of each file and table, that of the file which was brought."""
    tables: list[TableDraft] = field(default_factory=list)
    stacks: list[Stack] = field(default_factory=list)
    """The tables that have rows, as they were read. Each is in one stack."""
    images: list[ImageDraft] = field(default_factory=list)
    repeated_images: list[ImageDraft] = field(default_factory=list)
    cts: list[CtDraft] = field(default_factory=list)
    refused_files: list[Note] = field(default_factory=list)
    skipped_files: list[Note] = field(default_factory=list)

    @property
    def duplicate_images(self) -> int:
        """How many ultrasound, CT and MRI files are stored already, or came twice."""
        return len(self.repeated_images) + sum(study.duplicates for study in self.cts)

    @property
    def unmatched(self) -> list[Note]:
        """The new images and studies that will wait for a person to match them, and why."""
        images = [
            Note(each.source.name, each.waiting_because)
            for each in self.images
            if each.waiting_because
        ]
        return images + [why_it_waits(e) for e in self.cts if e.waiting_because and e.files]

    @property
    def refused_whole(self) -> list[Note]:
        """The refused files, tables and messages: all that is refused, but for single rows."""
        notes = list(self.refused_files)
        for draft in self.tables:
            notes += draft.notices
            if reason := draft.reading.refused_whole:
                records = draft.table.records_in(draft.table.row_numbers)
                fault = Fault.UNANSWERED if draft.reading.questions else Fault.OTHER
                notes.append(Note(draft.name, reason, int(records.sum()), fault=fault))
        return notes

    @property
    def refused(self) -> list[Note]:
        """Everything that is refused: whole files, tables and messages, and then single rows."""
        return self.refused_whole + [
            Note(draft.place(each.row), each.text, fault=each.fault, column=each.column)
            for draft in self.tables
            for each in draft.reading.refused
        ]

    @property
    def left_out(self) -> Counter[tuple[LeftOutRule, str]]:
        """How many things each rule leaves out, by their name or their type of file."""
        counts = Counter(
            (
                LeftOutRule.OTHER_FILE,
                PurePath(note.source).suffix.lower()[:6] if note.files else "sheet",
            )
            for note in self.skipped_files
        )
        for draft in self.tables:
            for each in draft.table.sheet.left_out:
                counts[each.rule, each.name] += each.count
            counts.update(draft.reading.left_out_counts)
        return counts

    @property
    def questions(self) -> dict[str, list[Question]]:
        """The questions for the user, by the name of the table or file that raises them."""
        asked = {draft.name: list(draft.reading.questions.values()) for draft in self.tables}
        asked |= {note.source: [note.question] for note in self.refused_files if note.question}
        return {name: questions for name, questions in asked.items() if questions}

    def waiting_for(self, question: Question, name: str) -> int:
        """How many rows wait on a question in the named table, or in all that it serves."""
        return self._waiting[question.key, None if question.reach.spans_tables else name] or 1

    @cached_property
    def _waiting(self) -> Counter[tuple[str, str | None]]:
        """How many rows wait on each question, by its key and a table's name, or `None` for all."""
        counts: Counter[tuple[str, str | None]] = Counter()
        for draft in self.tables:
            for key, rows in draft.reading.waiting.items():
                counts.update({(key, draft.name): len(rows), (key, None): len(rows)})
        return counts

    def pass_over(self, source: Source, reason: str) -> None:
        """List a file that is not used: as refused if the user picked it, or else as skipped.

        Clutter is expected on a CD, but a file picked on purpose is not.
        """
        notes = self.refused_files if source.chosen else self.skipped_files
        notes.append(Note(source.name, reason, files=(source,)))


def why_it_waits(study: CtDraft) -> Note:
    """The note for a CT or MRI whose new files must be matched by a person."""
    reason = f"{study_words(study.files)} {study.waiting_because}"
    return Note(study.files[0].source.name, reason, count=len(study.files))


@contextmanager
def alone(
    preview: Preview, files: Sequence[Source], header: ImageHeader | None = None, about: str = ""
) -> Iterator[None]:
    """Whatever goes wrong with these files refuses them, and nothing else."""
    try:
        yield
    except StorageError:
        raise
    except UnusedFileError as error:
        preview.pass_over(files[0], str(error))
    except Exception as error:
        reason = str(error) if isinstance(error, RefusedError) else failure_reason(error)
        note = Note(
            files[0].name,
            about + reason,
            count=len(files),
            files=tuple(files),
            patient_id=id_cell(header.identifiers) if header else "",
        )
        if isinstance(error, UnmatchedError):
            note = replace(note, question=error.question, is_kept=not error.erased)
        preview.refused_files.append(note)


def failure_reason(error: Exception) -> str:
    """Log an unforeseen error, and return a reason to show the user.

    The error's message is left out of the reason, since it may quote a record.
    """
    log.error("A file could not be imported.", exc_info=error)
    return (
        f"LiverRisk failed on it with {type(error).__name__}. The log says where that happened. "
        "Export the file again, or report this."
    )
