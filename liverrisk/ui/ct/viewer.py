"""The CT viewer: one slice in each phase side by side, with overlays and the earlier study."""

from collections.abc import Mapping

import numpy as np
import streamlit as st
from scipy import ndimage

from liverrisk.ct.assistant import Suggestion
from liverrisk.ct.enhancement import Paint
from liverrisk.ct.rendering import WINDOWS_HU, Colour, slice_jpeg
from liverrisk.records.access import Role
from liverrisk.records.errors import RefusedError
from liverrisk.records.facts.tumour import Answer, Feature
from liverrisk.records.scans.arrays import Floats
from liverrisk.records.scans.ct import VENOUS, Label, Phase
from liverrisk.reports.charts.ct import drawing_surface
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import NO_TOOLBAR, finish_change, show_jpeg
from liverrisk.ui.common.wording import as_shown
from liverrisk.workflows.ct.arrays import liver_figure
from liverrisk.workflows.ct.review import OpenStudy

_YELLOW, _RED, _BLUE, _GREEN, _PINK = (
    (240, 228, 66),
    (255, 110, 40),
    (60, 160, 255),
    (0, 220, 140),
    (240, 110, 200),
)
_LIVER, _LESIONS, _VESSELS, _DOUBT, _FEATURES = (
    "Liver",
    "Lesions",
    "Vessels",
    "Uncertainty",
    "Suggested features",
)
_PAINTS = {
    Feature.APHE: (Paint.APHE, _RED, (Phase.ARTERIAL,)),
    Feature.WASHOUT: (Paint.WASHOUT, _BLUE, VENOUS),
    Feature.CAPSULE: (Paint.CAPSULE, _GREEN, VENOUS),
}
_KEYS = {
    _DOUBT: "Pink: where the model was unsure.",
    _FEATURES: "Orange: arterial hyperenhancement. Blue: washout. Green: capsule. White line: the "
    "liver they are measured against.",
}


@st.fragment
def show_viewer(
    study: OpenStudy, prior: OpenStudy | None, revealed: Mapping[int, Suggestion]
) -> None:
    """Draw the slice viewer, with its window, overlays and tool for outlining a lesion.

    `prior` is an earlier study to compare with. `revealed` has, by outline number, the model's
    suggestions that this reader may see.
    """
    analysis, key = study.analysis, study.study.study_uid
    with st.container(horizontal=True, vertical_alignment="center"):
        window = st.segmented_control(
            "Window", WINDOWS_HU, default="Liver", required=True, label_visibility="collapsed"
        )
        overlays = st.pills(
            "Overlays",
            [_LIVER, _LESIONS, _VESSELS, _DOUBT, *([_FEATURES] if revealed else [])],
            selection_mode="multi",
            default=[_LESIONS],
            label_visibility="collapsed",
        )
        compare = prior is not None and st.toggle(as_shown(f"With {prior.study.date}"))
        drawing = study.actor.has(Role.CLINICIAN) and st.toggle("Outline a lesion")
    at = _choose_slice(study, key)
    phases = [phase for phase in Phase if phase in analysis.phases]
    if drawing:
        _draw_box(study, at, window, phases)
        return
    for column, phase in zip(st.columns(max(len(phases), 3), gap="xsmall"), phases, strict=False):
        with column.container(gap=None):
            aligned = "" if phase is analysis.reference else " (aligned)"
            st.caption(phase.capitalize() + aligned)
            show_jpeg(_picture(study, phase, at, window, overlays, revealed), f"{phase} phase")
            if compare and prior and phase in prior.analysis.phases:
                st.caption(as_shown(f"{prior.study.date}, at the same level of the liver"))
                if (then := _matching_slice(study, at, prior)) is not None:
                    show_jpeg(
                        _picture(prior, phase, then, window, overlays, {}), f"Earlier {phase} phase"
                    )
    if legend := " ".join(_KEYS[each] for each in overlays if each in _KEYS):
        st.caption(legend)


def show_3d(study: OpenStudy) -> None:
    """Draw the liver and its lesions as a 3-D figure."""
    figure = liver_figure(study.registry, study.analysis.arrays["labels"], study.grid)
    st.plotly_chart(
        figure, config=NO_TOOLBAR, key="liver-3d", alt="The liver and its lesions, from the front"
    )


