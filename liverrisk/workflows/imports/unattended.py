"""Import files from start to finish in one go, as the command line does.

The dashboard takes the same steps, but shows a preview first and scores in the background.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from liverrisk import settings
from liverrisk.intake.questions import Answers
from liverrisk.intake.sources import sources_at
from liverrisk.records.access import Actor
from liverrisk.records.errors import RefusedError
from liverrisk.records.imports.accounts import Counts
from liverrisk.records.progress import Progress
from liverrisk.registry.database import Registry
from liverrisk.workflows.imports import saving, waiting
from liverrisk.workflows.imports.drafts import Choices, Note, Preview
from liverrisk.workflows.imports.preview import prepare
from liverrisk.workflows.imports.refused_rows import refused_rows_csv
from liverrisk.workflows.imports.saved_answers import add_answers
from liverrisk.workflows.imports.summary import Summary
from liverrisk.workflows.models.monitoring import predict_recent_visits
from liverrisk.workflows.ultrasound.scoring import score_waiting


@dataclass(frozen=True)
class FinishedImport:
    """What came of an import, once its scans have been scored."""

    preview: Preview
    summary: Summary
    read_again: Counts
    """What came of earlier imports' rows that had been waiting for one of its answers."""
    unassessed: list[Note]
    """The scans that were kept, but could not be scored or analysed."""

    @property
    def is_complete(self) -> bool:
        """Whether nothing was refused, held or left without a score."""
        return not (self.summary.refused or self.summary.held or self.unassessed)


def import_paths(
    registry: Registry,
    actor: Actor,
    paths: Sequence[Path],
    choices: Choices,
    *,
    today: date,
    progress: Progress,
    remember_answers: bool = False,
    refused_rows_path: Path | None = None,
) -> FinishedImport:
    """Store what these files, folders and archives hold, score the scans, and update the risks.

    `remember_answers` saves the answers in `choices` for its source. Any refused rows are written
    to `refused_rows_path` before scoring begins, since that can take minutes.
    """
    sources = [each for path in paths for each in sources_at(path)]
    if not sources:
        raise RefusedError("There are no files there.")
    preview = prepare(registry, sources, choices, today, progress)
    summary = saving.save(registry, preview, actor, today, progress)
    if remember_answers:
        add_answers(registry, actor, choices.source_name, choices.answers)
    read_again = waiting.apply_answers(registry, actor, today)
    if refused_rows_path and summary.refused:
        refused_rows_path.write_bytes(refused_rows_csv(preview))
    score_waiting(registry, progress)
    predict_recent_visits(registry, today)
    unassessed = saving.unassessed_images(registry, summary)
    if preview.cts:
        unassessed += _analyse_cts(registry, progress)
    return FinishedImport(preview, summary, read_again, unassessed)


def answer_questions(
    registry: Registry,
    actor: Actor,
    answers: Answers,
    *,
    today: date,
    progress: Progress,
    file_name: str | None = None,
    try_refused_again: bool = False,
) -> Counts:
    """Answer open questions, store and score what was waiting, and count what came of it.

    `file_name` limits the answers to the questions about that file.
    """
    read_again = waiting.answer_by_key(registry, actor, answers, today, file_name)
    if try_refused_again:
        read_again += waiting.try_again(registry, actor, today, settings.inbox_path())
    if read_again.stored:
        score_waiting(registry, progress)
    return read_again


def _analyse_cts(registry: Registry, progress: Progress) -> list[Note]:
    """Analyse the CT studies that are waiting, and return a note for each that could not be."""
    from liverrisk.workflows.ct.analysis import analyse_waiting  # Slow to import.

    return [
        Note(f"{study.modality} of {study.date}, patient {study.patient_id}", analysis.reason)
        for study, analysis in analyse_waiting(registry, progress)
        if analysis.reason
    ]
