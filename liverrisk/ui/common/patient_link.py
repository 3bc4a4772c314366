"""Which patient a link asks for: "?p=KEY" from here, or "#id=ID" from the health record."""

from collections.abc import Callable

import streamlit as st

from liverrisk.ui.common import address
from liverrisk.ui.common.components import component
from liverrisk.ui.common.page import Clinic
from liverrisk.workflows.patients import linked_by_id, linked_by_key

_KEY = "patient-link"
_reader = component(__file__)


def follow_link(clinic: Clinic, choose: Callable[[str | None], None]) -> None:
    """If a link has just been followed, call `choose` with its patient's ID.

    If it is nobody's, say so and pass `None`, so that the last patient is never taken for them.
    """
    with st.container(key="unseen-link"):
        sent = _reader(key=_KEY, on_id_change=lambda: None).get("id")
    key = address.asked_for("p")
    if sent is None and key is None:
        return
    registry = clinic.registry
    patient_id = (
        linked_by_key(registry, key or "") if sent is None else linked_by_id(registry, sent)
    )
    choose(patient_id)
    if patient_id is None:
        st.toast(
            "That link's patient is not in this registry.",
            icon=":material/link_off:",
            duration="infinite",
        )
