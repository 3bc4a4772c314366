"""What follows a tumour board or a treatment. These outlast the diagnosis of HCC."""

from collections.abc import Iterator
from datetime import date

from liverrisk.clinical.positives import BOARD, board_subject
from liverrisk.clinical.scans import Scans
from liverrisk.clinical.steps import Kind, Step
from liverrisk.records.actions import ActionKind
from liverrisk.records.findings import Event, Modality, Report
from liverrisk.records.history import History
from liverrisk.records.tumour import Lirads

_FOR_THE_BOARD = (
    Lirads.TREATED,
    Lirads.UNCATEGORISED,
    Lirads.LR_4,
    Lirads.LR_M,
    Lirads.LR_5,
    Lirads.LR_TIV,
)
_TOO_SOON_DAYS = 21
"""A scan this soon after a treatment looks for complications, and not for the response."""


def open_tasks(history: History, scans: Scans) -> list[Step]:
    if any(each.event is Event.DEATH for each in history.outcomes):
        return []
    closed = _closed(history)
    return [step for step in _tasks(history, scans) if step.subject not in closed]


def undiscussed(history: History, scans: Scans) -> list[Report]:
    """Results that call for the board, and that no board or person has answered."""
    closed, treated = (
        _closed(history),
        min((each.date for each in history.treatments), default=date.max),
    )
    return [
        study
        for study in scans.diagnostics
        if (study.category in _FOR_THE_BOARD or study.date > treated)
        and board_subject(study) not in closed
    ]


def _tasks(history: History, scans: Scans) -> Iterator[Step]:
    imaged = max(
        (each.date for each in scans.diagnostics if each.modality is not Modality.CEUS),
        default=date.min,
    )
    for action in history.actions:
        is_imaging = action.kind is ActionKind.IMAGING_TASK
        if action.kind is ActionKind.TASK or (is_imaging and imaged <= action.date):
            text, _, because = (action.text or "").partition("\n")
            subjects: tuple[str, ...] = (str(action.subject),)
            yield Step(Kind.TASK, text, action.due, BOARD, because, subjects, owner=action.owner)
    if not history.treatments:
        return
    last = history.treatments[-1]
    if (imaged - last.date).days < min(_TOO_SOON_DAYS, (last.imaging_due - last.date).days):
        yield Step(
            Kind.TASK,
            "CT or MRI to assess the response",
            last.imaging_due,
            "Set with the treatment",
            f"{last.therapy} on {last.date}",
            (f"imaging after {last.therapy} {last.date}",),
            owner=last.owner,
        )
    elif history.end_of_risk and (
        after := [each for each in undiscussed(history, scans) if each.date > last.date]
    ):
        because = f"{after[-1].text} on {after[-1].date}, after {last.therapy}"
        subjects = tuple(map(board_subject, after))
        yield Step(
            Kind.POSITIVE,
            BOARD,
            after[0].date,
            "The board reviews each response",
            because,
            subjects,
            after[-1].date,
            owner=last.owner,
        )


def _closed(history: History) -> set[str | None]:
    return {each.subject for each in history.actions if each.kind is ActionKind.CLOSED}
