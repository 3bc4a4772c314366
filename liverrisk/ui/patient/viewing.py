"""The dialog in which a visit's images are viewed, and their lesion candidates reviewed."""

from datetime import date

import streamlit as st

from liverrisk.clinical.surveillance import candidates
from liverrisk.records.scans.ultrasound import ImageId
from liverrisk.ui import forms
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import Clinic, showing_refusals
from liverrisk.ui.common.wording import as_shown
from liverrisk.ui.forms import Form
from liverrisk.ui.patient.image_details import show_details
from liverrisk.ui.patient.image_words import candidates_text, scores_text, viewpoint_text
from liverrisk.ui.patient.measuring import Measuring, marks_of, write_reading
from liverrisk.ui.server.frames_route import address_of
from liverrisk.ui.viewer.component import Picture, Request, Wish, show_viewer
from liverrisk.workflows.patient import corrections
from liverrisk.workflows.patient.review import Review, review
from liverrisk.workflows.patient.visit_images import (
    VisitImage,
    images_of,
    liver_outlines,
    same_view,
    visit_before,
)


def show_unreviewed(clinic: Clinic, patient: Review) -> None:
    """If the latest scan has lesion candidates to review, count them, and offer the viewer."""
    if not (scan := candidates.scan_with_candidates(patient.history)):
        return
    with st.container(horizontal=True, vertical_alignment="center", key="candidates"):
        st.markdown(f":blue-badge[Model] {candidates.candidates_text(scan)}", width="content")
        if st.button("Review the candidates", icon=":material/search:"):
            first = next((e.id for e in images_of(patient, scan.date) if e.is_unreviewed), None)
            viewer_dialog(clinic, patient.history.patient_id, scan.date, first)


def viewer_dialog(clinic: Clinic, patient_id: str, day: date, first: ImageId | None) -> None:
    """Open the viewer on a patient's images of that day, beginning at `first`."""
    clinic.log_view("Ultrasound images", [patient_id])
    forms.dialog(f"Ultrasound of {day}", _view, clinic, patient_id, day, first)


def _view(form: Form, clinic: Clinic, patient_id: str, day: date, first: ImageId | None) -> None:
    patient, work = (
        review(clinic.registry, patient_id, clinic.today),
        form.remember("work", Measuring()),
    )
    st.markdown(f"**{plain(patient_id)}** {plain(patient.history.patient.name or '')}")
    images = {_key(each.id): each for each in images_of(patient, day)}
    if not images:
        st.warning("These images are no longer in this patient's record.")
        return
    state = show_viewer(
        *_pictures(clinic, patient, day, work),
        start=first and _key(first),
        may_record=clinic.may_record,
        key=f"viewer {form.opening}",
    )
    with st.container(), showing_refusals():
        new = [each for each in state.requests if each.id not in work.answered]
        for request in new:
            work.answered.add(request.id)
            if request.picture in images:
                _grant(request, images[request.picture].id, clinic, patient_id, work)
        if new:
            form.redraw()
    with st.container():
        if work.details_of and (image := images.get(_key(work.details_of))):
            number = list(images.values()).index(image) + 1
            st.markdown(f"**Image {number}: {viewpoint_text(image)}**")
            show_details(form.part("Details"), clinic, image)
    reading = form.part("Reading")
    reading.count_as_work("lesions", bool(work.lesions))
    if work.has_begun_reading:
        if state.has_loose_calliper:
            reading.problem("The last measurement", "add it to the reading, or clear it.")
        write_reading(reading, clinic, patient, day, work)


def _grant(
    request: Request, image: ImageId, clinic: Clinic, patient_id: str, work: Measuring
) -> None:
    """Do what a button in the viewer asked for."""
    if request.wish is Wish.DETAILS:
        work.details_of = None if work.details_of == image else image
    elif request.wish is Wish.ADD_LESION:
        if request.calliper:
            work.add_lesion(image, request.calliper)
    else:
        rejected = request.wish is Wish.REJECT_CANDIDATES
        corrections.judge_candidates(
            clinic.registry, clinic.actor, patient_id, image, rejected=rejected
        )


def _pictures(
    clinic: Clinic, patient: Review, day: date, work: Measuring
) -> tuple[list[Picture], list[Picture]]:
    """The viewer's pictures of this visit, and of the visit before."""
    earlier_day = visit_before(patient, day)
    earlier = images_of(patient, earlier_day)
    outlines = liver_outlines(clinic.registry, patient, list(filter(None, (day, earlier_day))))

    def picture(image: VisitImage, when: date | None, others: list[VisitImage]) -> Picture:
        suggested = " (suggested)" if image.is_view_suggested else ""
        return Picture(
            key=_key(image.id),
            address=address_of(patient.history.key, image.id.sha256),
            pane=image.id.pane,
            title=as_shown(f"{when} · {viewpoint_text(image)}{suggested}"),
            caption=" · ".join(filter(None, (scores_text(image), candidates_text(image)))),
            outline_px=outlines.get(image.id, []),
            marks=marks_of(image),
            is_unreviewed=image.is_unreviewed and not work.confirms(image),
            has_rejected_marks=image.lesions_rejected and bool(image.marked),
            has_details=image.steatosis is not None,
            lesions=work.lesions_in(image),
            earlier=[_key(each.id) for each in same_view(image, others)],
        )

    return (
        [picture(each, day, earlier) for each in images_of(patient, day)],
        [picture(each, earlier_day, []) for each in earlier],
    )


def _key(image: ImageId) -> str:
    return f"{image.sha256}/{image.pane}"
