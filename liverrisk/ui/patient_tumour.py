"""A patient's observations across studies, their treatments, and what boards have decided."""

import streamlit as st

from liverrisk.clinical.lirads import readings
from liverrisk.clinical.mrecist import response_to_treatment
from liverrisk.records.history import History
from liverrisk.registry import board
from liverrisk.ui.markdown import plain
from liverrisk.ui.meeting import show_decision
from liverrisk.ui.page import Clinic
from liverrisk.ui.picker import open_ct
from liverrisk.workflows.case_sheet import response_text


def show_lesions(clinic: Clinic, history: History) -> None:
    rows: dict[int, dict[str, str]] = {}
    studies = {f"{report.modality} {report.date}": reading for report, reading in readings(history)}
    for study, reading in studies.items():
        for lesion in reading.lesions:
            row = rows.setdefault(
                lesion.number, {"Lesion": str(lesion.number), **dict.fromkeys(studies, "")}
            )
            size = (
                f"**{lesion.size_mm:g} mm, {lesion.category or 'benign'}**  \n"
                if lesion.size_mm
                else ""
            )
            row[study] = f"{size}:small[:gray[{plain(' → '.join(lesion.path))}]]"
    if rows:
        st.table([rows[number] for number in sorted(rows)], border="horizontal", hide_index=True)
    else:
        st.caption("No CT or MRI findings list a lesion.")
    for treatment in history.treatments:
        st.text(f"{treatment.date} · {treatment.text}")
    if response := response_to_treatment(history):
        st.markdown(f"**mRECIST:** {plain(response_text(response))}")
    if history.ct_dates and st.button("Open the CT"):
        open_ct(history.patient_id)
    meetings = {each.meeting_id: each for each in board.meetings(clinic.registry)}
    for case in reversed(board.cases(clinic.registry, patient_key=history.key)):
        meeting = meetings[case.meeting_id]
        with st.container(border=True, gap="xsmall"):
            st.caption(
                plain(
                    f"{meeting.title}, {meeting.date}; "
                    + (f"signed by {meeting.signed_by}" if meeting.signed_by else "not signed")
                )
            )
            show_decision(case)
