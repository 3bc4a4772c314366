"""Run a tumour board: fill its agenda, record what it decides, and sign the minutes."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import astuple, dataclass, replace
from datetime import date

import pandas as pd

from liverrisk.clinical.endpoints import hcc_date_to_record, recorded_end, recorded_hcc
from liverrisk.clinical.surveillance.positives import BOARD
from liverrisk.clinical.surveillance.steps import months_after
from liverrisk.clinical.tumour.stage import RECENT_DAYS
from liverrisk.intake.cells.text import as_text
from liverrisk.records.access import Actor
from liverrisk.records.errors import RefusedError
from liverrisk.records.facts.board import (
    NEEDS_NO_TASK,
    SURVEILLANCE,
    Case,
    CaseNotes,
    CaseSheet,
    Decision,
    Meeting,
    Presentation,
    Staging,
    Task,
)
from liverrisk.records.facts.findings import Event
from liverrisk.records.facts.labs import Analyte
from liverrisk.records.history import History
from liverrisk.records.scans.ct import SEGMENTS
from liverrisk.registry.database import Batch, Registry
from liverrisk.registry.facts import board, loading, writing
from liverrisk.workflows.board.background import presented
from liverrisk.workflows.board.case_sheet import (
    latest_reading,
    sheet_of,
    was_staged_on,
    why_not_stageable,
)
from liverrisk.workflows.board.changes import changes_between
from liverrisk.workflows.board.latest_ct import with_nearest_vessels
from liverrisk.workflows.board.remnant import remnant_text
from liverrisk.workflows.board.worklist_actions import assign_task, record_decision
from liverrisk.workflows.patient.corrections import required_text
from liverrisk.workflows.patients import history_of, key_of
from liverrisk.workflows.policy import policy_of

FURTHEST_ACTION_MONTHS = 24
LONGEST_PRESENTED = 600


def create_meeting(registry: Registry, actor: Actor, day: date | None, title: str) -> int:
    """Create a tumour board meeting with an empty agenda, and return its id."""
    if day is None:
        raise RefusedError("Give the date of the meeting.")
    with registry.batch(actor, "Meeting created") as batch:
        board.write_meeting(batch, Meeting(batch.batch_id, day, as_text(title) or BOARD, ""))
    return batch.batch_id


@dataclass(frozen=True)
class Board:
    """What a user can do with one tumour board meeting.

    Each method takes a case as its user saw it, and refuses if the part that it changes has been
    changed since. So one person can write the history while another records the decision.
    """

    registry: Registry
    actor: Actor
    meeting: Meeting
    today: date

    def cases(self) -> list[Case]:
        """The cases on this meeting's agenda, as they are stored at present."""
        return board.cases(self.registry, meeting_id=self.meeting.meeting_id)

    def stored(self, case: Case) -> Case | None:
        """This case as it is stored at present, or `None` if it has left the agenda."""
        return next((each for each in self.cases() if each.patient_id == case.patient_id), None)

    @property
    def day(self) -> date:
        """The meeting's date, or today if that is earlier.

        Cases are shown as of this day, so that minutes written up later hold nothing later.
        """
        return min(self.meeting.date, self.today)

    def history(self, case: Case) -> History:
        """The history of the case's patient, as of this board's `day`."""
        return history_of(self.registry, case.patient_id, self.day)

    def sheet(self, case: Case) -> CaseSheet:
        """The summary of a case that the board sees. It is frozen once the minutes are signed."""
        if self.meeting.signed_by and case.notes.seen:
            return case.notes.seen
        history = self.history(case)
        sheet = sheet_of(history, policy_of(self.registry), case.notes.staging)
        removed = case.notes.resected_segments
        return replace(
            sheet,
            lesions=with_nearest_vessels(self.registry, history, sheet.lesions),
            lacks=[*sheet.lacks, *_held_results(self.registry, history)],
            presentation=presented(history, case, case.notes.presentation),
            remnant=remnant_text(self.registry, history, removed) if removed else "",
        )

    def as_pdf(self, *, minutes: bool) -> bytes:
        """Every case's sheet as one PDF: the minutes if `minutes` is true, or else the agenda."""
        from liverrisk.reports.pdf.minutes import meeting_pdf

        def shown(case: Case) -> CaseSheet:
            seen = case.notes.seen
            return seen if minutes and seen and seen.as_of <= self.day else self.sheet(case)

        cases = [(case, shown(case)) for case in self.cases()]
        return meeting_pdf(
            self.meeting,
            cases,
            self.registry.files.get,
            policy_of(self.registry),
            minutes=minutes,
            simulated=self.registry.simulated,
        )

    def outcome_letters(self, cases: list[Case]) -> bytes:
        """A PDF with a letter to the doctors of each of these patients, from the signed minutes."""
        from liverrisk.reports.pdf.outcome_letters import outcome_letters_pdf

        if not self.meeting.signed_by:
            raise RefusedError("The minutes are not signed yet.")
        wanted = {case.patient_id for case in cases}
        now = [case for case in self.cases() if case.patient_id in wanted]
        return outcome_letters_pdf(
            self.meeting,
            now,
            {case.patient_id for case in now if self.was_corrected(case)},
            policy_of(self.registry),
            simulated=self.registry.simulated,
        )

    def with_details(self, day: date | None, title: str, attendees: str) -> "Board":
        """This meeting as it would be with these details. Nothing is saved."""
        if day is None:
            raise RefusedError("Give the date of the meeting.")
        names = "\n".join(filter(None, map(as_text, attendees.splitlines())))
        changed = replace(self.meeting, date=day, title=as_text(title) or BOARD, attendees=names)
        return replace(self, meeting=changed)

    def change(self, day: date | None, title: str, attendees: str) -> None:
        """Save the meeting's date, title and attendees (one to a line)."""
        changed = self.with_details(day, title, attendees).meeting
        with self._batch("Meeting changed") as batch:
            if self.meeting not in board.meetings(self.registry):
                raise RefusedError(
                    "Someone has just changed this meeting. Look at it again, then retry."
                )
            board.write_meeting(batch, changed)

    def cancel(self) -> None:
        """Cancel the meeting. Refused if any of its cases has a decision."""
        with self._batch("Meeting cancelled") as batch:
            if any(case.notes.decision for case in self.cases()):
                raise RefusedError("It has decisions. Sign them, or remove those cases first.")
            board.write_meeting(batch, self.meeting, board.CANCELLED)

    def add(self, questions: Mapping[str, str]) -> None:
        """Put patients on the agenda. `questions` gives the question for each, by patient id."""
        with self._batch("Added to a tumour board") as batch:
            added = []
            for patient_id, question in questions.items():
                notes = CaseNotes(required_text(as_text(question), "the question for the board"))
                key = key_of(self.registry, patient_id)
                added.append(board.add_case(batch, self.meeting.meeting_id, key, notes, self.today))
            if not any(added):
                raise RefusedError("That patient is on this agenda already.")

    def remove(self, case: Case, reason: str = "") -> None:
        """Remove a case from the agenda.

        One that has been staged or decided needs a reason, as that work goes too.
        """
        if case.notes.decision or case.notes.staging:
            reason = required_text(
                as_text(reason), "the reason for discarding what the board recorded"
            )
        with self._batch("Removed from a tumour board") as batch:
            writing.retract(batch, "cases", [case.fact_id], reason or "Removed from the agenda")

    def confirm_staging(self, case: Case, staging: Staging) -> None:
        """Save the board's staging of a case.

        Refused unless it is of the latest CT or MRI reading, and keeps any vein invasion or spread
        that the reading has.
        """
        history = self.history(case)
        latest = latest_reading(history)
        if latest is None or not was_staged_on(staging, *latest):
            raise RefusedError("The reading has just changed. Look at it again, then retry.")
        if reason := why_not_stageable(history):
            raise RefusedError(reason)
        _, found = latest
        if (found.vein_invaded and not staging.vein_invaded) or (
            found.spread and not staging.spread
        ):
            raise RefusedError(
                "The reading has tumour in a vein or outside the liver. If that is wrong, correct "
                "the reading first."
            )
        with self._batch("Staging confirmed") as batch:
            case = self._unchanged(case, "staging")
            board.change_case(batch, case, replace(case.notes, staging=staging))

    def present(self, case: Case, written: Presentation) -> None:
        """Save the presenter's history, comorbidities and the patient's wishes.

        They are no finding, so a decision that is already saved stands, and takes them in.
        """
        if max(map(len, astuple(written))) > LONGEST_PRESENTED:
            raise RefusedError(f"Keep each to {LONGEST_PRESENTED:,} characters, to fit the screen.")
        with self._batch("Case edited") as batch:
            case = self._unchanged(case, "presentation")
            if seen := case.notes.seen:
                seen = replace(seen, presentation=presented(self.history(case), case, written))
            board.change_case(batch, case, replace(case.notes, presentation=written, seen=seen))

    def weigh_resection(self, case: Case, segments: Collection[int]) -> None:
        """Save the segments of the resection whose remnant the case shows. None takes it off."""
        if not set(segments) < set(SEGMENTS):
            raise RefusedError("Choose from segments 1 to 8, and leave at least one.")
        with self._batch("Resection weighed") as batch:
            case = self._unchanged(case, "resected_segments")
            notes = replace(case.notes, resected_segments=tuple(sorted(segments)))
            board.change_case(batch, case, notes)

    def decide(self, case: Case, decision: Decision, shown: CaseSheet | None = None) -> None:
        """Save the board's decision on a case, with the sheet on which it was made.

        `shown` is the sheet that was on screen: the decision is refused if its findings have
        changed. Nothing reaches the worklist until the minutes are signed.
        """
        decision = replace(
            decision,
            plan=required_text(as_text(decision.plan), "the decision"),
            reasons=required_text(decision.reasons, "the reasons"),
            tasks=tuple(map(self._checked, decision.tasks)),
        )
        if not decision.tasks and decision.plan not in NEEDS_NO_TASK:
            raise RefusedError("Give at least one action, so that someone carries this out.")
        has_hcc = decision.hcc_on or recorded_end(self.history(case))
        if has_hcc and decision.plan == SURVEILLANCE and not decision.tasks:
            raise RefusedError("Routine recall ends at HCC. Give the next CT or MRI as an action.")
        with self._batch("Decision recorded") as batch:
            shown, case = shown or self.sheet(case), self._unchanged(case, "decision")
            if changes_between(shown, sheet := self.sheet(case)):
                raise RefusedError(
                    "The findings have just changed. Look at them again, then retry."
                )
            board.change_case(batch, case, replace(case.notes, decision=decision, seen=sheet))

    def why_not_signable(self, cases: list[Case]) -> list[str]:
        """A sentence for each thing that stops the minutes being signed. Empty if nothing does."""
        reasons = {
            "The agenda is empty.": not cases,
            "The attendees are not recorded.": not self.meeting.attendees,
            f"The meeting is not until {self.meeting.date}.": self.meeting.date > self.today,
        }
        found = [reason for reason, applies in reasons.items() if applies]
        return found + list(filter(None, map(self._why_case_not_signable, cases)))

    def _why_case_not_signable(self, case: Case) -> str | None:
        if not (case.notes.decision and case.notes.seen):
            return f"{case.patient_id} has no decision."
        why = self.why_outdated(case, self.sheet(case))
        return why and f"{case.patient_id}'s {why}: save the decision again."

    def why_outdated(self, case: Case, sheet: CaseSheet) -> str | None:
        """Why an unsigned decision must be saved again, or `None` if it need not be.

        `sheet` is the case today.
        """
        decision, seen = case.notes.decision, case.notes.seen
        if self.meeting.signed_by or not (decision and seen):
            return None
        if seen.as_of > self.day:
            return "decision was recorded on records from after the meeting"
        if changes := list(changes_between(seen, sheet)):
            if {"findings", "vital status", "stage", "response"}.intersection(changes):
                return "findings or stage have changed"
            return f"{changes[0]} has changed"
        if decision.hcc_on and self.hcc_date(case) not in (None, decision.hcc_on):
            return "date of diagnosis has changed"
        if any(task.due < self.meeting.date for task in decision.tasks):
            return "actions fall due before the meeting"
        return None

    def hcc_date(self, case: Case) -> date | None:
        """The date that a diagnosis of HCC would be given. `None` if one is on record already."""
        if recorded_hcc(history_of(self.registry, case.patient_id, self.today)):
            return None
        return hcc_date_to_record(self.history(case))

    def sign(self, cases: list[Case], details: tuple[date | None, str, str] | None = None) -> None:
        """Sign the minutes, and carry out every decision in the same transaction.

        That assigns the tasks, records the diagnoses, and closes the results that were answered.
        `details` are the date, title and attendees on screen, which need not have been saved.
        """
        signing = self.with_details(*details) if details else self
        with self._batch("Tumour board minutes signed") as batch:
            if cases != self.cases() or self.meeting not in board.meetings(self.registry):
                raise RefusedError(
                    "Someone has just changed this meeting. Read it again, then sign."
                )
            if reasons := signing.why_not_signable(cases):
                raise RefusedError(" ".join(reasons))
            for case in cases:
                signing._carry_out(batch, case)
            board.write_meeting(batch, signing.meeting, board.SIGNED)

    def add_addendum(self, case: Case, text: str, task: Task | None = None) -> None:
        """Add a note to a case in signed minutes, and put its task, if any, on the worklist."""
        if not self.meeting.signed_by:
            raise RefusedError("The minutes are not signed yet, so the case itself can be changed.")
        text, key = required_text(text, "the addendum"), key_of(self.registry, case.patient_id)
        if task:
            task = self._checked(task)
            text += f"\nAction: {task.text}; {task.owner}; by {task.due}."
        with self.registry.batch(self.actor, "Addendum") as batch:
            cases = board.cases(self.registry, meeting_id=self.meeting.meeting_id, patient_key=key)
            if any(old.text == text for each in cases for old in each.addenda):
                raise RefusedError("The minutes have this addendum already.")
            if task:
                assign_task(
                    batch, case.patient_id, self.meeting, task, why="addendum", day=self.today
                )
            board.add_addendum(batch, self.meeting.meeting_id, key, text, self.today)

    def was_corrected(self, case: Case) -> bool:
        """Whether the findings on which a case was decided have since been corrected or removed."""
        reading_id = case.notes.seen and case.notes.seen.reading_id
        reports = history_of(self.registry, case.patient_id, self.today).reports
        return bool(reading_id) and all(each.fact_id != reading_id for each in reports)

    def _unchanged(self, case: Case, part: str) -> Case:
        """The case as it is stored, unless someone has changed this part of its notes."""
        stored = self.stored(case)
        if stored is None or getattr(stored.notes, part) != getattr(case.notes, part):
            raise RefusedError(
                "Someone has just changed this case. Close this, and look at it again."
            )
        return stored

    def _carry_out(self, batch: Batch, case: Case) -> None:
        decision = case.notes.decision
        assert decision
        record_decision(batch, self.history(case), policy_of(self.registry), self.meeting, decision)
        if decision.hcc_on and self.hcc_date(case):
            outcome = {
                "patient_id": case.patient_id,
                "date": decision.hcc_on,
                "event": str(Event.HCC),
            }
            writing.append(batch, "outcomes", pd.DataFrame([outcome]), typed=True)

    def _checked(self, task: Task) -> Task:
        if not self.meeting.date <= task.due <= months_after(self.today, FURTHEST_ACTION_MONTHS):
            raise RefusedError(
                f"An action is due from the meeting up to {FURTHEST_ACTION_MONTHS} months ahead."
            )
        return replace(
            task,
            text=required_text(as_text(task.text), "the action"),
            owner=required_text(as_text(task.owner), "each action's owner"),
        )

    @contextmanager
    def _batch(self, what: str) -> Iterator[Batch]:
        """A batch that is refused unless the meeting is still open."""
        with self.registry.batch(self.actor, what) as batch:
            board.check_open(batch, self.meeting.meeting_id)
            yield batch


def _held_results(registry: Registry, history: History) -> list[str]:
    """Recent results that the sheet leaves out because nobody has confirmed them."""
    held = loading.held_labs(registry, history.key)
    return [
        f"A check of the {Analyte(analyte).label} of {day}, which is held as implausible: {value}"
        for day, analyte, value in zip(
            pd.to_datetime(held["date"]).dt.date, held["analyte"], held["raw_value"], strict=True
        )
        if 0 <= (history.day - day).days <= RECENT_DAYS
    ]
