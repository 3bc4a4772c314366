"""Confirm or reject the HCCs and transplants that problem lists propose: in bulk, or one by one."""

from functools import partial

import pandas as pd
import streamlit as st

from liverrisk.records.history import History
from liverrisk.ui import forms
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import Clinic, counted
from liverrisk.ui.common.wording import as_shown
from liverrisk.ui.forms import Form
from liverrisk.workflows.diagnoses import proposals
from liverrisk.workflows.diagnoses.proposals import Proposal

_UNDATED = "With no date, the patient leaves recall but stays out of the risk model and cohorts."
_ROWS_WITHOUT_SCROLLING = 8


def show_proposals(clinic: Clinic) -> None:
    """List every proposed outcome, with buttons to confirm them together and to undo that."""
    waiting = proposals.waiting_proposals(clinic.registry, clinic.today)
    if not waiting:
        st.markdown("No HCC or transplant is waiting to be confirmed.")
    if waiting and clinic.may_record:
        with forms.on_page("proposed outcomes") as form:
            _decide_together(form, clinic, form.seen(waiting))
    elif waiting:
        _show_table(clinic, waiting)
    if clinic.may_record:
        _show_decisions(clinic)


def decide_each(form: Form, clinic: Clinic, history: History) -> None:
    """Draw a tab to confirm, and one to reject, each of a patient's proposed outcomes."""
    for proposal in proposals.proposals_of(history):
        event = proposal.coded.event
        titles = [f"Confirm {event}", f"Reject {event}"]
        for tab, title, draw in zip(st.tabs(titles), titles, (_confirm, _reject), strict=True):
            with tab:
                draw(form.part(title), clinic, proposal)


def _decide_together(form: Form, clinic: Clinic, waiting: list[Proposal]) -> None:
    undated = sum(each.best_date is None for each in waiting)
    st.caption(
        "Problem lists name these. Confirming one ends the patient's surveillance."
        + (f" Undated: {undated:,}. {_UNDATED}" if undated else "")
    )
    _show_table(clinic, waiting)
    by_key = {f"{each.patient_key} {each.coded.event}": each for each in waiting}
    aside = form.several(
        "Set aside",
        {key: f"{each.patient_id} · {each.coded.event}" for key, each in by_key.items()},
        placeholder="Any that are wrong, or that you are not sure of",
    )
    reason = form.text("Why they are wrong, if you reject them") if aside else ""
    # Each label holds its count, so a press is not carried out on a list that has grown.
    if rest := [each for key, each in by_key.items() if key not in aside]:
        form.submit(
            f"Confirm {counted(len(rest), 'outcome')}",
            partial(proposals.confirm, clinic.registry, clinic.actor, rest, clinic.today),
            lambda number: f"{counted(number, 'outcome')} confirmed.",
        )
    if wrong := [by_key[key] for key in aside]:
        form.submit(
            f"Reject the {len(wrong):,} set aside",
            partial(proposals.reject, clinic.registry, clinic.actor, wrong, reason, clinic.today),
            lambda number: f"{counted(number, 'proposal')} rejected.",
            type="secondary",
        )


def _show_table(clinic: Clinic, waiting: list[Proposal]) -> None:
    clinic.log_view("Proposed outcomes", dict.fromkeys(each.patient_id for each in waiting))
    table = pd.DataFrame(
        {
            "Patient": each.patient_id,
            "Name": each.name,
            "Outcome": str(each.coded.event),
            "Listed as": each.coded.wording,
            "Date": as_shown(_date_text(each)),
        }
        for each in waiting
    )
    is_long = len(table) > _ROWS_WITHOUT_SCROLLING
    st.dataframe(table, hide_index=True, placeholder="", height=320 if is_long else "auto")


def _show_decisions(clinic: Clinic) -> None:
    for decision in proposals.recent_decisions(clinic.registry):
        verb = "confirmed" if decision.is_confirmation else "rejected"
        what = f"{counted(decision.proposals, 'outcome')} {verb} by {decision.actor}"
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(plain(f"{what}, {decision.recorded_at:%Y-%m-%d %H:%M} UTC"), width="content")
            forms.confirm_button(
                "Undo",
                f"Undo this: {what}? They will be proposed again, except any that someone has "
                "since corrected.",
                partial(proposals.undo, clinic.registry, clinic.actor, decision),
                "Undone.",
                key=f"undo decision {decision.batch_id}",
                type="tertiary",
            )


def _confirm(form: Form, clinic: Clinic, proposal: Proposal) -> None:
    st.caption(plain(f"Listed as “{proposal.coded.wording}”. Date: {_date_text(proposal)}."))
    day = form.day(
        f"Date of the {proposal.coded.event}, if known",
        proposal.best_date,
        latest=clinic.today,
        help=_UNDATED,
        width=300,
    )
    save = partial(proposals.confirm_on, clinic.registry, clinic.actor, proposal, day, clinic.today)
    form.submit("Confirm", save, "Confirmed. Surveillance has ended.")


def _reject(form: Form, clinic: Clinic, proposal: Proposal) -> None:
    st.caption("Recall and any work-up start again, and the same entry is not proposed again.")
    reason = form.text("Why it is wrong", required=True, placeholder="Coded to order a scan")
    save = partial(
        proposals.reject, clinic.registry, clinic.actor, [proposal], reason, clinic.today
    )
    form.submit("Reject", save, "Rejected.")


def _date_text(proposal: Proposal) -> str:
    if proposal.listed_date:
        return f"{proposal.listed_date}, as listed"
    if proposal.first_study:
        return f"{proposal.first_study}, the first study that shows it"
    if proposal.coded.date:
        return f"not known ({proposal.coded.date} is outside the patient's life)"
    return "not known"
