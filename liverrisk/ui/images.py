"""Images with their outlines: a visit beside the one before it, and the choice of viewpoint."""

from typing import Any

import pandas as pd
import streamlit as st

from liverrisk.records.views import Viewpoint
from liverrisk.ui.page import Clinic, done, plain, refusals, show_jpeg
from liverrisk.workflows.corrections import set_views
from liverrisk.workflows.review import Review, preview_image

_EXCLUDE, _UNSET = "Exclude from scores", "Viewpoint not set"
_CHOICES = {_UNSET: None, **{viewpoint.label: viewpoint for viewpoint in Viewpoint}, _EXCLUDE: None}
_MOST_SHOWN = 60


def choose_view(
    key: str, viewpoint: Viewpoint | None, excluded: bool
) -> tuple[Viewpoint | None, bool]:
    current = _EXCLUDE if excluded else viewpoint.label if viewpoint else _UNSET
    labels = list(_CHOICES)
    label = st.selectbox(
        "Viewpoint", labels, labels.index(current), key=key, label_visibility="collapsed"
    )
    return (viewpoint, True) if label == _EXCLUDE else (_CHOICES[label], False)


def score_caption(reason: str | None, steatosis: float | None, fibrosis: float | None) -> str:
    if steatosis is None:
        return f"Cannot assess. {reason}" if reason else "Waiting to be scored."
    signs = "not measurable" if fibrosis is None else f"{fibrosis:.2f}"
    return f"Steatosis {steatosis:.2f} · fibrosis signs {signs}"


def show_visits(clinic: Clinic, review: Review) -> None:
    days = list(reversed(review.history.image_dates))
    if not days:
        st.caption("No images yet.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        day = st.selectbox("Visit", days, key=f"visit {review.history.key} {days[0]}", width=200)
        editing = st.toggle("Change viewpoints", key=f"editing {review.history.key} {day}")
    earlier = next((each for each in days if each < day), None)
    this, before = (_images_of(review, each) for each in (day, earlier))
    if editing:
        _edit_views(clinic, this)
        return
    for column, when, images in zip(
        st.columns(2, divider=True), (day, earlier), (this, before), strict=True
    ):
        with column:
            title = "This visit" if when == day else "The visit before"
            st.markdown(f"**{title}: {when}**" if when else "No earlier images.")
            with st.grid(3, min_column_width=150, gap="xsmall"):
                for image in images:
                    with st.container(gap=None):
                        _tile(clinic, image)


def _images_of(review: Review, day: Any) -> list[Any]:
    rows = review.images[review.images["date"] == pd.Timestamp(day)]
    rows = rows.astype(object).where(rows.notna(), None)
    order = [*map(str, Viewpoint), None]
    return sorted(rows.itertuples(), key=lambda image: order.index(image.viewpoint))[:_MOST_SHOWN]


def _tile(clinic: Clinic, image: Any) -> None:
    label = Viewpoint(image.viewpoint).label if image.viewpoint else _UNSET
    if image.preview:
        show_jpeg(preview_image(clinic.registry, image.preview), f"Ultrasound: {label}")
    scores = (
        "Excluded."
        if image.excluded
        else score_caption(image.reason, image.steatosis, image.fibrosis)
    )
    st.caption(f"**{label}**  \n{plain(scores)}")


def _edit_views(clinic: Clinic, images: list[Any]) -> None:
    changed = {}
    with st.form(f"views {images[0].fact_id}", border=False):
        with st.grid(6, min_column_width=190):
            for image in images:
                with st.container(gap="xsmall"):
                    before = (
                        Viewpoint(image.viewpoint) if image.viewpoint else None,
                        image.excluded,
                    )
                    _tile(clinic, image)
                    if (after := choose_view(f"view {image.fact_id}", *before)) != before:
                        changed[image.fact_id] = after
        if st.form_submit_button("Save viewpoints", type="primary"):
            with refusals():
                set_views(clinic.registry, clinic.actor, changed)
                done("Viewpoints saved.")
