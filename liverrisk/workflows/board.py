"""Run a tumour board: fill its agenda, record what it decides, and sign the minutes."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, timedelta

import pandas as pd

from liverrisk.clinical.plan import plan
from liverrisk.clinical.positives import BOARD
from liverrisk.clinical.scans import scans_of
from liverrisk.clinical.stage import RECENT_DAYS
from liverrisk.clinical.steps import months_after
from liverrisk.clinical.tasks import undiscussed
from liverrisk.intake.text import as_text
from liverrisk.records.access import Actor
from liverrisk.records.actions import ActionKind
from liverrisk.records.board import (
    NEEDS_NO_TASK,
    SURVEILLANCE,
    Case,
    CaseNotes,
    Decision,
    Meeting,
    Sheet,
    Staging,
    Task,
)
from liverrisk.records.errors import RefusedError
from liverrisk.records.findings import Event
from liverrisk.records.history import histories
from liverrisk.registry import board, facts, reading
from liverrisk.registry.database import Batch, Registry
from liverrisk.workflows.case_sheet import diagnosis_day, latest_reading, question_for, sheet_of
from liverrisk.workflows.corrections import stated
from liverrisk.workflows.patients import history_of, key_of
from liverrisk.workflows.policy import policy_of
from liverrisk.workflows.worklist import refresh

_FURTHEST_MONTHS = 24


@dataclass(frozen=True)
class Proposal:
    patient_id: str
    name: str | None
    finding: str
    question: str


def create_meeting(registry: Registry, actor: Actor, day: date | None, title: str) -> int:
    if day is None:
        raise RefusedError("Give the date of the meeting.")
    with registry.batch(actor, "Meeting created") as batch:
        board.write_meeting(batch, Meeting(batch.batch_id, day, as_text(title) or BOARD, ""))
    return batch.batch_id


def proposals(registry: Registry, today: date) -> list[Proposal]:
    """An old result is proposed only while the worklist still asks for the board."""
    refresh(registry, today)
    since, policy, found = today - timedelta(days=RECENT_DAYS), policy_of(registry), []
    for history in histories(
        reading.load(registry, "", board.awaiting_a_meeting(registry, since)), today
    ):
        if question := question_for(history):
            study = undiscussed(history, scans_of(history))[-1]
            if study.date >= since or any(
                step.action == BOARD for step in plan(history, policy).steps
            ):
                finding = f"{study.text}, on {study.date}"
                found.append(
                    (
                        study.date,
                        Proposal(history.patient_id, history.patient.name, finding, question),
                    )
                )
    return [proposal for _, proposal in sorted(found, key=lambda each: each[0], reverse=True)]


@dataclass(frozen=True)
class Board:
    """One meeting. Each method takes a case as its user saw it, and refuses if it has changed."""

    registry: Registry
    actor: Actor
    meeting: Meeting
    today: date

    def cases(self) -> list[Case]:
        return board.cases(self.registry, meeting_id=self.meeting.meeting_id)

    def sheet(self, case: Case) -> Sheet:
        """Frozen once the minutes are signed."""
        if self.meeting.signed_by and case.notes.seen:
            return case.notes.seen
        history = history_of(self.registry, case.patient_id, self.today)
        return sheet_of(history, policy_of(self.registry), case.notes.staging)

    def as_pdf(self, *, minutes: bool) -> bytes:
        from liverrisk.reports.minutes import meeting_pdf

        cases = [(case, (minutes and case.notes.seen) or self.sheet(case)) for case in self.cases()]
        return meeting_pdf(
            self.meeting,
            cases,
            self.registry.files.get,
            minutes=minutes,
            simulated=self.registry.simulated,
        )

    def change(self, day: date | None, title: str, attendees: str) -> None:
        names = "\n".join(filter(None, map(as_text, attendees.splitlines())))
        changed = replace(
            self.meeting,
            date=day or self.meeting.date,
            title=as_text(title) or BOARD,
            attendees=names,
        )
        with self._batch("Meeting changed") as batch:
            if self.meeting not in board.meetings(self.registry):
                raise RefusedError(
                    "Someone has just changed this meeting. Look at it again, then retry."
                )
            board.write_meeting(batch, changed)

    def cancel(self) -> None:
        with self._batch("Meeting cancelled") as batch:
            if any(case.notes.decision for case in self.cases()):
                raise RefusedError("It has decisions. Sign them, or take those cases off first.")
            board.write_meeting(batch, self.meeting, board.CANCELLED)

    def add(self, questions: Mapping[str, str]) -> None:
        """By patient id."""
        with self._batch("Added to a tumour board") as batch:
            for patient_id, question in questions.items():
                notes = CaseNotes(stated(as_text(question), "the question for the board"))
                board.add_case(
                    batch,
                    self.meeting.meeting_id,
                    key_of(self.registry, patient_id),
                    notes,
                    self.today,
                )

    def remove(self, case: Case) -> None:
        with self._batch("Taken off a tumour board") as batch:
            facts.retract(batch, "cases", [case.fact_id], "Taken off the agenda")

    def confirm_staging(self, case: Case, staging: Staging) -> None:
        latest = latest_reading(history_of(self.registry, case.patient_id, self.today))
        if latest is None or latest[0].fact_id != staging.reading_id:
            raise RefusedError("The reading has just changed. Look at it again, then retry.")
        if (latest[1].vein_invaded and not staging.vein_invaded) or (
            latest[1].spread and not staging.spread
        ):
            raise RefusedError(
                "The reading has tumour in a vein or outside the liver. If that is wrong, correct "
                "the reading first."
            )
        with self._batch("Staging confirmed") as batch:
            board.change_case(batch, case, replace(case.notes, staging=staging))

    def decide(self, case: Case, decision: Decision) -> None:
        decision = replace(
            decision,
            plan=stated(as_text(decision.plan), "the decision"),
            reasons=stated(decision.reasons, "the reasons"),
            tasks=tuple(map(self._checked, decision.tasks)),
        )
        if not decision.tasks and decision.plan not in NEEDS_NO_TASK:
            raise RefusedError("Give at least one action, so that someone carries this out.")
        has_hcc = (
            decision.hcc_on or history_of(self.registry, case.patient_id, self.today).end_of_risk
        )
        if has_hcc and decision.plan == SURVEILLANCE and not decision.tasks:
            raise RefusedError("Routine recall ends at HCC. Give the next CT or MRI as an action.")
        with self._batch("Decision recorded") as batch:
            board.change_case(
                batch, case, replace(case.notes, decision=decision, seen=self.sheet(case))
            )

    def why_not_signable(self, cases: list[Case]) -> list[str]:
        reasons = {
            "The agenda is empty.": not cases,
            "The attendees are not recorded.": not self.meeting.attendees,
            f"The meeting is not until {self.meeting.date}.": self.meeting.date > self.today,
        }
        for case in cases:
            seen = case.notes.seen
            reasons[f"{case.patient_id} has no decision."] = seen is None
            reasons[
                f"{case.patient_id}'s findings or stage have changed: save the decision again."
            ] = seen is not None and _substance(seen) != _substance(self.sheet(case))
        return [reason for reason, applies in reasons.items() if applies]

    def sign(self, cases: list[Case]) -> None:
        """In one transaction: the minutes, the tasks, the diagnoses, and the results answered."""
        with self._batch("Tumour board minutes signed") as batch:
            if cases != self.cases() or self.meeting not in board.meetings(self.registry):
                raise RefusedError(
                    "Someone has just changed this meeting. Read it again, then sign."
                )
            if reasons := self.why_not_signable(cases):
                raise RefusedError(" ".join(reasons))
            for case in cases:
                self._carry_out(batch, case)
            board.write_meeting(batch, self.meeting, board.SIGNED)

    def add_addendum(self, case: Case, text: str, task: Task | None = None) -> None:
        if not self.meeting.signed_by:
            raise RefusedError("The minutes are not signed yet, so the case itself can be changed.")
        text, key = stated(text, "the addendum"), key_of(self.registry, case.patient_id)
        if task:
            task = self._checked(task)
            text += f"\nAction: {task.text}; {task.owner}; by {task.due}."
        with self.registry.batch(self.actor, "Addendum") as batch:
            cases = board.cases(self.registry, meeting_id=self.meeting.meeting_id, patient_key=key)
            if any(old.text == text for each in cases for old in each.addenda):
                raise RefusedError("The minutes have this addendum already.")
            if task:
                self._append(
                    batch,
                    case,
                    [self._task_row(task, f"task {batch.batch_id}", "addendum")],
                    self.today,
                )
            board.add_addendum(batch, self.meeting.meeting_id, key, text, self.today)

    def _carry_out(self, batch: Batch, case: Case) -> None:
        decision, seen = case.notes.decision, case.notes.seen
        assert decision
        assert seen
        answer = f"{BOARD} of {self.meeting.date}: {decision.plan}"
        rows = [
            {"kind": str(ActionKind.CLOSED), "subject": each, "text": answer}
            for each in seen.findings
        ]
        rows += [
            self._task_row(task, f"task {case.fact_id}.{number}", decision.plan)
            for number, task in enumerate(decision.tasks)
        ]
        self._append(batch, case, rows, self.meeting.date)
        if decision.hcc_on and diagnosis_day(
            history_of(self.registry, case.patient_id, self.today)
        ):
            outcome = {
                "patient_id": case.patient_id,
                "date": decision.hcc_on,
                "event": str(Event.HCC),
            }
            facts.append(batch, "outcomes", pd.DataFrame([outcome]), typed=True)

    def _task_row(self, task: Task, subject: str, why: str) -> dict[str, str]:
        return {
            "kind": str(ActionKind.IMAGING_TASK if task.is_imaging else ActionKind.TASK),
            "subject": subject,
            "due": task.due.isoformat(),
            "owner": task.owner,
            "text": f"{task.text}\nmeeting of {self.meeting.date}: {why}",
        }

    def _append(self, batch: Batch, case: Case, rows: list[dict[str, str]], day: date) -> None:
        if rows:
            frame = pd.DataFrame(rows, dtype="string").assign(patient_id=case.patient_id, date=day)
            facts.append(batch, "actions", frame)

    def _checked(self, task: Task) -> Task:
        if not self.meeting.date <= task.due <= months_after(self.today, _FURTHEST_MONTHS):
            raise RefusedError(
                f"An action is due from the meeting up to {_FURTHEST_MONTHS} months ahead."
            )
        return replace(
            task,
            text=stated(as_text(task.text), "the action"),
            owner=stated(as_text(task.owner), "each action's owner"),
        )

    @contextmanager
    def _batch(self, what: str) -> Iterator[Batch]:
        with self.registry.batch(self.actor, what) as batch:
            board.check_open(batch, self.meeting.meeting_id)
            yield batch


def _substance(sheet: Sheet) -> tuple[object, ...]:
    """A later lab result leaves a decision standing. A new scan or stage does not."""
    findings = (sheet.study, sheet.reading_id, sheet.lesions, sheet.findings, sheet.alive)
    return *findings, sheet.stage, sheet.basis, sheet.criteria.get("mRECIST")
