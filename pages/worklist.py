"""The clinic's patients."""

import streamlit as st

from liverrisk.demo.cases import STORIES
from liverrisk.ui.page import enter
from liverrisk.ui.picker import open_patient
from liverrisk.ui.welcome import show_first_steps, show_stories
from liverrisk.workflows.patients import directory

clinic = enter()
people = directory(clinic.registry)
if people.empty:
    show_first_steps()
    st.stop()

st.title("Patients", anchor=False)
if clinic.registry.simulated:
    show_stories(STORIES)
columns = {"patient_id": "ID", "name": "Name", "birth_date": "Born", "sex": "Sex"}
picked = st.dataframe(
    people[list(columns)],
    column_config=columns,
    hide_index=True,
    on_select="rerun",
    selection_mode="single-cell",
)
for row, _ in picked["selection"]["cells"]:
    open_patient(people["patient_id"].iloc[row])
