"""The Archive page: fetch years of ultrasound from the PACS, for the risk model to learn from."""

import streamlit as st

from liverrisk.records.access import Role
from liverrisk.ui.common.page import enter
from liverrisk.ui.pacs.archive import show_archive
from liverrisk.workflows.pacs.sessions import has_pacs

clinic = enter(Role.ADMINISTRATOR)
st.title("Archive", anchor=False)
if has_pacs():
    show_archive(clinic)
else:
    st.info("No PACS is set up. Administration, Connections says how to add one.")
