"""Where the first day ends: who has a suspicious scan and no follow-up, and going live."""

from functools import partial

import streamlit as st

from liverrisk.records.facts.findings import Awaiting
from liverrisk.reports.spreadsheets import as_csv
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import Clinic, counted, download, finish_change, showing_refusals
from liverrisk.ui.common.patient_picker import open_patient
from liverrisk.ui.models.risk import show_distance_to_each_model
from liverrisk.workflows.first_day import go_live, work_left
from liverrisk.workflows.policy import policy_of
from liverrisk.workflows.written_reports.overview import (
    UnansweredScan,
    suspicious_without_follow_up,
)

_PER_PAGE = 50


def show_follow_up(clinic: Clinic) -> None:
    """Draw the patients to call first, why the list may be short, and what the clinic does next."""
    found = suspicious_without_follow_up(clinic.registry, clinic.today)
    people, next_steps = st.columns([3, 2], gap="large")
    with people:
        st.subheader(_headline(len(found)), anchor=False)
        _show_gaps(clinic)
        if found:
            _show_people(clinic, found)
    with next_steps:
        st.subheader("Going live", anchor=False)
        _show_go_live(clinic)
        st.subheader("How far from each risk model", anchor=False)
        show_distance_to_each_model(clinic)


def _headline(people: int) -> str:
    if people == 0:
        return "No suspicious scan without follow-up was found"
    who = "This person has" if people == 1 else f"These {people:,} people have"
    return f"{who} a suspicious scan and no follow-up"


def _show_gaps(clinic: Clinic) -> None:
    """Say what has not been read yet, since any of it could hold another suspicious scan."""
    left = work_left(clinic.registry, clinic.today)
    gaps = [
        (left.questions, "open question"),
        (left.refused_records, "refused record"),
        (left.reports[Awaiting.UNSURE], "unsure report"),
    ]
    if listed := ", ".join(counted(number, noun) for number, noun in gaps if number):
        st.warning(f"There may be more. Still to be dealt with: {listed}.")
    if small := left.reports[Awaiting.SMALL_LESION]:
        st.caption(
            f"Lesions under 10 mm are not listed here. The worklist has {counted(small, 'report')} "
            "of one to be read."
        )


def _show_people(clinic: Clinic, found: list[UnansweredScan]) -> None:
    patient_ids = [each.patient_id for each in found]
    download("Export", partial(_as_csv, found, clinic), "suspicious-scans.csv", patient_ids)
    rows = st.container(key="suspicious-scans", gap="xsmall")
    pages = -(-len(found) // _PER_PAGE)
    page = st.pagination(pages, key=f"suspicious scans {pages}") if pages > 1 else 1
    shown = found[(page - 1) * _PER_PAGE : page * _PER_PAGE]
    clinic.log_view("Suspicious scans", [each.patient_id for each in shown])
    for each in shown:
        who, what = rows.columns([2, 3], vertical_alignment="center", gap="xsmall")
        label = plain(" · ".join(filter(None, [each.patient_id, each.name])))
        if who.button(f"**{label}**", key=f"open {each.patient_id}", type="tertiary"):
            open_patient(each.patient_id)
        what.markdown(plain(f"{each.scan.date} · {each.text}"))


def _as_csv(found: list[UnansweredScan], clinic: Clinic) -> bytes:
    header = ["patient_id", "name", "date", "scan"]
    rows = [[each.patient_id, each.name, each.scan.date, each.text] for each in found]
    if clinic.registry.simulated:
        return as_csv([*header, "data"], ([*row, "simulated"] for row in rows))
    return as_csv(header, rows)


def _show_go_live(clinic: Clinic) -> None:
    if day := policy_of(clinic.registry).go_live:
        st.markdown(plain(f"The clinic went live on {day}."))
    else:
        st.markdown(
            "Going live moves old unread scans, lapsed recalls and cancers from over a year ago "
            "to a list of their own. Suspicious and unsure reports stay on the main list."
        )
        if not clinic.may_administer:
            st.caption("An administrator does this.")
        elif st.button("Go live today", type="primary"):
            with showing_refusals():
                go_live(clinic.registry, clinic.actor, clinic.today)
                finish_change("The clinic is live.")
    st.page_link("pages/worklist.py", label="Open the worklist", icon=":material/list:")
