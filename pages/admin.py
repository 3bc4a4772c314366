"""The Administration page: policy, letters, the access log, connections, records and backups."""

import streamlit as st

from liverrisk.records.access import Role
from liverrisk.ui.admin import (
    access_log,
    backups,
    connections,
    letters,
    patient_rights,
    policy_form,
    refiling,
)
from liverrisk.ui.common.page import enter, show_open_tab
from liverrisk.ui.imports import issuers

_TABS = {
    "Clinic": policy_form.show_policy,
    "Letters": letters.show_letters,
    "Access log": access_log.show_access_log,
    "Connections": connections.show_connections,
    "Record numbers": issuers.show_issuers,
    "Merge patients": refiling.show_merge,
    "Move a study": refiling.show_move,
    "Export a patient": patient_rights.show_export,
    "Erase a patient": patient_rights.show_erasure,
    "Backups": backups.show_backups,
}

clinic = enter(Role.ADMINISTRATOR)
st.title("Administration", anchor=False)
show_open_tab(_TABS, "administration", clinic)
