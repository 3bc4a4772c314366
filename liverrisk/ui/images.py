"""Images with their outlines: a visit beside the one before it, and the choice of viewpoint."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from liverrisk.records.errors import RefusedError
from liverrisk.records.imaging import LESIONS_JSON, SHAPE_JSON, Lesion
from liverrisk.records.views import Viewpoint, ViewSource
from liverrisk.ui.markdown import plain
from liverrisk.ui.page import Clinic, as_last_drawn, done, refusals, show_jpeg
from liverrisk.ultrasound.contours import with_lesions
from liverrisk.workflows import corrections
from liverrisk.workflows.review import Review, preview_image
from liverrisk.workflows.scoring import steatosis_evidence

_EXCLUDE, _UNSET = "Exclude from scores", "Viewpoint not set"
_CHOICES = {_UNSET: None, **{viewpoint.label: viewpoint for viewpoint in Viewpoint}, _EXCLUDE: None}
_AT_ONCE = 60


def choose_view(
    key: str, viewpoint: Viewpoint | None, excluded: bool
) -> tuple[Viewpoint | None, bool]:
    current = _EXCLUDE if excluded else viewpoint.label if viewpoint else _UNSET
    labels = list(_CHOICES)
    label = st.selectbox(
        "Viewpoint", labels, labels.index(current), key=key, label_visibility="collapsed"
    )
    return (viewpoint, True) if label == _EXCLUDE else (_CHOICES[label], False)


def score_caption(
    reason: str | None, steatosis: float | None, fibrosis: float | None, lesions: Sequence[Lesion]
) -> str:
    """As Markdown."""
    if steatosis is None:
        return plain(f"Cannot assess. {reason}" if reason else "Waiting to be scored.")
    signs = "not measurable" if fibrosis is None else f"{fibrosis:.2f}"
    sizes = [f"{each.diameter_mm:.0f} mm" if each.diameter_mm else "no scale" for each in lesions]
    candidates = f"  \n:blue-badge[Lesion candidate: {', '.join(sizes)}]" if lesions else ""
    return f"Steatosis {steatosis:.2f} · fibrosis signs {signs}{candidates}"


def show_visits(clinic: Clinic, review: Review) -> None:
    days = list(reversed(review.history.image_dates))
    if not days:
        st.caption("No images yet.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        day = st.selectbox("Visit", days, key=f"visit {review.history.key} {days[0]}", width=200)
        editing = clinic.may_record and st.toggle(
            "Change viewpoints", key=f"editing {review.history.key} {day}"
        )
    earlier = next((each for each in days if each < day), None)
    this, before = (_images_of(review, each) for each in (day, earlier))
    if (most := max(len(this), len(before))) > _AT_ONCE:
        first = st.selectbox(
            f"Images ({len(this)} in this visit)",
            range(0, len(this) if editing else most, _AT_ONCE),
            format_func=lambda start: f"{start + 1} to {start + _AT_ONCE}",
            width=200,
        )
        this, before = (images[first : first + _AT_ONCE] for images in (this, before))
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
                        if image.steatosis is not None and st.button(
                            "Look closer", key=f"closer {image.fact_id}", type="tertiary"
                        ):
                            _closer_dialog(clinic, image)


def _images_of(review: Review, day: Any) -> list[Any]:
    rows = review.images[review.images["date"] == pd.Timestamp(day)]
    rows = rows.astype(object).where(rows.notna(), None)
    order = [*map(str, Viewpoint), None]
    return sorted(rows.itertuples(), key=lambda image: order.index(image.viewpoint))


def _lesions(image: Any) -> tuple[Lesion, ...]:
    return (
        LESIONS_JSON.validate_json(image.lesions)
        if image.lesions and not image.lesions_rejected
        else ()
    )


def _tile(clinic: Clinic, image: Any) -> None:
    label = Viewpoint(image.viewpoint).label if image.viewpoint else _UNSET
    if image.preview:
        show_jpeg(
            with_lesions(preview_image(clinic.registry, image.preview), _lesions(image)),
            f"Ultrasound: {label}",
        )
    scores = (
        "Excluded."
        if image.excluded
        else score_caption(image.reason, image.steatosis, image.fibrosis, _lesions(image))
    )
    st.caption(
        f"**{label}**{' (suggested)' * (image.view_source == ViewSource.SUGGESTED)}  \n{scores}"
    )


@st.dialog("One image", width="large")
def _closer_dialog(clinic: Clinic, image: Any) -> None:
    outlined, evidence = st.columns(2)
    with outlined:
        _tile(clinic, image)
        st.caption("Yellow: the liver. Blue: a lesion candidate, which never sets a category.")
    with evidence, st.spinner("Working out which pixels drove the score"):
        if jpeg := steatosis_evidence(clinic.registry, image.sha256, image.pane):
            show_jpeg(jpeg, "What drove the steatosis score")
            st.caption(
                "What drove the shipped steatosis score: orange reads as fatty, blue as lean."
            )

    surface = {True: "rough", False: "smooth", None: "not clear"}[image.rough]
    edge = (
        f"{image.edge_angle_deg:.0f}° (the wider, the blunter)"
        if image.edge_angle_deg
        else "not in view"
    )
    coarseness = f"{image.coarseness:.1f}%" if image.coarseness else "not measurable"
    st.markdown(
        f"Surface: **{surface}** · free edge: **{edge}** · coarseness: **{coarseness}**. "
        "Measured, not validated."
    )
    if image.viewpoint == Viewpoint.LEFT_LONGITUDINAL:
        measures = vars(SHAPE_JSON.validate_json(image.shape))
        unit = measures.pop("unit")
        with (
            st.expander(f"Shape of the left lobe (lengths in {unit}, angles in degrees)"),
            st.grid(4),
        ):
            for name, value in measures.items():
                st.text(
                    f"{name.replace('_', ' ').capitalize()}: {value:,.{2 if value < 10 else 0}f}"
                )

    if not clinic.may_record:
        return
    with st.container(horizontal=True), refusals():
        if not image.excluded and st.button(
            "Reject the liver outline", help="The image stops counting in the scores."
        ):
            corrections.reject_outline(clinic.registry, clinic.actor, image.fact_id)
            done("The image is excluded.")
        rejecting = bool(_lesions(image))
        if (rejecting or image.lesions_rejected) and st.button(
            "No lesion in this image" if rejecting else "Restore the lesion candidates"
        ):
            corrections.judge_candidates(
                clinic.registry, clinic.actor, image.fact_id, rejected=rejecting
            )
            done(f"The candidates are {'rejected' if rejecting else 'restored'}.")


def _edit_views(clinic: Clinic, images: list[Any]) -> None:
    changed = {}
    fact_ids = [image.fact_id for image in images]
    seen = as_last_drawn("views", fact_ids)
    with st.form("views", border=False):
        with st.grid(6, min_column_width=190):
            for image in images:
                with st.container(gap="xsmall"):
                    before = (
                        Viewpoint(image.viewpoint) if image.viewpoint else None,
                        image.excluded,
                    )
                    _tile(clinic, image)
                    after = choose_view(f"view {image.fact_id}", *before)
                    # Saving a suggestion unchanged confirms it.
                    if after != before or image.view_source == ViewSource.SUGGESTED:
                        changed[image.fact_id] = after
        if st.form_submit_button("Confirm these viewpoints", type="primary"):
            with refusals():
                if seen != fact_ids:
                    raise RefusedError("Someone has just changed these. Look again, then retry.")
                corrections.set_views(clinic.registry, clinic.actor, changed)
                done("Viewpoints saved.")
