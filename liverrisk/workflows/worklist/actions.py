"""What people do about a step: own it, book it, chase it, override it or close it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from liverrisk.clinical.surveillance.afp_level import level_on, recent_clear_study
from liverrisk.clinical.surveillance.plan import Plan, plan
from liverrisk.clinical.surveillance.scans import scans_of
from liverrisk.clinical.surveillance.steps import Step, StepKind, months_after
from liverrisk.clinical.surveillance.subjects import scan_subject
from liverrisk.intake.cells.text import as_text
from liverrisk.records.access import Actor
from liverrisk.records.errors import RefusedError
from liverrisk.records.facts.actions import Action, ActionKind, Channel, ContactOutcome, Need
from liverrisk.records.facts.appointments import Slot
from liverrisk.records.history import History
from liverrisk.records.worklist import Filter
from liverrisk.registry.database import Registry
from liverrisk.registry.derived import worklist
from liverrisk.registry.facts import actions
from liverrisk.registry.facts.actions import NewAction
from liverrisk.workflows.patient.corrections import required_text
from liverrisk.workflows.patients import history_of
from liverrisk.workflows.policy import policy_of
from liverrisk.workflows.worklist.entries import NEEDS_ACTION, plan_histories, refresh

_FURTHEST_MONTHS = 24
_AFP_LEVEL_MONTHS = 12


@dataclass(frozen=True)
class Contact:
    """An attempt to contact a patient: how, what came of it, and any note."""

    channel: Channel
    outcome: ContactOutcome
    note: str = ""
    day: date | None = None
    """`None` for today."""

    def as_action(self, patient_id: str, today: date) -> NewAction:
        return NewAction(
            patient_id=patient_id,
            date=self.day or today,
            kind=ActionKind.CONTACT,
            channel=self.channel,
            outcome=self.outcome,
            text=as_text(self.note) or None,
        )


@dataclass(frozen=True)
class FollowUp:
    """Records what people do about the steps in one patient's plan.

    Each method takes the step as its user saw it, and refuses if it has changed.
    """

    registry: Registry
    actor: Actor
    patient_id: str
    today: date

    def plan(self) -> Plan:
        """The patient's plan today, worked out afresh from the registry."""
        return plan(
            history_of(self.registry, self.patient_id, self.today), policy_of(self.registry)
        )

    def assign(self, owner: str, before: str | None) -> None:
        """Name who looks after this patient; blank means nobody.

        `before` is the owner that the user saw.
        """
        with self.registry.write_lock:
            if self.plan().owner != before:
                raise RefusedError("Someone has just changed the owner. Look again, then retry.")
            if (name := as_text(owner) or None) == before:
                raise RefusedError("The owner is unchanged, so there is nothing to save.")
            self._record(self._action(ActionKind.OWNER, text=name))

    def book(self, step: Step, day: date | None, slot: Slot | None = None) -> None:
        """Record the step's appointment. `None` for the day cancels the booking."""
        booking = self._action(ActionKind.BOOKED, due=day)
        if day:
            self._check_ahead(day, _FURTHEST_MONTHS)
        if day and slot:
            booking = replace(booking, time=slot.time, place=as_text(slot.place or "") or None)
        self._record(booking, step)

    def cancel_stray_booking(self, booking: Action) -> None:
        """Cancel an appointment whose step has since gone: one of the plan's `stray_bookings`."""
        with self.registry.write_lock:
            if booking not in self.plan().stray_bookings:
                raise RefusedError("Someone has just changed this booking. Look at it again.")
            cancellation = replace(
                self._action(ActionKind.BOOKED),
                need=booking.need,
                about=booking.about,
                subject=f"the appointment of {booking.due}",
            )
            self._record(cancellation)

    def note_contact(self, step: Step, contact: Contact) -> None:
        """Record an attempt to contact the patient about this step."""
        self._record(contact.as_action(self.patient_id, self.today), step)

    def override(self, step: Step, action: str, due: date | None, reason: str) -> None:
        """Replace the action and due date that the rules gave a step with a clinician's own."""
        if due is None:
            raise RefusedError("Give the date by which it is due.")
        self._check_ahead(due, _FURTHEST_MONTHS)
        text = required_text(as_text(action), "the action")
        override = self._action(ActionKind.OVERRIDE, due=due, text=text)
        self._record(replace(override, reason=required_text(reason)), step)

    def lift_override(self, step: Step) -> None:
        """End a step's override, so that the rules' own action and date apply again."""
        self._record(self._action(ActionKind.OVERRIDE), step)

    def close(self, step: Step, reason: str) -> None:
        """Close a positive result, an unread scan or a task, with a reason.

        Only the results that the person saw are closed. The patient then returns to recall.
        """
        if step.need is Need.CATEGORY:
            raise RefusedError("This report cannot be closed. Read it, and set its category.")
        if step.need is Need.CONFIRM_OUTCOME:
            raise RefusedError("This cannot be closed. Confirm the diagnosis, or reject it.")
        if step.kind not in (StepKind.POSITIVE, StepKind.UNREAD, StepKind.TASK):
            raise RefusedError("A recall cannot be closed. Override it, or record an outcome.")
        self._record(self._action(ActionKind.CLOSED, text=required_text(reason)), step)

    def set_afp_level(self, level_ng_ml: float | None, until: date | None, seen: History) -> None:
        """Silence this patient's AFP alerts under a level, until a date.

        The level rests on the latest clear CT or MRI, and ends if that is corrected. `seen` is the
        history that the user saw.
        """
        with self.registry.write_lock:
            now = history_of(self.registry, self.patient_id, self.today)
            study = recent_clear_study(now, scans_of(now))
            if study is None or not plan(now, policy_of(self.registry)).can_set_afp_level:
                raise RefusedError(
                    "A level can be set only within 6 months of a clear CT or MRI, with no "
                    "positive result open."
                )
            if not level_ng_ml or level_ng_ml < 0 or until is None:
                raise RefusedError("Give both the level and the date.")
            self._check_ahead(until, _AFP_LEVEL_MONTHS)
            last, last_seen = level_on(now, self.today), level_on(seen, self.today)
            if last and (last_seen is None or last.fact_id != last_seen.fact_id):
                raise RefusedError("Someone has just changed the level. Look again, then retry.")
            level = self._action(ActionKind.AFP_LEVEL, due=until)
            self._record(replace(level, level_ng_ml=level_ng_ml, about=(scan_subject(study),)))

    def _check_ahead(self, day: date, months: int) -> None:
        if not self.today <= day <= months_after(self.today, months):
            raise RefusedError(f"Give a date from today up to {months} months ahead.")

    def _check_current(self, step: Step) -> None:
        """Refuse if the step has changed since the user saw it.

        Another person's attempt at contact is no conflict. Their booking or override is.
        """
        now = [replace(each, attempts=step.attempts) for each in self.plan().steps]
        if not step.can_be_acted_on or step not in now:
            raise RefusedError("Someone has just changed this step. Look at it again, then retry.")

    def _action(
        self, kind: ActionKind, *, due: date | None = None, text: str | None = None
    ) -> NewAction:
        return NewAction(patient_id=self.patient_id, date=self.today, kind=kind, due=due, text=text)

    def _record(self, action: NewAction, step: Step | None = None) -> None:
        with self.registry.batch(self.actor, action.kind.capitalize()) as batch:
            if step:
                self._check_current(step)
            actions.append(batch, [about_step(step, action) if step else action])


