"""Do one thing to many rows of the worklist, as one batch that can be undone as one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

from liverrisk.clinical.surveillance.escalation import last_refusal
from liverrisk.clinical.surveillance.plan import Plan, plan
from liverrisk.clinical.surveillance.steps import Step
from liverrisk.intake.cells.text import as_text
from liverrisk.records.access import Actor
from liverrisk.records.errors import RefusedError
from liverrisk.records.facts.actions import ActionKind, BulkAct, Channel, ContactOutcome, Need
from liverrisk.records.facts.patient import Patient
from liverrisk.records.letters import Examination
from liverrisk.records.worklist import MOST_SELECTED, PastAct, RowKey
from liverrisk.registry.database import Registry, utc_now
from liverrisk.registry.facts import actions, writing
from liverrisk.registry.facts.actions import NewAction
from liverrisk.reports.spreadsheets import as_csv
from liverrisk.workflows.policy import policy_of
from liverrisk.workflows.worklist.actions import Contact, about_step
from liverrisk.workflows.worklist.entries import plan_histories
from liverrisk.workflows.worklist.letters import Letters

UNDO_DAYS = 7
_CHANGED = "the step has just been completed or changed"


@dataclass(frozen=True)
class Selected:
    """One selected row, as it is now."""

    row: RowKey
    patient: Patient
    plan: Plan
    step: Step | None
    """`None` if the row has no step that can be acted on, or its step has gone."""

    def why_not_contacted(self) -> str | None:
        """Why there is nothing to contact the patient about, if there is not."""
        if self.step is None:
            return _CHANGED if self.row.step_key else "nothing is due"
        if self.step.comes_for is None or (self.step.need is Need.BOARD and not self.step.booked):
            return "the step is for the clinic, and not the patient"
        return None

    def why_no_letter(self, today: date) -> str | None:
        """Why this row gets no letter in a batch, if it does not."""
        if self.step is None or self.why_not_contacted():
            return self.why_not_contacted()
        if self.step.comes_for is Examination.OTHER and not self.step.booked:
            return "the step names no test, so print any letter under Act"
        if not self.step.booked and last_refusal(self.step):
            return "they have declined, so a clinician should talk with them first"
        tried = {(each.date, each.channel, each.outcome) for each in self.step.attempts}
        is_sent = (today, Channel.LETTER, ContactOutcome.SENT) in tried
        return "a letter is already logged today" if is_sent else None


@dataclass(frozen=True)
class Bulk:
    """Acts on many rows. Each act takes the rows as its user saw them, and does all or nothing."""

    registry: Registry
    actor: Actor
    today: date

    def look_at(self, rows: Sequence[RowKey]) -> list[Selected]:
        """These rows as they are now, in the order given."""
        rows = list(dict.fromkeys(rows))
        if len(rows) > MOST_SELECTED:
            raise RefusedError(f"Select at most {MOST_SELECTED} patients at a time.")
        keys, policy = sorted({row.patient_key for row in rows}), policy_of(self.registry)
        known = {
            history.key: (history.patient, plan(history, policy))
            for history in plan_histories(self.registry, keys, self.today)
        }
        if len(known) < len(keys):
            raise RefusedError(
                "A selected patient has just been merged, withdrawn or erased. Clear the "
                "selection, and select again."
            )
        selected = []
        for row in rows:
            patient, planned = known[row.patient_key]
            step = next((each for each in planned.steps if each.key == row.step_key), None)
            selected.append(Selected(row, patient, planned, step))
        return selected

    def print_letters(self, seen: Sequence[Selected]) -> int:
        """Write each row's letter and log it as sent, and return how many. `letters_of` prints."""
        letters, sent = Letters(self.registry), Contact(Channel.LETTER, ContactOutcome.SENT)

        def action(each: Selected) -> NewAction:
            assert each.step
            text = letters.letter(each.patient, each.step, self.today).text
            return replace(self._contact(each, sent), letter=text)

        wanted = [each for each in seen if not each.why_no_letter(self.today)]
        return self._record(BulkAct.LETTERS, wanted, action)

    def log_contacts(self, seen: Sequence[Selected], contact: Contact) -> int:
        """Log the same attempt at contact for each row that has something due. Returns how many."""
        wanted = [each for each in seen if not each.why_not_contacted()]
        return self._record(BulkAct.CONTACTS, wanted, lambda each: self._contact(each, contact))

    def assign(self, seen: Sequence[Selected], owner: str) -> int:
        """Name who looks after these patients' recall, and return for how many that is new."""
        name = as_text(owner) or None
        wanted = {each.patient.key: each for each in seen if each.plan.owner != name}
        return self._record(
            BulkAct.OWNER,
            list(wanted.values()),
            lambda each: NewAction(
                patient_id=each.patient.patient_id,
                date=self.today,
                kind=ActionKind.OWNER,
                text=name,
            ),
        )

    def call_sheet(self, rows: Sequence[RowKey]) -> bytes:
        """A CSV file of whom to ring and why, with empty columns for what comes of it."""
        order = policy_of(self.registry).date_order
        header = ["ID", "Name", "Phone", "Language", "State", "Next step", "Earlier attempts"]
        header += ["Outcome", "Note", *(["Data"] if self.registry.simulated else [])]
        lines = []
        for each in self.look_at(rows):
            patient, step = each.patient, each.step
            if step and not each.why_not_contacted():
                attempts = "; ".join(f"{one.date} {one.contact_text}" for one in step.attempts)
                who = [patient.patient_id, patient.name, patient.phone, patient.language]
                what = [
                    str(step.status(self.today)),
                    order.applied_to(step.text),
                    order.applied_to(attempts),
                ]
                lines.append([*who, *what, None, None, "simulated"][: len(header)])
        return as_csv(header, lines)

    def recent(self) -> list[PastAct]:
        """Everyone's bulk acts that can still be undone, newest first."""
        return actions.bulk_acts(self.registry, utc_now() - timedelta(days=UNDO_DAYS))

    def patients_of(self, past: PastAct) -> list[str]:
        return actions.of_bulk_act(self.registry, past.batch_id)["patient_id"].tolist()

    def letters_of(self, past: PastAct) -> bytes:
        """The PDF of a batch of letters, in the words that were logged."""
        texts = actions.of_bulk_act(self.registry, past.batch_id)["letter"].tolist()
        if not texts:
            raise RefusedError("These letters have been undone.")
        return Letters(self.registry).as_pdf(texts)

    def undo(self, past: PastAct) -> None:
        """Retract all that a bulk act recorded. It stays in each patient's history."""
        with self.registry.batch(self.actor, f"{past.act}, undone") as batch:
            fact_ids = actions.of_bulk_act(self.registry, past.batch_id)["fact_id"].tolist()
            if not fact_ids:
                raise RefusedError("Someone has just undone this.")
            writing.retract(batch, "actions", fact_ids, "Undone")

    def _contact(self, selected: Selected, contact: Contact) -> NewAction:
        assert selected.step
        return about_step(selected.step, contact.as_action(selected.patient.patient_id, self.today))

    def _record(
        self, act: BulkAct, seen: Sequence[Selected], action: Callable[[Selected], NewAction]
    ) -> int:
        if not seen:
            raise RefusedError("This would change nothing for these patients.")
        with self.registry.batch(self.actor, str(act)) as batch:
            now = self.look_at([each.row for each in seen])
            changed = [
                old.patient.patient_id for old, new in zip(seen, now, strict=True) if old != new
            ]
            if changed:
                raise RefusedError(
                    f"Nothing was saved, since these have just changed: {', '.join(changed[:10])}. "
                    "Cancel, and press the button again to see them as they are now."
                )
            actions.append(batch, [replace(action(each), bulk_act=act) for each in seen])
        return len(seen)
