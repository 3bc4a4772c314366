"""An administrator puts a model to use, or takes it out of use."""

from collections.abc import Callable, Mapping

import streamlit as st

from liverrisk.records.access import Actor
from liverrisk.registry.database import Registry
from liverrisk.registry.trained_models import StoredModel
from liverrisk.ui.page import Clinic, done, refusals


def show_activation(
    clinic: Clinic,
    stored: StoredModel,
    activate: Callable[[Registry, Actor, int | None], None],
    ways_back: Mapping[str, int | None] | None = None,
) -> None:
    """`ways_back` has further buttons for a model in use, each with the model that it goes to."""
    choices: dict[str, int | None] = {"Use this model": stored.model_id}
    if stored.activated_by:
        st.text(f"Activated by {stored.activated_by}.")
        choices = {**(ways_back or {}), "Stop using it": None}
    if not clinic.may_administer:
        return
    with st.container(horizontal=True), refusals():
        for label, model_id in choices.items():
            # One more click, since every patient's numbers change.
            with st.popover(label, key=f"{label} {stored.model_id}"):
                st.text(
                    f"This changes what every user sees. It is recorded as {clinic.actor.name}."
                )
                if st.button("Confirm", type="primary", key=f"confirm {label} {stored.model_id}"):
                    activate(clinic.registry, clinic.actor, model_id)
                    done("The model in use has changed.")
