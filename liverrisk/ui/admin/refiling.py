"""Merge two records of one patient, or move a study to the patient that it belongs to."""

from dataclasses import replace
from itertools import chain

import streamlit as st

from liverrisk.intake.identity.names import names_agree
from liverrisk.records.admin import FiledStudy
from liverrisk.records.history import History
from liverrisk.ui import forms
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import Clinic, counted
from liverrisk.ui.common.patient_picker import patient_labels
from liverrisk.ui.forms import Form
from liverrisk.ui.patient.summary import show_record_card
from liverrisk.workflows.admin import refiling
from liverrisk.workflows.admin.proposed_merges import proposed_merges
from liverrisk.workflows.patients import history_of

_DUPLICATE, _KEPT = "The duplicate", "The record to keep"
_MOST_PROPOSALS = 10


def show_merge(clinic: Clinic) -> None:
    """Draw the forms that merge a duplicate record into the one to keep, and undo a merge."""
    with st.container():
        _show_proposals(clinic)
    duplicate, kept = _choose_two(clinic, _DUPLICATE, _KEPT)
    if duplicate and kept:
        with forms.on_page(f"merge {duplicate.key} {kept.key}") as form:
            _merge(form, clinic, duplicate, kept)
    with st.expander("Undo a merge"), forms.on_page("undo a merge") as form:
        _undo_merge(form, clinic)


def _show_proposals(clinic: Clinic) -> None:
    """List the merges that the hospital's messages tell of, each with a button that chooses it."""
    proposals = proposed_merges(clinic.registry)[:_MOST_PROPOSALS]
    if proposals:
        clinic.log_view("Proposed merges", chain(*proposals))
    for duplicate, kept in proposals:
        with st.container(horizontal=True, vertical_alignment="center"):
            text = plain(f"The hospital has merged {duplicate} into {kept}.")
            st.markdown(f":orange-badge[Proposed] {text}", width="content")
            if st.button("Compare them", key=f"proposed {duplicate} {kept}"):
                forms.set_choice(_DUPLICATE, duplicate)
                forms.set_choice(_KEPT, kept)


def _merge(form: Form, clinic: Clinic, duplicate: History, kept: History) -> None:
    if reasons := refiling.why_not_merged(clinic.registry, duplicate, kept):
        st.warning("\n\n".join(map(plain, reasons)))
        return
    st.text(
        f"Everything moves to {kept.patient_id}, whose name and contact details stand. "
        f"Files that arrive for {duplicate.patient_id} are filed there too."
    )
    if not names_agree(duplicate.patient.name, kept.patient.name):
        st.warning("Their names differ. Be sure that they are one person.")
    reason = form.text("Reason", required=True, width=480)
    ids = (duplicate.patient_id, kept.patient_id)

    def merge() -> None:
        refiling.merge(clinic.registry, clinic.actor, *ids, reason, clinic.today)
        forms.forget_choice(_DUPLICATE)

    form.submit("Merge them", merge, "Merged.")


def _undo_merge(form: Form, clinic: Clinic) -> None:
    made = {each.batch_id: each for each in refiling.undoable_merges(clinic.registry)}
    labels = {
        merge_id: f"{each.duplicate_id} into {each.kept_id} · {each.recorded_at:%Y-%m-%d}"
        for merge_id, each in made.items()
    }
    placeholder = "Choose" if made else "No records are merged"
    merge_id = form.select("Merge", labels, required=True, placeholder=placeholder, width=480)
    if merge_id:
        merge, added = made[merge_id], refiling.added_since_merge(clinic.registry, merge_id)
        st.text(
            f"{merge.duplicate_id} gets back what it had, and "
            f"{counted(added.returning, 'record')} that came under its ID since."
        )
        if added.unknown:
            st.warning(
                plain(
                    f"Staying with {merge.kept_id}: {counted(added.unknown, 'record')} typed "
                    "since, or with no sign of the ID they came under. Check the History."
                )
            )
    reason = form.text("Reason for undoing it", required=True, width=480)
    form.submit(
        "Undo it",
        lambda: refiling.undo_merge(clinic.registry, clinic.actor, merge_id or 0, reason),
        "They are two records again.",
    )


def show_move(clinic: Clinic) -> None:
    """Draw the form that moves a misfiled ultrasound or CT to the patient that it belongs to."""
    wrong, right = _choose_two(clinic, "It is filed under", "It belongs to")
    if wrong and right:
        with forms.on_page(f"move from {wrong.key} to {right.key}") as form:
            _move(form, clinic, wrong, right)


def _move(form: Form, clinic: Clinic, wrong: History, right: History) -> None:
    filed = {
        f"{each.date} {each.study_uid}": each
        for each in refiling.movable_studies(clinic.registry, wrong)
    }
    placeholder = "Choose" if filed else "No images are filed under the first patient"
    titles = {key: _title(each) for key, each in filed.items()}
    key = form.select("Study", titles, required=True, placeholder=placeholder, width=480)
    if key is None:
        return
    study = filed[key]
    if study.study_uid is None:
        chosen = form.several("Images", study.files, study.files, name=f"images {key}")
        study = replace(study, files={sha256: study.files[sha256] for sha256 in chosen})
    going = []
    for report in refiling.reports_of(study, wrong):
        yes = "Yes: remove it, to be read again" if report.reading else "Yes: move it too"
        question = plain(f"Was this reading made from these images? {report.date}: {report.text}")
        goes = form.choice(question, {True: yes, False: "No: it stays"}, name=str(report.fact_id))
        if goes is None:
            form.problem(f"The reading of {report.date}", "say if it was made from these images.")
        elif goes:
            going.append(report)
    st.caption("Diagnoses, board decisions and closures that rested on it stay: review them.")
    reason = form.text("Reason", required=True, width=480)
    ids = (wrong.patient_id, right.patient_id)
    form.submit(
        "Move the study",
        lambda: refiling.move_study(
            clinic.registry, clinic.actor, study, *ids, going, reason, clinic.today
        ),
        "Moved.",
    )


def _choose_two(clinic: Clinic, *titles: str) -> list[History | None]:
    """Draw two patient choosers, and return each one's history, or `None` where it is empty."""
    chosen: list[History | None] = []
    labels = patient_labels(clinic)
    for column, title in zip(st.columns(2), titles, strict=True):
        with column:
            patient_id = forms.select_by_id(
                title, labels, title, placeholder="Search by ID or name"
            )
            history = history_of(clinic.registry, patient_id, clinic.today) if patient_id else None
            if history:
                show_record_card(clinic, history)
        chosen.append(history)
    return chosen


def _title(study: FiledStudy) -> str:
    if study.study_uid:
        files = counted(len(study.files), "file")
        return f"{study.modality} of {study.date}: {files} (…{study.study_uid[-6:]})"
    return f"Ultrasound of {study.date}: {counted(len(study.files), 'image')}"
