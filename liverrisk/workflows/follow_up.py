"""What people do about a step: own it, book it, chase it, override it or close it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

import pandas as pd

from liverrisk.clinical.plan import Plan, plan
from liverrisk.clinical.steps import Kind, Step, months_after
from liverrisk.intake.text import as_text
from liverrisk.records.access import Actor
from liverrisk.records.actions import ActionKind
from liverrisk.records.errors import RefusedError
from liverrisk.records.history import History
from liverrisk.registry import facts, worklist
from liverrisk.registry.database import Registry
from liverrisk.registry.worklist import Filter
from liverrisk.workflows.corrections import stated
from liverrisk.workflows.patients import history_of
from liverrisk.workflows.policy import policy_of
from liverrisk.workflows.worklist import NEEDS_ACTION, refresh

_FURTHEST_MONTHS = 24
_AFP_LEVEL_MONTHS = 12


@dataclass(frozen=True)
class FollowUp:
    """For one patient. Each method takes the step as its user saw it."""

    registry: Registry
    actor: Actor
    patient_id: str
    today: date

    def plan(self) -> Plan:
        return plan(
            history_of(self.registry, self.patient_id, self.today), policy_of(self.registry)
        )

    def assign(self, owner: str, before: str | None) -> None:
        with self.registry.write_lock:
            if self.plan().owner != before:
                raise RefusedError("Someone has just changed the owner. Look again, then retry.")
            self._record(ActionKind.OWNER, text=as_text(owner) or None)

    def book(self, step: Step, day: date | None) -> None:
        """`None` cancels the booking."""
        if day:
            self._check_ahead(day, _FURTHEST_MONTHS)
        self._record(ActionKind.BOOKED, step, due=day)

    def note_contact(self, step: Step, note: str) -> None:
        self._record(ActionKind.CONTACT, step, text=stated(note, "what happened"))

    def override(self, step: Step, action: str, due: date | None, reason: str) -> None:
        if due is None:
            raise RefusedError("Give the date by which it is due.")
        self._check_ahead(due, _FURTHEST_MONTHS)
        text = f"{stated(as_text(action), 'the action')}\n{stated(reason)}"
        self._record(ActionKind.OVERRIDE, step, due=due, text=text)

    def lift_override(self, step: Step) -> None:
        self._record(ActionKind.OVERRIDE, step)

    def close(self, step: Step, reason: str) -> None:
        """Only the results that the person saw are closed. The patient then returns to recall."""
        if step.kind not in (Kind.POSITIVE, Kind.UNREAD, Kind.TASK):
            raise RefusedError("A recall cannot be closed. Override it, or record an outcome.")
        rows = [(self.patient_id, subject) for subject in step.subjects]
        with self.registry.write_lock:
            self._check_current(step)
            _close(self.registry, ActionKind.CLOSED, self.actor, rows, stated(reason), self.today)

    def set_afp_level(self, level_ng_ml: float | None, until: date | None, seen: History) -> None:
        if not self.plan().can_set_afp_level:
            raise RefusedError(
                "A level can be set only within 6 months of a clear CT or MRI, with no positive "
                "result open."
            )
        if not level_ng_ml or level_ng_ml < 0 or until is None:
            raise RefusedError("Give both the level and the date.")
        self._check_ahead(until, _AFP_LEVEL_MONTHS)
        with self.registry.write_lock:
            now = history_of(self.registry, self.patient_id, self.today).actions
            if any(each.kind is ActionKind.AFP_LEVEL and each not in seen.actions for each in now):
                raise RefusedError("Someone has just changed the level. Look again, then retry.")
            self._record(ActionKind.AFP_LEVEL, due=until, level_ng_ml=level_ng_ml)

    def _check_ahead(self, day: date, months: int) -> None:
        if not self.today <= day <= months_after(self.today, months):
            raise RefusedError(f"Give a date from today up to {months} months ahead.")

    def _check_current(self, step: Step) -> None:
        """Another person's attempt at contact is no conflict. Their booking or override is."""
        now = [replace(each, contacts=step.contacts) for each in self.plan().steps]
        if not step.subjects or step not in now:
            raise RefusedError("Someone has just changed this step. Look at it again, then retry.")

    def _record(self, kind: ActionKind, step: Step | None = None, **values: object) -> None:
        row = {
            "patient_id": self.patient_id,
            "date": self.today,
            "kind": str(kind),
            "subject": step and step.subject,
        }
        with self.registry.batch(self.actor, kind.capitalize()) as batch:
            if step:
                self._check_current(step)
            facts.append(batch, "actions", pd.DataFrame([row | values]))


def close_loose_ends(
    registry: Registry, actor: Actor, statuses: Sequence[str], reason: str, today: date
) -> int:
    """Close unread scans, or put lapsed recalls back on the main list. Positives are never here."""
    refresh(registry, today)
    wanted = Filter(tuple(each for each in NEEDS_ACTION if each in statuses), loose_ends=True)
    ends = worklist.rows(registry, wanted)
    rows = list(zip(ends["patient_id"], ends["subject"], strict=True))
    _close(registry, ActionKind.RECONCILED, actor, rows, stated(reason), today)
    return len(rows)


def _close(
    registry: Registry,
    kind: ActionKind,
    actor: Actor,
    rows: list[tuple[str, str]],
    reason: str,
    today: date,
) -> None:
    closures = pd.DataFrame(rows, columns=["patient_id", "subject"])
    with registry.batch(actor, kind.capitalize()) as batch:
        if rows:
            facts.append(batch, "actions", closures.assign(date=today, kind=str(kind), text=reason))
