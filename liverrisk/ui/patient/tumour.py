"""The patient page's Lesions tab: lesions across studies, treatments and boards' decisions."""

import streamlit as st

from liverrisk.clinical.surveillance.scans import unlisted_study
from liverrisk.clinical.tumour.lirads import readings
from liverrisk.clinical.tumour.mrecist import response_to_treatment
from liverrisk.records.facts.tumour import Reading
from liverrisk.records.history import History
from liverrisk.ui.board.meeting import show_decision
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import Clinic
from liverrisk.ui.common.patient_picker import open_ct
from liverrisk.ui.common.wording import as_shown
from liverrisk.workflows.board.case_sheet import response_text
from liverrisk.workflows.board.past_cases import cases_of_patient
from liverrisk.workflows.patient.lirads_reading import unmentioned_observations


def show_lesions(clinic: Clinic, history: History) -> None:
    """Draw each lesion's size and category by study, then treatments and board decisions."""
    rows: dict[int, dict[str, str]] = {}
    studies = {
        as_shown(f"{report.modality} {report.date}"): reading
        for report, reading in readings(history)
    }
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
    for report, reading in readings(history):
        if signs := _beyond_the_lesions(reading):
            st.markdown(as_shown(f"{report.modality} of {report.date}: **{signs}**."))
        for number in unmentioned_observations(history, report.date, reading)[:1]:
            st.warning(
                f"The {report.modality} of {plain(report.date)} does not say what has become of "
                f"observation {number}. Correct it under Records. If it is listed under another "
                "number, no growth has been measured."
            )
    if unlisted := unlisted_study(history):
        st.info(
            as_shown(
                f"The newest study's lesions are not listed: {unlisted.text}, on {unlisted.date}."
            )
        )
    for treatment in history.treatments:
        st.text(as_shown(f"{treatment.date} · {treatment.text}"))
    if response := response_to_treatment(history):
        st.markdown(f"**mRECIST:** {plain(response_text(response))}")
    if history.viewable and st.button(f"Open the {history.viewable}"):
        open_ct(history.patient_id)
    for meeting, case in cases_of_patient(clinic.registry, history.key):
        with st.container(border=True, gap="xsmall"):
            st.caption(
                plain(
                    f"{meeting.title}, {meeting.date}; "
                    + (f"signed by {meeting.signed_by}" if meeting.signed_by else "not signed")
                )
            )
            show_decision(case)


def _beyond_the_lesions(reading: Reading) -> str:
    """In words, any spread or non-target progression that a reading reports; "" if it has none."""
    signs = {
        "spread outside the liver": reading.spread,
        "progression of non-target lesions": reading.non_target_progression,
    }
    return ", and ".join(sign for sign, present in signs.items() if present)