def close_loose_ends(
    registry: Registry, actor: Actor, statuses: Sequence[str], reason: str, today: date
) -> int:
    """Deal with every loose end that has one of these statuses, and return how many.

    A loose end is a step left over from before the clinic's go-live date. Unread scans and earlier
    cancers are closed, and lapsed recalls go back on the main list.
    """
    reason = required_text(reason)
    refresh(registry, today)
    wanted = Filter(tuple(each for each in NEEDS_ACTION if each in statuses), loose_ends=True)
    ends = worklist.rows(registry, wanted)
    listed = set(zip(ends["patient_key"], ends["subject"], strict=True))
    with registry.batch(actor, "Loose ends dealt with") as batch:
        keys, policy = ends["patient_key"].unique().tolist(), policy_of(registry)
        closures = [
            about_step(
                step,
                NewAction(
                    patient_id=history.patient_id,
                    date=today,
                    kind=ActionKind.CLOSED
                    if step.kind is StepKind.POSITIVE
                    else ActionKind.RECONCILED,
                    text=reason,
                ),
            )
            for history in plan_histories(registry, keys, today)
            for step in plan(history, policy).steps
            if step.loose_end and (history.key, step.key) in listed
        ]
        actions.append(batch, closures)
    return len(closures)


def about_step(step: Step, action: NewAction) -> NewAction:
    """The action, tied to the step's need and to the facts behind it."""
    days = ", ".join(dict.fromkeys(str(each.date) for each in step.subjects))
    words = f"{step.action} (after {days})" if days else step.action
    return replace(action, need=step.need, about=step.subjects, subject=words)
