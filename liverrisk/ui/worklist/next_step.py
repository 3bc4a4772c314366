"""A patient's next step, and the dialog in which people act on it.

A step is something that needs doing for a patient, such as a scan that is due.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date
from functools import partial

import streamlit as st

from liverrisk.clinical.surveillance.plan import Plan
from liverrisk.clinical.surveillance.steps import Status, Step, StepKind, months_after
from liverrisk.clinical.surveillance.written_reports import is_to_accept_report
from liverrisk.records.facts.actions import Channel, ContactOutcome, Need
from liverrisk.records.facts.appointments import Slot
from liverrisk.records.history import History
from liverrisk.ui import forms
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import OPEN_DIALOG, Clinic, counted, download
from liverrisk.ui.common.patient_picker import open_patient
from liverrisk.ui.common.wording import as_shown
from liverrisk.ui.diagnoses.proposals import decide_each
from liverrisk.ui.forms import Form
from liverrisk.workflows.patient.review import review
from liverrisk.workflows.worklist.actions import Contact, FollowUp
from liverrisk.workflows.worklist.letters import Letters

COLOURS = {
    Status.SUSPICIOUS: "red",
    Status.POSITIVE: "red",
    Status.SMALL_LESION: "orange",
    Status.MISSED: "orange",
    Status.TASK: "blue",
    Status.OVERDUE: "orange",
    Status.DUE_SOON: "blue",
    Status.AWAITING_REPORT: "violet",
    Status.BOOKED: "green",
    Status.UP_TO_DATE: "green",
    Status.NOT_IN_RECALL: "gray",
}
_MOST_SHOWN = 3
_HIGHEST_AFP_LEVEL_NG_ML = 100_000


def badge(status: Status) -> str:
    """A step's status as a coloured badge, in Streamlit's Markdown."""
    return f":{COLOURS[status]}-badge[{status}]"


def show_plan(clinic: Clinic, patient_id: str, plan: Plan) -> None:
    """Draw the box with a patient's next step, others that need action, and buttons to act."""
    with st.container(border=True, horizontal=True, vertical_alignment="center", key="next-step"):
        with st.container(gap=None):
            for position, step in enumerate(plan.steps[:_MOST_SHOWN]):
                if position == 0 or step.status(clinic.today).needs_action:
                    _show_step(clinic, step)
            extra = plan.appointment_notes
            if plan.owner:
                extra.append(f"Owner: {plan.owner}.")
            if len(plan.steps) > _MOST_SHOWN:
                extra.append(f"Also open: {counted(len(plan.steps) - _MOST_SHOWN, 'more step')}.")
            if plan.notes or extra:
                st.markdown(f":small[{plain(' '.join([*plan.notes, *extra]))}]")
        if (
            clinic.may_record
            and plan.next_step.can_be_acted_on
            and st.button("Act on this", icon=":material/event:")
        ):
            step_dialog(clinic, patient_id)
        follow_up = FollowUp(clinic.registry, clinic.actor, patient_id, clinic.today)
        for booking in plan.stray_bookings if clinic.may_record else ():
            forms.confirm_button(
                f"Cancel the booking for {booking.due}",
                f"Has patient {patient_id}'s appointment on {booking.due} been cancelled? If it is "
                "to be kept, book the next step for that day instead.",
                partial(follow_up.cancel_stray_booking, booking),
                "Booking cancelled.",
                key=f"cancel booking {booking.fact_id}",
            )


def _show_step(clinic: Clinic, step: Step) -> None:
    what = f"{step.action}, due {step.due}" if step.due else step.action
    beside = "".join(
        f" · {each}" for each in (step.booked and step.booking_text, step.owner) if each
    )
    why = plain(f"{step.reason(clinic.today)} {step.rule}.")
    st.markdown(
        f"{badge(step.status(clinic.today))} **{plain(what)}** {plain(beside)} &nbsp; "
        f":small[:gray[{why}]]"
    )


@dataclass(frozen=True)
class _Target:
    """The step that the dialog acts on, as its user saw it."""

    clinic: Clinic
    follow_up: FollowUp
    history: History
    plan: Plan
    step: Step


