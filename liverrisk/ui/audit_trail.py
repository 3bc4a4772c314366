"""Search who viewed, changed, signed or exported what."""

import pandas as pd
import streamlit as st

from liverrisk.records.access import Access
from liverrisk.registry.access_log import Search
from liverrisk.reports.spreadsheets import Format, as_file
from liverrisk.ui.page import Clinic, day_input, download
from liverrisk.ui.picker import pick_patient
from liverrisk.workflows.access import audit_trail
from liverrisk.workflows.patients import key_of

_MOST_SHOWN, _IDS_SHOWN = 500, 3
_HEADER = ["When (UTC)", "Who", "Did", "What", "Patients"]


def show_audit_trail(clinic: Clinic) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        patient_id = pick_patient(clinic, "Patient", "audited patient", "Anyone")
        words = st.text_input("Who or what", placeholder="A user, a page or a file")
        since = day_input("From", None, clinic.today, width=170)
        until = day_input("To", None, clinic.today, width=170)
    with st.container(horizontal=True, vertical_alignment="center"):
        kinds = st.pills(
            "Did", Access, selection_mode="multi", label_visibility="collapsed", width="stretch"
        )
        key = key_of(clinic.registry, patient_id) if patient_id else None
        wanted = Search(words, key, kinds, since, until)
        sought = [patient_id] if patient_id else []
        download("Download", lambda: _as_csv(clinic, wanted), "audit-trail.csv", sought)
    clinic.views("Audit trail", sought)
    events = audit_trail(clinic.registry, clinic.actor, wanted, _MOST_SHOWN)
    if events.empty:
        st.markdown("Nothing matches.")
        return
    shown = events.assign(patients=events["patients"].map(lambda ids: _brief(ids, patient_id)))
    st.dataframe(
        shown.set_axis(_HEADER, axis=1),
        hide_index=True,
        height=min(35 * len(shown) + 38, 458),
        column_config={_HEADER[0]: st.column_config.DatetimeColumn(format="YYYY-MM-DD HH:mm:ss")},
    )
    if len(events) == _MOST_SHOWN:
        st.caption(f"These are the latest {_MOST_SHOWN}. The export has them all.")


def _brief(ids: list[str], sought: str | None) -> str:
    if len(ids) <= _IDS_SHOWN:
        return ", ".join(ids)
    return f"{sought} and {len(ids) - 1:,} others" if sought in ids else f"{len(ids):,} patients"


def _as_csv(clinic: Clinic, wanted: Search) -> bytes:
    events = audit_trail(clinic.registry, clinic.actor, wanted)
    listed: pd.DataFrame = events.assign(patients=events["patients"].map("; ".join))
    return as_file(
        listed.set_axis(_HEADER, axis=1), Format.CSV, simulated=clinic.registry.simulated
    )
