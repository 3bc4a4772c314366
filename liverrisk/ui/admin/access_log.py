"""The Administration page's access log: search who viewed, changed, signed or exported what."""

import pandas as pd
import streamlit as st

from liverrisk.records.access import Access, Search
from liverrisk.reports.spreadsheets import Format, as_file
from liverrisk.ui import forms
from liverrisk.ui.common.page import Clinic, download
from liverrisk.ui.common.patient_picker import patient_labels
from liverrisk.ui.common.wording import as_shown, time_column
from liverrisk.workflows.access_log import search_access_log
from liverrisk.workflows.patients import key_of

_MOST_SHOWN, _IDS_SHOWN = 500, 3
_HEADER = ["When (UTC)", "Who", "Did", "What", "Patients"]


def show_access_log(clinic: Clinic) -> None:
    """Draw the access log's filters, the latest events that match, and a download of them all."""
    with forms.on_page("access log") as form, st.container(horizontal=True):
        patient_id = form.select("Patient", patient_labels(clinic), placeholder="Anyone")
        words = form.text("Who or what", placeholder="A user, a page, a setting or a file")
        since = form.day("From", latest=clinic.today, width=170)
        until = form.day("To", latest=clinic.today, width=170)
    if form.problems:  # Without that filter, the list would answer another question.
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        kinds = st.pills(
            "Did", Access, selection_mode="multi", label_visibility="collapsed", width="stretch"
        )
        key = key_of(clinic.registry, patient_id) if patient_id else None
        wanted = Search(words, key, kinds, since, until)
        sought = [patient_id] if patient_id else []
        download("Download", lambda: _as_csv(clinic, wanted), "access-log.csv", sought)
    clinic.log_view("Access log", sought)
    events = search_access_log(clinic.registry, clinic.actor, wanted, _MOST_SHOWN)
    if events.empty:
        st.markdown("Nothing matches.")
        return
    shown = events.assign(
        what=events["what"].map(as_shown),
        patients=events["patients"].map(lambda ids: _brief(ids, patient_id)),
    )
    st.dataframe(
        shown.set_axis(_HEADER, axis=1),
        hide_index=True,
        height=min(35 * len(shown) + 38, 458),
        column_config={_HEADER[0]: time_column()},
    )
    if len(events) == _MOST_SHOWN:
        st.caption(f"These are the latest {_MOST_SHOWN}. The export has them all.")


def _brief(ids: list[str], sought: str | None) -> str:
    """An event's patients for one cell: their IDs if few, or else a count that names `sought`."""
    if len(ids) <= _IDS_SHOWN:
        return ", ".join(ids)
    return f"{sought} and {len(ids) - 1:,} others" if sought in ids else f"{len(ids):,} patients"


def _as_csv(clinic: Clinic, wanted: Search) -> bytes:
    events = search_access_log(clinic.registry, clinic.actor, wanted)
    listed: pd.DataFrame = events.assign(patients=events["patients"].map("; ".join))
    return as_file(
        listed.set_axis(_HEADER, axis=1), Format.CSV, simulated=clinic.registry.simulated
    )