def step_dialog(clinic: Clinic, patient_id: str, step_key: str | None = None) -> None:
    """Open the dialog for booking, chasing, closing or overriding one of a patient's steps.

    It opens at the step with `step_key`, or else at the first that can be acted on.
    """
    clinic.log_view("Next step", [patient_id])
    forms.dialog("Next step", _act, clinic, patient_id, step_key)


def _act(form: Form, clinic: Clinic, patient_id: str, step_key: str | None) -> None:
    """Fill the step dialog: the patient, the chosen step, and a tab for each way to act on it."""
    follow_up = FollowUp(clinic.registry, clinic.actor, patient_id, clinic.today)
    current = review(clinic.registry, patient_id, clinic.today)
    history, plan = form.seen(current.history, "history"), form.seen(current.plan, "plan")
    with st.container():
        if current.plan != plan:
            st.warning("This patient's next step has changed since you opened it.")
            if st.button("Show it as it is now"):
                form.look_again()
    st.markdown(
        f"**{plain(history.patient_id)}** {plain(history.patient.name or '')} "
        f"{plain(history.patient.phone or '')}"
    )
    steps = {each.key: each for each in plan.steps if each.can_be_acted_on}
    wanted = step_key or next(iter(steps), "")
    if wanted not in steps:
        st.warning("That step has just been completed or changed.")
    if steps and list(steps) != [wanted]:
        labels = {key: f"{each.action} ({each.due})" for key, each in steps.items()}
        wanted = form.browse("Step", labels, wanted) or ""
    if (step := steps.get(wanted)) is None:
        return
    _show_step(clinic, step)
    if notes := [*plan.notes, *plan.appointment_notes]:
        st.markdown(f":small[{plain(' '.join(notes))}]")
    if step.need is Need.CONFIRM_OUTCOME:
        decide_each(form, clinic, history)
        return
    if plan.eligibility and plan.eligibility.eligible is not None:  # Unknown is among the notes.
        verdict = "Eligible" if plan.eligibility.eligible else "Not eligible"
        st.caption(plain(f"{verdict} for surveillance: {plan.eligibility.because}."))

    target = _Target(clinic, follow_up, history, plan, step)
    offered = _tabs_for(target)
    for tab, (title, draw) in zip(st.tabs(list(offered)), offered.items(), strict=True):
        with tab:
            draw(form.part(title, about=wanted), target)


def _tabs_for(target: _Target) -> dict[str, Callable[[Form, _Target], None]]:
    """The dialog's tabs that apply to this step: the function that draws each, by its title."""
    plan, step = target.plan, target.step
    if step.need is Need.CATEGORY:
        return {"Read": _read, "Owner": _owner}
    is_unread_scan = step.kind is StepKind.UNREAD
    tabs = (
        ("Read", _read, is_to_accept_report(step, target.history)),
        ("Done", _done, step.kind is StepKind.TASK),
        ("Book", _book, step.needs_the_patient and not is_unread_scan),
        ("Contact", _contact, step.needs_the_patient),
        ("Close", _close, step.kind is StepKind.POSITIVE or is_unread_scan),
        ("Override", _override, not is_unread_scan),
        ("AFP level", _afp_level, plan.can_set_afp_level),
        ("Owner", _owner, not step.owner),
    )
    return {title: draw for title, draw, applies in tabs if applies}


def _read(_: Form, target: _Target) -> None:
    """Draw the tab that leads to a report's text and its categories."""
    st.caption("The text and its categories are on the patient's page, and on the Reports page.")
    if st.button("Read the report", type="primary"):
        st.session_state.pop(OPEN_DIALOG, None)
        open_patient(target.history.patient_id)


def _day_ahead(form: Form, label: str, value: date | None, today: date, months: int) -> date | None:
    """Draw a required date field that takes a day from today to `months` ahead."""
    latest = months_after(today, months)
    return form.day(label, value, earliest=today, latest=latest, required=True, width=300)


