"""What a newcomer sees first."""

from collections.abc import Mapping

import streamlit as st

from liverrisk.ui.page import Clinic
from liverrisk.ui.picker import open_patient


def show_first_steps(clinic: Clinic) -> None:
    st.title("This registry is empty", anchor=False)
    st.markdown(
        "1. **Add your patients** on the Upload page: one by hand, or a whole list as CSV or xlsx "
        "with `patient_id`, `name`, `birth_date`, `sex`, `aetiology` and `cirrhosis`.\n"
        "2. **Upload their labs and ultrasound.** Nothing is stored until you have seen the "
        "preview.\n"
        "3. **Open a patient** for their AFP trend, image scores and HCC risk.\n\n"
        "To look around first with simulated patients, run `liverrisk demo`."
    )
    if clinic.may_record and st.button("Go to Upload", type="primary", icon=":material/upload:"):
        st.switch_page("pages/upload.py")


def show_stories(stories: Mapping[str, str]) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        st.markdown("**Open first:**", width="content")
        for patient_id, story in stories.items():
            if st.button(f":primary[{story}]", key=f"story {patient_id}", type="tertiary"):
                open_patient(patient_id)
