"""Save a previewed upload, and say what happened."""

from dataclasses import dataclass

import streamlit as st

from liverrisk.intake.questions import Answers
from liverrisk.ui.page import Clinic, counted, download, progress_bar, refusals
from liverrisk.ui.picker import open_ct, open_patient
from liverrisk.ui.upload_draft import Draft, new_draft
from liverrisk.ui.upload_preview import contents
from liverrisk.workflows.preview import Preview
from liverrisk.workflows.refusals import refused_rows_csv
from liverrisk.workflows.saving import Summary, save
from liverrisk.workflows.sources import save_answers

_KEY = "upload receipt"


@dataclass(frozen=True)
class _Receipt:
    summary: Summary
    patient_ids: list[str]
    refused_csv: bytes
    next_draft: str
    has_ct: bool


def show_save(
    clinic: Clinic, draft: Draft, preview: Preview, source: str | None, saved: Answers
) -> None:
    given = {key: answer for answers in draft.answers.values() for key, answer in answers.items()}
    agreed = all(
        given[key] == answer
        for answers in draft.answers.values()
        for key, answer in answers.items()
    )
    patient_ids = list(contents(preview))
    with st.bottom.container(horizontal=True, vertical_alignment="center"):
        pressed = st.button(
            "Save",
            type="primary",
            icon=":material/save:",
            key=f"save {draft.token}",
            disabled=not (patient_ids or preview.images),
        )
        if st.button("Clear", key=f"clear {draft.token}"):
            new_draft(draft.patient_id)
            st.rerun()
        remember = bool(given and agreed) and st.checkbox(
            "Remember my answers for this source",
            key=f"remember {draft.token}",
            disabled=not source,
            help="Name the source above first.",
        )
    if pressed:
        with refusals(), progress_bar() as progress:
            summary = save(clinic.registry, preview, clinic.actor, clinic.today, progress)
            if remember and source:
                save_answers(clinic.registry, clinic.actor, source, {**saved, **given})
            refused = refused_rows_csv(preview) if summary.refused else b""
            st.session_state[_KEY] = _Receipt(
                summary, patient_ids, refused, new_draft(draft.patient_id).token, bool(preview.cts)
            )
            st.rerun()


def show_receipt(draft: Draft) -> None:
    """For as long as nothing new has been started."""
    receipt: _Receipt | None = st.session_state.get(_KEY)
    if receipt is None or receipt.next_draft != draft.token:
        return
    summary = receipt.summary
    others = {
        "already there": summary.duplicates,
        "skipped": summary.skipped,
        "held for a person to check": summary.held,
        "refused": len(summary.refused),
    }
    text = (
        f"Saved {counted(summary.stored, 'record')}"
        + "".join(f"; {n:,} {what}" for what, n in others.items() if n)
        + "."
    )
    (st.warning if summary.held or summary.refused else st.success)(text)
    with st.container(horizontal=True):
        if len(receipt.patient_ids) == 1 and st.button("Open the patient", type="primary"):
            open_patient(receipt.patient_ids[0])
        if len(receipt.patient_ids) == 1 and receipt.has_ct and st.button("Open the CT"):
            open_ct(receipt.patient_ids[0])
        if summary.held:
            st.page_link("pages/imports.py", label="Check what is held")
        if receipt.refused_csv:
            download("Refused rows", lambda: receipt.refused_csv, "refused.csv")