def _book(form: Form, target: _Target) -> None:
    follow_up, step, today = target.follow_up, target.step, target.clinic.today
    if step.missed(today):
        st.caption(plain(f"The booking for {step.booked} has passed."))
    ahead = replace(step, booked=None, slot=Slot()) if step.missed(today) else step
    with st.container(horizontal=True):
        day = _day_ahead(form, "Booked for", ahead.booked, today, 24)
        slot = Slot(
            form.time_of_day("Time", ahead.slot.time, width=150),
            form.text("Place", ahead.slot.place) or None,
        )
    form.submit(
        "Save the booking",
        lambda: follow_up.book(step, day, slot),
        "Booking saved.",
        needs_change=True,
    )
    if step.booked:
        form.action("Cancel the booking", lambda: follow_up.book(step, None), "Booking cancelled.")
    if (day and not form.problems) or not form.is_edited:
        on_screen = replace(step, booked=day, slot=slot) if day else step  # Which may be missed.
        with form.buttons:
            download(
                f"Recall letter for {day}" if day else "Recall letter",
                partial(_letter, target.clinic, target.history, on_screen),
                "recall-letter.pdf",
                [target.history.patient_id],
            )


def _letter(clinic: Clinic, history: History, step: Step) -> bytes:
    letters = Letters(clinic.registry)
    return letters.as_pdf([letters.letter(history.patient, step, clinic.today).text])


def contact_fields(form: Form, today: date) -> Contact | None:
    """Draw the fields of an attempt at contact, and return it if they are complete."""
    channel = form.choice("How", list(Channel), Channel.PHONE, required=True)
    outcome = form.choice("What came of it", list(ContactOutcome), required=True)
    with st.container(horizontal=True):
        earliest = months_after(today, -1)
        day = form.day("On", today, earliest=earliest, latest=today, required=True, width=200)
        note = form.text("Note")
    return Contact(channel, outcome, note, day) if channel and outcome else None


def _contact(form: Form, target: _Target) -> None:
    for attempt in target.step.attempts:
        st.text(as_shown(f"{attempt.date} · {attempt.actor} · {attempt.contact_text}"))
    contact = contact_fields(form, target.clinic.today)

    def save() -> None:
        assert contact
        target.follow_up.note_contact(target.step, contact)

    form.submit("Note the attempt", save, "Attempt noted.")


def _close(form: Form, target: _Target) -> None:
    st.caption(
        "For when no follow-up will be recorded here. The patient stays in routine recall, "
        "and a scan with no reading stops counting as done."
    )
    reason = form.text("Why it can be closed", required=True)
    form.submit("Close it", partial(target.follow_up.close, target.step, reason), "Closed.")


def _done(form: Form, target: _Target) -> None:
    """Draw the tab that marks a task as done."""
    what = form.text("What was done, or why it is not needed", required=True)
    form.submit("Mark it done", partial(target.follow_up.close, target.step, what), "Done.")


def _override(form: Form, target: _Target) -> None:
    follow_up, step = target.follow_up, target.step
    st.caption("It holds until the next result arrives.")
    usual = step.action if step.due else "Ultrasound and AFP"
    action = form.text("Action instead", usual, required=True)
    due = _day_ahead(form, "Due on", None, target.clinic.today, 24)
    reason = form.text("Why", required=True)
    form.submit("Override", partial(follow_up.override, step, action, due, reason), "Overridden.")
    if step.overridden:
        lift = partial(follow_up.lift_override, step)
        form.action("Go back to the rule", lift, "The rule applies again.")


def _afp_level(form: Form, target: _Target) -> None:
    """Draw the tab that sets, until a date, the AFP under which this patient raises no alert."""
    st.caption(
        "After a clear CT or MRI, lower results raise no alert until the date, when a repeat "
        "AFP falls due."
    )
    level_ng_ml = form.number(
        "Alert again at (ng/mL)", low=1, high=_HIGHEST_AFP_LEVEL_NG_ML, required=True, width=300
    )
    until = _day_ahead(form, "Or on", None, target.clinic.today, 12)
    save = partial(target.follow_up.set_afp_level, level_ng_ml, until, target.history)
    form.submit("Set the level", save, "Level set.")


def _owner(form: Form, target: _Target) -> None:
    owner = form.text("Who looks after this patient's recall", target.plan.owner)
    save = partial(target.follow_up.assign, owner, target.plan.owner)
    form.submit("Save the owner", save, "Owner saved.", needs_change=True)
