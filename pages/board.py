"""The tumour board: prepare it, present it, and sign its minutes."""

import streamlit as st

from liverrisk.clinical.steps import months_after
from liverrisk.registry.board import meetings
from liverrisk.ui import meeting
from liverrisk.ui.page import counted, day_input, done, enter, refusals
from liverrisk.workflows.board import Board, create_meeting, proposals

_VIEWS = {
    "Agenda": meeting.show_agenda,
    "Present": meeting.show_presentation,
    "Minutes": meeting.show_minutes,
}

clinic = enter()
known = {each.meeting_id: each for each in meetings(clinic.registry)}
with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Tumour board", anchor=False, width="stretch")
    if known:
        newest = max(known)
        view = st.segmented_control(
            "View",
            _VIEWS,
            default="Agenda",
            required=True,
            label_visibility="collapsed",
            key=f"board view {newest}",
            persist_state="session",
        )
        unsigned = [each.meeting_id for each in known.values() if not each.signed_by]
        key = f"meeting {newest} {len(known)}"
        st.session_state.setdefault(key, max(unsigned, default=newest))
        chosen = st.selectbox(
            "Meeting",
            known,
            format_func=lambda each: f"{known[each].date} · {known[each].title}",
            label_visibility="collapsed",
            key=key,
            persist_state="session",
            width=290,
        )
    with (
        st.popover("New meeting", key=f"new meeting {len(known)}", disabled=not clinic.may_record),
        st.form("new meeting", border=False),
        refusals(),
    ):
        day = day_input("Date of the meeting", clinic.today, months_after(clinic.today, 12))
        title = st.text_input("Its title", "Liver tumour board")
        if st.form_submit_button("Create it", type="primary"):
            create_meeting(clinic.registry, clinic.actor, day, title)
            done("Meeting created.")
if known:
    _VIEWS[view](clinic, Board(clinic.registry, clinic.actor, known[chosen], clinic.today))
else:
    waiting = counted(len(proposals(clinic.registry, clinic.today)), "patient")
    st.markdown(f"There is no meeting yet. Waiting for one: {waiting}.")
