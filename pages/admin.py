"""The clinic's policy, the audit trail, putting records right, and backups."""

import streamlit as st

from liverrisk.records.access import Role
from liverrisk.ui import audit_trail, backups, patient_rights, policy_form, refiling
from liverrisk.ui.page import enter, show_open_tab

_TABS = {
    "Clinic": policy_form.show_policy,
    "Audit trail": audit_trail.show_audit_trail,
    "Merge patients": refiling.show_merge,
    "Move a study": refiling.show_move,
    "Export a patient": patient_rights.show_export,
    "Erase a patient": patient_rights.show_erasure,
    "Backups": backups.show_backups,
}

clinic = enter(Role.ADMINISTRATOR)
st.title("Administration", anchor=False)
show_open_tab(_TABS, "administration", clinic)
