"""The Tumour board page: prepare a meeting's agenda, present its cases, and sign its minutes."""

import streamlit as st

from liverrisk.ui import forms
from liverrisk.ui.board import meeting
from liverrisk.ui.common.address import asked_for, show_in_address
from liverrisk.ui.common.page import counted, enter
from liverrisk.workflows.board.meetings import Board
from liverrisk.workflows.board.past_cases import meetings_by_id
from liverrisk.workflows.board.suggestions import agenda_suggestions

_VIEWS = {
    "Agenda": meeting.show_agenda,
    "Present": meeting.show_presentation,
    "Minutes": meeting.show_minutes,
}

clinic = enter()
known = meetings_by_id(clinic.registry)
if linked := asked_for("meeting"):
    if found := {str(key): key for key in known}.get(linked):
        forms.set_choice(meeting.CHOSEN_MEETING, found)
    else:
        st.warning("That link's meeting has been cancelled, or is not in this registry.")
with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Tumour board", anchor=False, width="stretch")
    chosen = None
    if known:
        unsigned = [each.meeting_id for each in known.values() if not each.signed_by]
        view_place = st.container(width="content")
        chosen = forms.select_by_id(
            "Meeting",
            {key: f"{each.date} · {each.title}" for key, each in known.items()},
            meeting.CHOSEN_MEETING,
            max(unsigned or known),
            label_visibility="collapsed",
            width=290,
        )
        view = view_place.segmented_control(
            "View",
            _VIEWS,
            default="Agenda",
            required=True,
            label_visibility="collapsed",
            key=f"board view {chosen}",
            persist_state="session",
        )
    if st.button("New meeting", disabled=not clinic.may_record):
        forms.dialog("New meeting", meeting.new_meeting, clinic)
show_in_address(meeting=chosen)
if chosen:
    _VIEWS[view](clinic, Board(clinic.registry, clinic.actor, known[chosen], clinic.today))
elif not known:
    waiting = counted(len(agenda_suggestions(clinic.registry, clinic.today)), "patient")
    st.markdown(f"There is no meeting yet. Waiting for one: {waiting}.")
