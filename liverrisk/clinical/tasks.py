"""What follows a tumour board or a treatment. These outlast the diagnosis of HCC."""

from collections.abc import Iterator
from datetime import date, timedelta

from liverrisk.clinical.positives import BOARD, board_subject, closed_subjects
from liverrisk.clinical.scans import Scans
from liverrisk.clinical.steps import Kind, Step
from liverrisk.records.actions import Action, ActionKind
from liverrisk.records.board import SUPPORTIVE_CARE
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
_TOO_SOON = timedelta(days=21)
"""A scan this soon after a treatment looks for complications, and not for the response."""
_EARLIEST_BEFORE_DUE = timedelta(days=42)


def under_the_board(history: History) -> bool:
    return bool(history.treatments or _assigned(history))


def open_tasks(history: History, scans: Scans) -> list[Step]:
    """A patient with HCC who is under the board always has a next step, until a person ends it."""
    events, closed = {each.event for each in history.outcomes}, closed_subjects(history, scans)
    if Event.DEATH in events or not under_the_board(history):
        return []
    steps = [step for step in _tasks(history, scans) if step.subject not in closed]
    if Event.HCC not in events or Event.TRANSPLANT in events:
        return steps
    steps += _review(history, scans)
    return steps or [
        step for step in _nothing_planned(history, scans) if step.subject not in closed
    ]


def undiscussed(history: History, scans: Scans) -> list[Report]:
    """Results that call for the board, and that no board or person has answered."""
    followed = [each.date for each in history.treatments]
    if history.end_of_risk and under_the_board(history):
        followed.append(history.end_of_risk.date)
    closed, since = closed_subjects(history, scans), min(followed, default=date.max)
    return [
        study
        for study in scans.diagnostics
        if (study.category in _FOR_THE_BOARD or study.date > since)
        and board_subject(study) not in closed
    ]


def _assigned(history: History) -> list[Action]:
    return [
        each for each in history.actions if each.kind in (ActionKind.TASK, ActionKind.IMAGING_TASK)
    ]


def _tasks(history: History, scans: Scans) -> Iterator[Step]:
    imaged = [
        each.date
        for each in scans.diagnostics
        if each.modality is not Modality.CEUS and each.category is not Lirads.LR_NC
    ]
    unclaimed = list(imaged)
    for action in sorted(_assigned(history), key=lambda each: each.due or date.max):
        # One study completes one task, and not one that is meant for months later.
        after = max(action.date, (action.due or action.date) - _EARLIEST_BEFORE_DUE)
        done = next((day for day in unclaimed if day > after), None)
        if action.kind is ActionKind.IMAGING_TASK and done:
            unclaimed.remove(done)
        else:
            text, _, because = (action.text or "").partition("\n")
            yield Step(
                Kind.TASK,
                text,
                action.due,
                BOARD,
                because,
                (str(action.subject),),
                owner=action.owner,
            )
    for last in history.treatments[-1:]:
        if max(imaged, default=date.min) < min(last.date + _TOO_SOON, last.imaging_due):
            yield Step(
                Kind.TASK,
                "CT or MRI to assess the response",
                last.imaging_due,
                "Set with the treatment",
                f"{last.therapy} on {last.date}",
                (f"imaging after {last.therapy} {last.date}",),
                owner=last.owner,
            )


def _review(history: History, scans: Scans) -> Iterator[Step]:
    treated = max((each.date for each in history.treatments), default=date.min)
    if studies := [each for each in undiscussed(history, scans) if each.date > treated]:
        yield Step(
            Kind.POSITIVE,
            BOARD,
            studies[0].date,
            "The board reviews each study after HCC",
            f"{studies[-1].text}, on {studies[-1].date}",
            tuple(map(board_subject, studies)),
            studies[-1].date,
            owner=_last_handover(history)[1],
        )


def _nothing_planned(history: History, scans: Scans) -> Iterator[Step]:
    closures = [each for each in history.actions if (each.text or "").startswith(f"{BOARD} of ")]
    if closures and str(closures[-1].text).endswith(SUPPORTIVE_CARE):
        return
    latest = max([_last_handover(history)[0], *(each.date for each in scans.diagnostics)])
    yield Step(
        Kind.TASK,
        "Record the treatment, or bring the case back to the board",
        latest + _EARLIEST_BEFORE_DUE,
        "After HCC",
        "nothing further is planned",
        (f"nothing planned since {latest}",),
        owner=_last_handover(history)[1],
    )


def _last_handover(history: History) -> tuple[date, str | None]:
    owners = [(each.date, each.owner) for each in _assigned(history)]
    owners += [(each.date, each.owner) for each in history.treatments]
    return max(owners, key=lambda each: each[0])
