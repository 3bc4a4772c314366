"""What imports have left for a person to decide, and what has been imported."""

import streamlit as st

from liverrisk.records.access import Role
from liverrisk.ui import import_history, queues
from liverrisk.ui.page import enter
from liverrisk.ui.server import served
from liverrisk.workflows import corrections, inbox

clinic = enter(Role.CLINICIAN)
st.title("Imports", anchor=False)
held = corrections.held_labs(clinic.registry)
waiting = corrections.waiting_images(clinic.registry)
troubled = inbox.problems(clinic.registry)

with st.expander(f"Implausible results: {len(held):,}", expanded=len(held) > 0):
    queues.show_held_labs(clinic, held)
with st.expander(f"Images to match: {waiting['sha256'].nunique():,}", expanded=len(waiting) > 0):
    queues.show_waiting_images(clinic, waiting)
with st.expander(f"Inbox files with problems: {len(troubled):,}", expanded=len(troubled) > 0):
    queues.show_inbox(clinic, served().inbox, troubled)
with st.expander("Saved answers"):
    import_history.show_saved_answers(clinic)
st.subheader("Past imports", anchor=False)
import_history.show_past_imports(clinic)
