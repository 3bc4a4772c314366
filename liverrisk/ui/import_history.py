"""Past imports, and the answers saved for each source."""

import streamlit as st

from liverrisk.ui.page import Clinic, done, refusals
from liverrisk.workflows import corrections, sources


def show_past_imports(clinic: Clinic) -> None:
    imports = corrections.past_imports(clinic.registry)
    if imports.empty:
        st.markdown("Nothing has been imported yet.")
        return
    names = ["Import", "When (UTC)", "By", "Files", "Records", "Withdrawn because"]
    st.dataframe(imports.fillna("").set_axis(names, axis=1), hide_index=True)
    standing = imports[imports["withdrawn_because"].isna()]
    labels = {
        number: f"{number} · {files}"
        for number, files in zip(standing["batch_id"].tolist(), standing["source"], strict=True)
    }
    with (
        st.form("withdraw", clear_on_submit=True),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        batch_id = st.selectbox("Withdraw a whole import", list(labels), None, labels.__getitem__)
        reason = st.text_input("Reason")
        pressed = st.form_submit_button("Withdraw")
    if pressed and batch_id is not None:
        with refusals():
            corrections.withdraw_import(clinic.registry, clinic.actor, batch_id, reason)
            done(f"Import {batch_id} is withdrawn.")


def show_saved_answers(clinic: Clinic) -> None:
    saved = sources.saved_sources(clinic.registry)
    if not saved:
        st.markdown(
            "None yet. Name a source on the Upload page to save your answers about its files."
        )
    for name, answers in saved.items():
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.text(
                f"{name}\n"
                + "; ".join(f"{key.rstrip(':')} = {answer}" for key, answer in answers.items()),
                width="stretch",
            )
            if st.button("Forget", key=f"forget {name}"):
                sources.save_answers(clinic.registry, clinic.actor, name, {})
                done("Answers forgotten.")
