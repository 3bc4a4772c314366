"""The CT viewer: one slice in each phase side by side, with overlays and the earlier study."""

from collections.abc import Mapping

import streamlit as st

from liverrisk.ct.assistant import Suggestion
from liverrisk.ct.enhancement import Paint
from liverrisk.ct.rendering import WINDOWS_HU
from liverrisk.records.access import Role
from liverrisk.records.errors import RefusedError, StorageError
from liverrisk.records.facts.findings import Modality
from liverrisk.records.facts.tumour import Answer, Feature
from liverrisk.records.scans.ct import MASKS_SHOWN, VENOUS, Phase
from liverrisk.ui.common.address import stand_in
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import NO_TOOLBAR, finish_change, showing_refusals
from liverrisk.ui.common.wording import as_shown
from liverrisk.ui.server.frames_route import volume_address
from liverrisk.ui.viewer.slice_component import PaintedFeature, Stack, show_slices
from liverrisk.workflows.ct.arrays import liver_figure
from liverrisk.workflows.ct.review import OpenStudy, OutlineChange

_MOST_SHORTCUTS = 6
_PAINTS = {
    Feature.APHE: (Paint.APHE, (Phase.ARTERIAL,)),
    Feature.WASHOUT: (Paint.WASHOUT, VENOUS),
    Feature.CAPSULE: (Paint.CAPSULE, VENOUS),
}


def viewer_key(study: OpenStudy) -> str:
    """The viewer's key for a study, so that what is marked in one never reaches another."""
    return f"slices-{study.study.patient_key}-{stand_in(study.study.study_uid)}"


@st.fragment
def show_viewer(
    study: OpenStudy, prior: OpenStudy | None, revealed: Mapping[int, Suggestion]
) -> None:
    """Draw the slice viewer, and outline a lesion in any box that a clinician draws in it.

    `prior` is an earlier study to compare with. `revealed` has, by outline number, the model's
    suggestions that this reader may see.
    """
    phases = [phase for phase in Phase if phase in study.analysis.phases]
    marked = show_slices(
        Modality.CT,
        [_stack(study, phase, revealed) for phase in phases],
        key=viewer_key(study),
        may_record=study.actor.has(Role.CLINICIAN),
        presets=WINDOWS_HU,
        outlines={
            f"Outline {each.number}": each.widest_slice
            for each in study.analysis.outlines[:_MOST_SHORTCUTS]
        },
        earlier=_earlier_stacks(prior, phases) if prior else (),
        earlier_label=as_shown(f"With {prior.study.date}") if prior else "",
    )
    if marked and marked.ends_mm:
        # The grid counts from the middle of its first pixel, and the viewer from that one's corner.
        (left, top), (right, bottom) = (
            (across / study.grid.spacing_mm[0] - 0.5, down / study.grid.spacing_mm[1] - 0.5)
            for across, down in marked.ends_mm
        )
        try:
            note_change(study, study.outline_box(marked.index, (top, bottom), (left, right)))
        except (RefusedError, StorageError) as error:
            st.session_state[f"refused {viewer_key(study)}"] = str(error)
            st.rerun()  # The whole page, since this fragment may hold an outdated study.
        finish_change("Outlined.")
    if refusal := st.session_state.pop(f"refused {viewer_key(study)}", None):
        st.error(plain(refusal))


def note_change(study: OpenStudy, change: OutlineChange) -> None:
    """Remember this person's change to the outlines, for `show_last_change`."""
    st.session_state[f"changed {viewer_key(study)}"] = change


def show_last_change(study: OpenStudy) -> None:
    """Say what this person last did to the outlines, with a button to undo it, while it stands."""
    change: OutlineChange | None = st.session_state.get(f"changed {viewer_key(study)}")
    stands = change and change.mask_before != change.mask_after == study.study.mask
    wanted = f"undo wanted {viewer_key(study)}"

    def ask_to_undo() -> None:
        # A callback runs even if this drawing is cut short, or no longer has the button.
        st.session_state[wanted] = change

    with st.container(horizontal=True, vertical_alignment="center"), showing_refusals():
        if to_undo := st.session_state.pop(wanted, None):
            study.undo(to_undo)
            finish_change("Undone.")
        if change and stands:
            st.markdown(f"{change.account} Check it in the viewer.", width="content")
            key = f"undo {change.mask_after}"
            st.button("Undo", key=key, icon=":material/undo:", on_click=ask_to_undo)


def show_3d(study: OpenStudy) -> None:
    """Draw the liver and its lesions as a 3-D figure."""
    figure = liver_figure(study.registry, study.analysis.arrays["labels"], study.grid)
    st.plotly_chart(
        figure, config=NO_TOOLBAR, key="liver-3d", alt="The liver and its lesions, from the front"
    )


def _earlier_stacks(prior: OpenStudy, phases: list[Phase]) -> list[Stack | None]:
    """The earlier study's counterpart of each phase. If it shares none, its reference is first."""
    wanted = phases if set(phases) & set(prior.analysis.phases) else [prior.analysis.reference]
    day = as_shown(f"{prior.study.date}, ")
    return [
        _stack(prior, each, {}, day) if each in prior.analysis.phases else None for each in wanted
    ]


def _stack(
    study: OpenStudy, phase: Phase, revealed: Mapping[int, Suggestion], day: str = ""
) -> Stack:
    """One phase for the viewer. Its levels count from the liver's centre, which links studies.

    The mask of suggested features is left out until there is a suggestion that may be seen.
    """
    analysis, grid, key = study.analysis, study.grid, study.study.patient_key
    (columns, rows, count), (across_mm, down_mm, step_mm) = grid.size, grid.spacing_mm
    lowest_mm = grid.origin_mm[2] - analysis.liver_centre_mm
    is_aligned = phase is not analysis.reference
    return Stack(
        title=f"{day}{phase} phase{' (aligned)' if is_aligned else ''}".capitalize(),
        address=volume_address(key, phase, analysis.arrays[phase]),
        columns=columns,
        rows=rows,
        pixel_mm=(across_mm, down_mm),
        sides=("R", "A"),
        plane="axial",
        levels_mm=[lowest_mm + index * step_mm for index in range(count)],
        reach_mm=0.51 * step_mm,
        start=analysis.outlines[0].widest_slice if analysis.outlines else count // 2,
        window=WINDOWS_HU["Liver"],
        is_aligned=is_aligned,
        masks={
            name: volume_address(key, name, analysis.arrays[name])
            for name in MASKS_SHOWN
            if name in analysis.arrays and (revealed or name != "paint")
        },
        features=[
            PaintedFeature(feature.name.lower(), int(bit), _seen_in(revealed, feature))
            for feature, (bit, shown_in) in _PAINTS.items()
            if phase in shown_in
        ],
        parenchyma_bit=int(Paint.PARENCHYMA),
    )


def _seen_in(revealed: Mapping[int, Suggestion], feature: Feature) -> list[int]:
    """The numbers of the outlines in which the model sees a feature, or is unsure of it."""
    return [
        number
        for number, each in revealed.items()
        if each.answers[feature] in (Answer.PRESENT, Answer.UNCERTAIN)
    ]