def _choose_slice(study: OpenStudy, key: str) -> int:
    """Draw the slice slider, with shortcuts to the outlines, and return the slice's array index.

    On screen, slices are numbered from the head down, as a scanner does.
    """
    count, outlines = study.grid.size[2], study.analysis.outlines
    key = f"slice {key} {count}"
    st.session_state.setdefault(key, count - (outlines[0].widest_slice if outlines else count // 2))
    with st.container(horizontal=True, vertical_alignment="center"):
        for outline in outlines[:6]:
            if st.button(
                f"Outline {outline.number}", type="tertiary", icon=":material/my_location:"
            ):
                st.session_state[key] = count - outline.widest_slice
        return count - st.slider(
            "Slice",
            1,
            max(count, 2),
            key=key,
            label_visibility="collapsed",
            persist_state="session",
        )


def _matching_slice(study: OpenStudy, at: int, prior: OpenStudy) -> int | None:
    """The slice of `prior` as far from the liver's centre as slice `at`; `None` if it has none."""
    above_centre_mm = (
        study.grid.origin_mm[2] + at * study.grid.spacing_mm[2] - study.analysis.liver_centre_mm
    )
    then = round(
        (prior.analysis.liver_centre_mm + above_centre_mm - prior.grid.origin_mm[2])
        / prior.grid.spacing_mm[2]
    )
    return then if 0 <= then < prior.grid.size[2] else None


def _picture(
    study: OpenStudy,
    phase: Phase,
    at: int,
    window: str,
    overlays: list[str],
    revealed: Mapping[int, Suggestion],
) -> bytes:
    """Render slice `at` of one phase as a JPEG, with the chosen overlays."""
    labels, numbers = study.array("labels")[at], study.array("outlines")[at]
    lines: dict[Colour, Floats] = {}
    washes: dict[Colour, Floats] = {}
    if _LIVER in overlays:
        lines[_YELLOW] = labels > 0
    if _LESIONS in overlays:
        lines[_RED] = labels == Label.TUMOUR
    if _VESSELS in overlays:
        washes[_BLUE] = labels == Label.VESSEL
    if _DOUBT in overlays:
        washes[_PINK] = study.array("uncertainty")[at] / 160
    if _FEATURES in overlays and revealed:
        paint = study.array("paint")[at]
        lines[255, 255, 255] = paint & Paint.PARENCHYMA > 0
        for feature, (mark, colour, seen_in) in _PAINTS.items():
            found = [
                n
                for n, each in revealed.items()
                if each.answers[feature] in (Answer.PRESENT, Answer.UNCERTAIN)
            ]
            if phase in seen_in:
                near = ndimage.binary_dilation(np.isin(numbers, found), iterations=4)
                washes[colour] = washes.get(colour, False) | (near & (paint & mark > 0))
    return slice_jpeg(
        study.array(phase)[at], window, lines, washes, numbers if _LESIONS in overlays else None
    )


def _draw_box(study: OpenStudy, at: int, window: str, phases: list[Phase]) -> None:
    """Let a clinician drag a box round a lesion on slice `at`, and outline what is in it."""
    picture, beside = st.columns([3, 2])
    phase = beside.segmented_control(
        "Phase", phases, default=study.analysis.reference, required=True
    )
    beside.markdown("Go to the lesion's widest slice, and drag a box around it.")
    jpeg, (columns, rows, _) = _picture(study, phase, at, window, [_LESIONS], {}), study.grid.size
    with picture.container(key="drawing"):
        drawn = st.plotly_chart(
            drawing_surface(jpeg, rows, columns),
            config=NO_TOOLBAR,
            on_select="rerun",
            selection_mode="box",
            key=f"box {study.study.state} {at}",
        )
    boxes = drawn["selection"]["box"]
    if beside.button("Outline it", type="primary", disabled=not boxes):
        try:
            study.outline_box(at, tuple(boxes[-1]["y"]), tuple(boxes[-1]["x"]))
        except RefusedError as error:
            beside.error(plain(error))
        else:
            finish_change("Outlined.")
