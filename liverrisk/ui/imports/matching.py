"""On the Imports page: match to a patient the images that could not be filed automatically."""

import pandas as pd
import streamlit as st

from liverrisk.ui import forms
from liverrisk.ui.common.long_lists import MOST_SHOWN, show_how_many_more
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import Clinic, counted, show_jpeg
from liverrisk.ui.common.patient_picker import patient_labels
from liverrisk.ui.common.wording import as_shown
from liverrisk.ui.forms import Form
from liverrisk.workflows.imports import matching
from liverrisk.workflows.patient import corrections


def show_waiting_studies(clinic: Clinic, studies: list[pd.DataFrame]) -> None:
    """List the unmatched CTs and MRIs, each with a form to file or remove it."""
    if not studies:
        return
    ids = pd.concat(studies)["header_id"].dropna().unique()
    clinic.log_view("Images to match", ids)
    labels = patient_labels(clinic)
    for study in studies[:MOST_SHOWN]:
        words, actions = st.container(border=True).columns([3, 2])
        what = f"{study['modality'].iloc[0]}, {counted(study['slice_count'].sum(), 'slice')},"
        words.text(as_shown(_description(clinic, study, what)))
        with actions, forms.on_page(f"match {study['fact_id'].iloc[0]}") as form:
            _matching(form, clinic, study, labels, is_ultrasound=False)
    show_how_many_more(len(studies))


def show_waiting_images(clinic: Clinic, waiting: pd.DataFrame) -> None:
    """List the unmatched images by person and day, each group with a form to file or remove it.

    Images that name no patient are never grouped: one day's scans may be several people's.
    """
    whose = waiting["header_id"].fillna(waiting["sha256"])
    studies = [
        study
        for _, study in waiting.groupby(
            [whose, "header_name", "header_birth_date", "date"], dropna=False, sort=False
        )
    ]
    clinic.log_view("Images to match", waiting["header_id"].dropna().unique())
    labels = patient_labels(clinic) if studies else {}
    for study in studies[:MOST_SHOWN]:
        picture, words, actions = st.container(border=True).columns([1, 2, 2])
        if jpeg := matching.waiting_preview(clinic.registry, study["sha256"].iloc[0]):
            with picture:
                show_jpeg(jpeg, "An image that is waiting to be matched")
        what = counted(study["sha256"].nunique(), "image")
        words.text(as_shown(_description(clinic, study, what)))
        with actions, forms.on_page(f"match {study['fact_id'].iloc[0]}") as form:
            _matching(form, clinic, study, labels, is_ultrasound=True)
    show_how_many_more(len(studies))


def _description(clinic: Clinic, study: pd.DataFrame, what: str) -> str:
    first = study.iloc[0]
    claim = matching.claim_of(clinic.registry, first["sha256"])
    ids = ", ".join(
        f"{each.value} ({each.issuer})" if each.issuer else each.value for each in claim.identifiers
    )
    return (
        f"{what} of {first['date']:%Y-%m-%d}\n"
        f"ID in the file: {ids or 'none'}\n"
        f"Name in the file: {first['header_name'] if pd.notna(first['header_name']) else 'none'}\n"
        f"Born: {claim.birth_date or 'not given'} · Sex: {claim.sex or 'not given'}\n"
        f"{first['waiting_because']}"
    )


def _matching(
    form: Form, clinic: Clinic, study: pd.DataFrame, labels: dict[str, str], *, is_ultrasound: bool
) -> None:
    """Draw the form that files images under a patient, with a reason if their details differ."""
    registry, fact_ids = clinic.registry, form.seen(study["fact_id"].tolist())
    files = study["sha256"].unique() if is_ultrasound else study["sha256"][:1]  # A study's agree.
    table = "images" if is_ultrasound else "ct_slices"
    match = matching.match_images if is_ultrasound else matching.match_study
    patient_id = form.select("They belong to", labels, required=True)
    differences, reason = [], ""
    if patient_id:
        claims = [matching.claim_of(registry, sha256) for sha256 in files]
        differences = matching.differences(registry, claims, patient_id)
    if differences:
        st.warning("  \n".join(map(plain, differences)))
        reason = form.text(
            "Why they are this patient's all the same", name=f"why {patient_id}", required=True
        )
    form.submit(
        "File them",
        lambda: match(
            registry, clinic.actor, fact_ids, str(patient_id), despite=differences, reason=reason
        ),
        f"Filed under {patient_id}.",
    )
    form.action(
        "Not our patient",
        lambda: corrections.remove(registry, clinic.actor, table, fact_ids, "Not our patient"),
        "Removed from the list.",
    )
