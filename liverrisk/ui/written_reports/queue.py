"""The review queue: written reports one at a time, worst first, and clear ones together."""

from functools import partial

import pandas as pd
import streamlit as st

from liverrisk.records.facts.findings import Awaiting
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import Clinic, counted, show_open_tab
from liverrisk.ui.common.patient_picker import open_patient
from liverrisk.ui.common.wording import date_column
from liverrisk.ui.written_reports import deciding
from liverrisk.ui.written_reports.text import AWAITING_LABELS, show_text, title_of
from liverrisk.workflows.written_reports import queue
from liverrisk.workflows.written_reports.queue import ClearGroup

_COLUMNS = {
    "patient_id": "Patient",
    "date": "Date",
    "examination": "Scan",
    "offered_category": "Becomes",
    "sentence": "Because it says",
}
_GROUPS = {
    ClearGroup.PLAIN: (
        "clear report",
        "Each of these ultrasounds says that there is no liver lesion, and nothing in it says "
        "otherwise. Accepting them also records their signs, such as a nodular surface or the "
        "spleen's size.",
    ),
    ClearGroup.LIMITED_VIEW: (
        "limited-view report",
        "**These are clear, but speak of a limited view, and give it no score.** A severely "
        "limited view calls for an earlier scan, so score those one at a time.",
    ),
    ClearGroup.DIAGNOSTIC: (
        "diagnostic scan",
        "**These CT, MRI and contrast ultrasound reports are clear.** A negative one ends the "
        "work-up of an earlier US-3 or raised AFP, so accept only multiphase studies of the liver.",
    ),
}


def show_queue(clinic: Clinic) -> None:
    """Draw the whole queue. Only one may be on a page, since its keys are the page's."""
    deciding.act_on_press(clinic)
    show_open_tab(
        {"One at a time": _show_next, "Clear reports together": _show_clear}, "reports", clinic
    )
    deciding.guard_against_double_presses()


def _show_next(clinic: Clinic) -> None:
    """Draw the worst report that this person has not skipped, with its buttons."""
    counts, sitting = queue.count_waiting(clinic.registry), deciding.current_sitting()
    labels = dict(AWAITING_LABELS)
    if not counts[Awaiting.CANCELLED]:
        del labels[Awaiting.CANCELLED]
    with st.container(horizontal=True, vertical_alignment="center"):
        badges = (f"{label} **{counts[each]:,}**" for each, label in labels.items())
        st.markdown(f"To be read: {' · '.join(badges)}", width="stretch")
        deciding.show_undo(with_key=True)
        only = st.selectbox(
            "Show",
            list(Awaiting),
            None,
            format_func=AWAITING_LABELS.__getitem__,
            placeholder="All, worst first",
            label_visibility="collapsed",
            key="reports shown",
            width=200,
        )
    read = queue.next_report(clinic.registry, only, frozenset(sitting.skipped))
    with st.container():
        deciding.warn_if_replaced(read.report if read else None)
    if read is None:
        if counts[only] if only else counts.total():
            st.info("You have skipped all that are left.")
            st.button("Show the skipped reports", on_click=sitting.skipped.clear)
        else:
            st.success("No report is waiting to be read.")
        return

    report = read.report
    clinic.log_view("Report text", [report.patient_id])
    text, choices = st.columns([3, 2], gap="medium")
    with text:
        who = " · ".join(filter(None, [report.patient_id, report.patient_name]))
        with st.container(horizontal=True, vertical_alignment="center"):
            if st.button(f"**{plain(who)}**", key=f"open {report.fact_id}", type="tertiary"):
                open_patient(report.patient_id)
            st.markdown(plain(title_of(read)))
        show_text(read)
    with choices:
        if clinic.may_record:
            deciding.show_choices(read, deciding.QUEUE, with_keys=True)
        skip = partial(sitting.skipped.add, report.fact_id)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Skip", key=f"skip {report.fact_id}", on_click=skip, shortcut="S")
            if sitting.skipped:
                st.button(
                    "Show the skipped reports", on_click=sitting.skipped.clear, type="tertiary"
                )


def _show_clear(clinic: Clinic) -> None:
    """List each group of clear reports, with a button to accept it."""
    deciding.show_undo(with_key=False)
    if not queue.count_waiting(clinic.registry)[Awaiting.CLEAR]:
        st.success("No clear report is waiting.")
    for group, (noun, guidance) in _GROUPS.items():
        if len(reports := queue.clear_reports(clinic.registry, group)):
            st.markdown(guidance)
            _show_acceptance(clinic, reports, counted(len(reports), noun))


def _show_acceptance(clinic: Clinic, reports: pd.DataFrame, description: str) -> None:
    clinic.log_view("Clear reports", reports["patient_id"].unique())
    shown = reports.assign(date=reports["date"].dt.date)[list(_COLUMNS)].rename(columns=_COLUMNS)
    st.dataframe(
        shown,
        hide_index=True,
        column_config={_COLUMNS["date"]: date_column()},
        height=250 if len(shown) > 6 else "content",
    )
    if clinic.may_record:
        # The callback holds the rows as they were shown, so a press never reaches newer ones.
        accept = partial(
            deciding.note_decision,
            f"acceptance of {description}",
            lambda now: queue.accept_clear(now.registry, now.actor, reports),
        )
        st.button(f"Accept {description}", on_click=accept, type="primary")
