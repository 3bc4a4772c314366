"""A named person puts a model to use, or takes it out of use."""

from collections.abc import Callable, Mapping

import streamlit as st

from liverrisk.registry.trained_models import StoredModel
from liverrisk.ui.page import done, refusals


def show_activation(
    stored: StoredModel,
    activate: Callable[[str, int | None], None],
    ways_back: Mapping[str, int | None] | None = None,
) -> None:
    """`ways_back` has further buttons for a model in use, each with the model that it goes to."""
    choices: dict[str, int | None] = {"Use this model": stored.model_id}
    if stored.activated_by:
        st.text(f"Activated by {stored.activated_by}.")
        choices = {**(ways_back or {}), "Stop using it": None}
    with (
        st.form(f"activate {stored.model_id}", border=False, enter_to_submit=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        name = st.text_input("Your name", width=260)
        pressed = [model_id for label, model_id in choices.items() if st.form_submit_button(label)]
    if pressed:
        with refusals():
            activate(name, pressed[0])
            done("The model in use has changed.")
