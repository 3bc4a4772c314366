"""Merge two records of one patient, or move a study to the patient that it belongs to."""

from dataclasses import replace

import streamlit as st

from liverrisk.records.errors import RefusedError
from liverrisk.records.history import History
from liverrisk.registry.refiling import FiledStudy, merges, studies
from liverrisk.ui.markdown import plain
from liverrisk.ui.page import Clinic, counted, done, refusals
from liverrisk.ui.patient_summary import show_record_card
from liverrisk.ui.picker import pick_patient
from liverrisk.workflows import refiling
from liverrisk.workflows.corrections import stated
from liverrisk.workflows.patients import history_of


def show_merge(clinic: Clinic) -> None:
    duplicate, kept = _choose_two(clinic, "The duplicate", "The record to keep")
    if duplicate and kept:
        if reasons := refiling.why_not_merged(clinic.registry, duplicate, kept):
            st.warning("\n\n".join(map(plain, reasons)))
        else:
            with st.form(f"merge {duplicate.key} {kept.key}", border=False), refusals():
                st.text(
                    f"Everything moves to {kept.patient_id}, whose name and contact details stand. "
                    f"Files that arrive for {duplicate.patient_id} are filed there too."
                )
                if reason := _reason("Merge them"):
                    ids = (duplicate.patient_id, kept.patient_id)
                    refiling.merge(clinic.registry, clinic.actor, *ids, reason, clinic.today)
                    done("Merged.")
    made = {
        each.batch_id: f"{each.duplicate_id} into {each.kept_id}, on {each.recorded_at:%Y-%m-%d}; "
        f"{counted(each.added_since, 'record')} added since"
        for each in merges(clinic.registry)
    }
    if made:
        with st.expander("Undo a merge"), st.form(f"undo {list(made)}", border=False), refusals():
            merge_id = st.selectbox("Merge", made, format_func=made.__getitem__)
            st.warning(
                "Records added since stay with the kept patient, even if they came under the other "
                "ID. Check their History, and withdraw and repeat any such import."
            )
            if reason := _reason("Undo it"):
                refiling.undo_merge(clinic.registry, clinic.actor, merge_id, reason)
                done("They are two records again.")


def show_move(clinic: Clinic) -> None:
    wrong, right = _choose_two(clinic, "It is filed under", "It belongs to")
    if not (wrong and right):
        return
    if not (filed := {_title(each): each for each in studies(clinic.registry, wrong.key)}):
        st.markdown("No images are filed under the first patient.")
        return
    if not (title := st.selectbox("Study", filed, None, key=f"moved {wrong.key}", width=480)):
        return
    study = filed[title]
    reports = refiling.reports_of(study, wrong)
    with st.form(f"move {wrong.key} {title}", border=False), refusals():
        if study.study_uid is None:
            names = {
                sha256: f"{number}. {name}"
                for number, (sha256, name) in enumerate(study.files.items(), start=1)
            }
            chosen = st.multiselect("Images", names, list(names), names.__getitem__)
            study = replace(study, files={sha256: study.files[sha256] for sha256 in chosen})
        answers = [
            st.radio(
                plain(f"Was this reading made from these images? {report.date}: {report.text}"),
                [True, False],
                None,
                {
                    True: "Yes: remove it, so that the CT is read again for the right patient"
                    if report.reading
                    else "Yes: move it too",
                    False: "No: it stays",
                }.__getitem__,
                key=f"moves too {report.fact_id}",
            )
            for report in reports
        ]
        st.caption("Diagnoses, board decisions and closures that rested on it stay: review them.")
        if reason := _reason("Move the study"):
            if None in answers:
                raise RefusedError("Say whether the reading was made from these images.")
            going = [report for report, goes in zip(reports, answers, strict=True) if goes]
            ids = (wrong.patient_id, right.patient_id)
            refiling.move_study(
                clinic.registry, clinic.actor, study, *ids, going, reason, clinic.today
            )
            done("Moved.")


def _choose_two(clinic: Clinic, *labels: str) -> list[History | None]:
    chosen: list[History | None] = []
    for column, label in zip(st.columns(2), labels, strict=True):
        with column:
            patient_id = pick_patient(clinic, label, label)
            history = history_of(clinic.registry, patient_id, clinic.today) if patient_id else None
            if history:
                show_record_card(clinic, history)
        chosen.append(history)
    return chosen


def _reason(button: str) -> str | None:
    """Once the button is pressed."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        reason = st.text_input("Reason", width=480)
        return stated(reason) if st.form_submit_button(button, type="primary") else None


def _title(study: FiledStudy) -> str:
    if study.study_uid:
        return f"CT of {study.date}: {counted(len(study.files), 'slice')} (…{study.study_uid[-6:]})"
    return f"Ultrasound of {study.date}: {counted(len(study.files), 'image')}"
