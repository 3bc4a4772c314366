"""A patient's ultrasound images by view group, with their outlines and scores."""

from datetime import date

import streamlit as st

from liverrisk.records.scans.organs import Unplaced
from liverrisk.ui.common.page import Clinic
from liverrisk.ui.common.wording import as_shown
from liverrisk.ui.patient.contact_sheet import Tile, picture_urls, show_contact_sheet
from liverrisk.ui.patient.image_words import (
    candidates_text,
    scores_text,
    section_of,
    viewpoint_text,
)
from liverrisk.ui.patient.sorter import sorter_dialog
from liverrisk.ui.patient.viewing import viewer_dialog
from liverrisk.workflows.patient.review import Review
from liverrisk.workflows.patient.visit_images import VisitImage, images_of, visit_before

_AT_ONCE = 60
_SORTED_AT_ONCE = 200


def show_visits(clinic: Clinic, review: Review) -> date | None:
    """Show a chosen visit's images beside those of the visit before.

    Returns the chosen day, or `None` if the patient has no images.
    """
    days = list(reversed(review.history.image_dates))
    if not days:
        st.caption("No images yet.")
        return None
    bar = st.container(horizontal=True, vertical_alignment="bottom")
    day = bar.selectbox(
        "Visit", days, format_func=as_shown, key=f"visit {review.history.key} {days[0]}", width=200
    )
    earlier = visit_before(review, day)
    this, before = (images_of(review, each) for each in (day, earlier))
    first = 0
    if (most := max(len(this), len(before))) > _AT_ONCE:
        first = bar.selectbox(
            f"Images ({len(this)} in this visit)",
            range(0, most, _AT_ONCE),
            format_func=lambda start: f"{start + 1} to {start + _AT_ONCE}",
            key=f"images from {review.history.key} {day}",
            width=200,
        )
    sortable = this if len(this) <= _SORTED_AT_ONCE else this[first : first + _SORTED_AT_ONCE]
    if (
        clinic.may_record
        and sortable
        and bar.button("Sort the images", icon=":material/grid_view:")
    ):
        sorter_dialog(clinic, review, day, sortable)
    for column, when, visit in zip(
        st.columns(2, divider=True), (day, earlier), (this, before), strict=True
    ):
        with column:
            title = "This visit" if when == day else "The visit before"
            st.markdown(as_shown(f"**{title}: {when}**") if when else "No earlier images.")
            images = visit[first : first + _AT_ONCE]
            tiles = list(map(_tile, images, picture_urls(clinic, images)))
            pressed = show_contact_sheet(tiles, f"sheet {review.history.key} {title} {when}")
            for image in images:
                if when and image.fact_id == pressed:
                    viewer_dialog(clinic, review.history.patient_id, when, image.id)
    return day


def _tile(image: VisitImage, picture_url: str | None) -> Tile:
    return Tile(
        fact_id=image.fact_id,
        picture_url=picture_url,
        section=section_of(image.placing),
        is_set_aside=image.placing is Unplaced.EXCLUDED,
        viewpoint=viewpoint_text(image),
        is_suggested=image.is_view_suggested,
        scores=scores_text(image),
        candidates=candidates_text(image),
    )
