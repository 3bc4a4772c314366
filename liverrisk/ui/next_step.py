"""A patient's next step, and the dialog in which people act on it."""

from functools import partial

import streamlit as st

from liverrisk.clinical.plan import Plan
from liverrisk.clinical.steps import Kind, Status, Step, months_after
from liverrisk.records.actions import ActionKind
from liverrisk.records.history import History
from liverrisk.ui.markdown import plain
from liverrisk.ui.page import Clinic, day_input, done, download, refusals
from liverrisk.workflows.follow_up import FollowUp
from liverrisk.workflows.patients import history_of
from liverrisk.workflows.policy import policy_of

_COLOURS = {
    Status.POSITIVE: "red",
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


def badge(status: Status) -> str:
    return f":{_COLOURS[status]}-badge[{status}]"


def show_plan(clinic: Clinic, patient_id: str, plan: Plan) -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center", key="next-step"):
        with st.container(gap=None):
            for position, step in enumerate(plan.steps[:_MOST_SHOWN]):
                if position == 0 or step.status(clinic.today).needs_action:
                    _show_step(clinic, step)
            extra = [f"Owner: {plan.owner}."] if plan.owner else []
            if len(plan.steps) > _MOST_SHOWN:
                extra.append(f"{len(plan.steps) - _MOST_SHOWN} more steps are open.")
            if plan.notes or extra:
                st.markdown(f":small[{plain(' '.join([*plan.notes, *extra]))}]")
        if (
            clinic.may_record
            and plan.next_step.subjects
            and st.button("Act on this", icon=":material/event:")
        ):
            step_dialog(clinic, patient_id)


def _show_step(clinic: Clinic, step: Step) -> None:
    due = f", due {step.due}" if step.due else ""
    booked = f" · booked for {step.booked}" if step.booked else ""
    booked += f" · {plain(step.owner)}" if step.owner else ""
    why = plain(f"{step.reason(clinic.today)} {step.rule}.")
    st.markdown(
        f"{badge(step.status(clinic.today))} **{plain(step.action)}{due}**{booked} &nbsp; "
        f":small[:gray[{why}]]"
    )


def step_dialog(clinic: Clinic, patient_id: str, subject: str | None = None) -> None:
    """It keeps the plan that it opened with, so that a change made meanwhile is noticed."""
    follow_up = FollowUp(clinic.registry, clinic.actor, patient_id, clinic.today)
    history = history_of(clinic.registry, patient_id, clinic.today)
    clinic.views("Next step", [patient_id])
    _dialog(clinic, follow_up, history, follow_up.plan(), subject)


@st.dialog("Next step", width="large")
def _dialog(
    clinic: Clinic, follow_up: FollowUp, history: History, plan: Plan, subject: str | None
) -> None:
    st.markdown(
        f"**{plain(history.patient_id)}** {plain(history.patient.name or '')} "
        f"{plain(history.patient.phone or '')}"
    )
    step = plan.next_step
    if len(plan.steps) > 1:
        labels = {each.subjects: f"{each.action} ({each.due})" for each in plan.steps}
        first = next((at for at, each in enumerate(labels) if subject in each), 0)
        chosen = st.selectbox("Step", list(labels), first, format_func=labels.__getitem__)
        step = next(each for each in plan.steps if each.subjects == chosen)
    _show_step(clinic, step)
    if plan.eligibility:
        verdict = {True: "Eligible", False: "Not eligible", None: "Eligibility unknown"}
        st.caption(plain(f"{verdict[plan.eligibility.eligible]}: {plan.eligibility.because}."))

    forms = {
        "Done": step.kind is Kind.TASK and _done,
        "Book": step.due and step.kind is not Kind.UNREAD and partial(_book, clinic, history),
        "Contact": step.due and partial(_contact, history),
        "Close": step.kind in (Kind.POSITIVE, Kind.UNREAD) and _close,
        "Override": step.kind is not Kind.UNREAD and _override,
        "AFP level": plan.can_set_afp_level and partial(_afp_level, history),
        "Owner": not step.owner and partial(_owner, plan),
    }
    offered = {name: form for name, form in forms.items() if callable(form)}
    for tab, form in zip(st.tabs(list(offered)), offered.values(), strict=True):
        with tab, refusals():
            form(follow_up, step)


def _book(clinic: Clinic, history: History, follow_up: FollowUp, step: Step) -> None:
    day = day_input("Booked for", step.booked, months_after(clinic.today, 24))
    with st.container(horizontal=True):
        if st.button("Save the booking", type="primary", disabled=day is None):
            follow_up.book(step, day)
            done("Booking saved.")
        if step.booked and st.button("Cancel the booking"):
            follow_up.book(step, None)
            done("Booking cancelled.")
        letter = partial(_letter, clinic, history, step)
        download("Recall letter", letter, "recall-letter.pdf", [history.patient_id])


def _letter(clinic: Clinic, history: History, step: Step) -> bytes:
    from liverrisk.workflows.printing import recall_letter

    return recall_letter(
        history, step, policy_of(clinic.registry), simulated=clinic.registry.simulated
    )


def _contact(history: History, follow_up: FollowUp, step: Step) -> None:
    for action in history.actions:
        if action.kind is ActionKind.CONTACT and action.subject in step.subjects:
            st.text(f"{action.date} · {action.actor} · {action.text}")
    with st.form("contact", border=False):
        note = st.text_input("What happened", placeholder="Phoned, no answer")
        if st.form_submit_button("Note the attempt", type="primary"):
            follow_up.note_contact(step, note)
            done("Attempt noted.")


def _close(follow_up: FollowUp, step: Step) -> None:
    with st.form(f"close {step.subjects}", border=False):
        st.caption(
            "For when no follow-up will be recorded here. The patient stays in routine recall, "
            "and a scan with no reading stops counting as done."
        )
        reason = st.text_input("Why it can be closed")
        if st.form_submit_button("Close it", type="primary"):
            follow_up.close(step, reason)
            done("Closed.")


def _done(follow_up: FollowUp, step: Step) -> None:
    with st.form(f"done {step.subjects}", border=False):
        what = st.text_input("What was done, or why it is not needed")
        if st.form_submit_button("Mark it done", type="primary"):
            follow_up.close(step, what)
            done("Done.")


def _override(follow_up: FollowUp, step: Step) -> None:
    if step.overridden and st.button("Go back to the rule"):
        follow_up.lift_override(step)
        done("The rule applies again.")
    with st.form(f"override {step.subjects}", border=False):
        st.caption("It holds until the next result arrives.")
        action = st.text_input("Action instead", step.action if step.due else "Ultrasound and AFP")
        due = day_input("Due on", None, months_after(follow_up.today, 24))
        reason = st.text_input("Why")
        if st.form_submit_button("Override", type="primary"):
            follow_up.override(step, action, due, reason)
            done("Overridden.")


def _afp_level(history: History, follow_up: FollowUp, step: Step) -> None:
    with st.form("afp level", border=False):
        st.caption(
            "After a clear CT or MRI, lower results raise no alert until the date, when a repeat "
            "AFP falls due."
        )
        level = st.number_input("Alert again at (ng/mL)", 0.0, value=None)
        until = day_input("Or on", None, months_after(follow_up.today, 12))
        if st.form_submit_button("Set the level", type="primary"):
            follow_up.set_afp_level(level, until, history)
            done("Level set.")


def _owner(plan: Plan, follow_up: FollowUp, step: Step) -> None:
    with st.form("owner", border=False):
        owner = st.text_input("Who looks after this patient's recall", plan.owner or "")
        if st.form_submit_button("Save the owner", type="primary"):
            follow_up.assign(owner, plan.owner)
            done("Owner saved.")
