"""The CT page's parts around the viewer: phases, outlines, removal and the model's suggestions."""

import streamlit as st

from liverrisk.ct.assistant import Suggestion
from liverrisk.records.access import Role
from liverrisk.records.facts.tumour import Feature, LesionReading
from liverrisk.records.scans.ct import LARGE_VESSEL_MM, Analysis, Phase, Series
from liverrisk.records.standing import Standing
from liverrisk.ui import forms
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import download, finish_change, showing_refusals
from liverrisk.ui.ct.viewer import note_change
from liverrisk.ui.forms import Form
from liverrisk.workflows.ct.review import OpenStudy
from liverrisk.workflows.models.lirads_assistant import AssistantInUse

_MOST_LISTED = 12
_LARGEST_MASK_MB = 400
_DISCARD = "Discard the outlines that were drawn, rejected or imported"


def show_phases(study: OpenStudy) -> None:
    """Draw the form in which a clinician confirms the contrast phase of each of a CT's series."""
    analysis, confirmed = study.analysis, study.study.confirmed_phases is not None
    if not analysis.series:
        return
    title = (
        "Phases"
        if confirmed
        else ":orange-badge[To confirm] Phases, as identified from the contrast"
    )
    assigned = {key: phase for phase, key in analysis.phases.items()}
    with st.expander(title, expanded=not confirmed), forms.on_page(_key("phases", study)) as form:
        with st.grid(4):
            chosen = {
                each.key: _choose_phase(form, each, assigned.get(each.key))
                for each in analysis.series
            }
        seen = form.seen(study)
        if seen.loses_outlines(chosen) and not form.checkbox(_DISCARD):
            form.problem(_DISCARD, "they belong to another series than these phases are drawn on.")
        form.submit(
            "Confirm the phases",
            lambda: seen.confirm_phases(chosen),
            "Phases confirmed.",
            needs_change=confirmed,
            type="secondary" if confirmed else "primary",
            disabled=not study.actor.has(Role.CLINICIAN),
        )


def _choose_phase(form: Form, series: Series, identified: Phase | None) -> Phase | None:
    with st.container(gap="xsmall"):
        phase = form.select(
            plain(series.description),
            list(Phase),
            identified,
            name=series.key,
            placeholder="not used",
            disabled=series.slice_mm is None,
        )
        thickness = f" of {series.slice_mm:.3g} mm" if series.slice_mm else ""
        facts = [f"{series.slices} slices{thickness}."]
        if series.aorta_hu is not None:
            facts.append(f"Aorta {series.aorta_hu:.0f} HU, liver {series.liver_hu:.0f}.")
        st.caption(plain(" ".join([*facts, *series.notes])))
    return phase


def _key(what: str, study: OpenStudy) -> str:
    """A widget's key that names the patient and the study, so that input never moves to another."""
    return f"{what} {study.study.patient_key} {study.study.study_uid}"


def show_outlines(study: OpenStudy) -> None:
    """List the liver's volume and the lesion outlines, with a clinician's tools to change them.

    An outline can be rejected, the model's restored, and the mask exported or imported as NIfTI.
    """
    analysis = study.analysis
    volume = (
        f"{analysis.liver_ml:,.0f} mL, with its lesions"
        if analysis.liver_ml
        else "no volume, since the scan cuts it off"
    )
    st.markdown(f"**Liver:** {volume}.")
    rows = [
        {
            "Outline": str(each.number),
            "Longest diameter": f"{each.diameter_mm:.0f} mm",
            "Volume": f"{each.volume_ml:,.1f} mL",
            "Segments": ", ".join(map(str, each.segments)) or "not known",
            "To a large vessel": "not known"
            if each.vessel_distance_mm is None
            else f"{each.vessel_distance_mm:.0f} mm",
        }
        for each in analysis.outlines[:_MOST_LISTED]
    ]
    if rows:
        st.table(rows, border="horizontal", hide_index=True)
    standing = Standing.SIMULATED if study.registry.simulated else Standing.MEASURED
    more = len(analysis.outlines) - len(rows)
    st.caption(
        f"{standing.capitalize()}. "
        + (f"{more} smaller outlines are not listed. " if more else "")
        + "The model misses many small lesions and marks some that are not there. In testing, it "
        "gave the right main segment for 17 of 22, and put a vessel up to 17 mm too far away. A "
        f"large vessel is {LARGE_VESSEL_MM} mm or wider, and inside the liver: check the hilum and "
        "the vena cava yourself."
    )
    _show_segments(analysis, standing)
    if not study.actor.has(Role.CLINICIAN):
        return
    if analysis.outlines:
        with forms.on_page(_key("rejected outline", study)) as form:
            _rejection_form(form, study)
    with st.container(horizontal=True, vertical_alignment="bottom"), showing_refusals():
        if study.study.mask and st.button(
            "Restore the model's outlines", key=_key("restore", study)
        ):
            forms.confirm(
                "Restore the model's outlines",
                "Every outline that was drawn, rejected or imported for this CT is undone.",
                "Restore them",
                study.restore_outlines,
                "Restored.",
            )
        download("Export mask", study.export_mask, "mask.nii.gz", [study.study.patient_id])
        with st.popover("Import mask"):
            file = st.file_uploader(
                "NIfTI: 1 liver, 2 tumour, 3 vessel",
                key=_key("mask", study),
                max_upload_size=_LARGEST_MASK_MB,
            )
            if st.button("Use this mask", key=_key("use mask", study), disabled=not file) and file:
                note_change(study, study.import_mask(file.getvalue()))
                finish_change("Mask imported.")


def _show_segments(analysis: Analysis, standing: Standing) -> None:
    """Draw each segment's volume, or say why there are none."""
    if not analysis.segment_volumes:
        st.caption("Segments have no volumes: they need a whole liver, on the patient's right.")
        return
    volumes = analysis.segment_volumes
    total_ml = sum(each.whole_ml for each in volumes.values())
    rows = [
        {"Segment": "Volume"} | {str(n): f"{each.whole_ml:,.0f} mL" for n, each in volumes.items()},
        {"Segment": "Of the liver"}
        | {str(n): f"{each.whole_ml / total_ml:.0%}" for n, each in volumes.items()},
        {"Segment": "Lesions in it"}
        | {str(n): f"{each.tumour_ml:,.0f} mL" for n, each in volumes.items()},
    ]
    st.table(rows, border="horizontal", hide_index=True)
    st.caption(
        f"{standing.capitalize()}. The model divides the liver by flat planes. They can be well "
        "out in a cirrhotic liver or beside a large tumour, and mean nothing after a resection."
    )


def _rejection_form(form: Form, study: OpenStudy) -> None:
    """Draw the form that rejects an outline as not a lesion.

    Outlines are numbered afresh after each change, so the box holds an outline's centre.
    """
    by_place = {each.centre_mm: each for each in study.analysis.outlines}
    centre_mm = form.select(
        "Not a lesion",
        {place: f"Outline {each.number}" for place, each in by_place.items()},
        required=True,
        width=260,
    )

    def reject() -> None:
        assert centre_mm
        note_change(study, study.reject(by_place[centre_mm].number))

    form.submit("Reject the outline", reject, "Outline rejected.", type="secondary")


def show_removal(study: OpenStudy) -> None:
    """Draw the button that removes a CT or MRI, which opens a dialog that asks for a reason."""
    title = f"Remove this {study.study.modality}"
    if st.button(title, key=_key("remove", study)):
        forms.dialog(title, _removal_form, study)


def _removal_form(form: Form, study: OpenStudy) -> None:
    own = study.study
    st.markdown(plain(f"The {own.modality} of {own.date}, for patient {own.patient_id}."))
    reason = form.text("Reason", required=True)

    def remove() -> None:
        study.remove(reason)
        forms.forget_choice(f"study {study.study.patient_id}")

    form.submit(
        "Remove it",
        remove,
        "Removed. Any reading of it stays under the patient's Records.",
    )


def show_suggestions(
    used: AssistantInUse, suggestions: dict[int, Suggestion], read: dict[int, LesionReading]
) -> None:
    """Draw the model's suggestions for the lesions already read, marking where the reader differs.

    Both dictionaries are by outline number.
    """

    def cell(number: int, feature: Feature) -> str:
        suggestion = suggestions[number]
        answer, chance = suggestion.answers[feature], suggestion.probabilities.get(feature)
        text = answer + ("" if chance is None else f" ({chance:.2f})")
        own = read[number].features[feature]
        return text if own is answer else f"{text} :orange-badge[you: {own}]"

    numbers = [number for number in suggestions if number in read]
    if not numbers:
        return
    st.markdown(f"**The model's suggestions** :orange-badge[{used.standing}]")
    rows = [
        {
            "Lesion": str(read[n].number),
            **{each.label: cell(n, each) for each in Feature},
            "By the table": suggestions[n].category,
        }
        for n in numbers
    ]
    st.table(rows, border="horizontal", hide_index=True)
    for number in numbers:
        own = read[number].category
        if own and used.order.raises_to_lr_5(suggestions[number], own):
            st.info(
                f"Lesion {read[number].number}: you have {own}, and the model sees LR-5. It may be "
                "worth a second look."
            )
    st.caption(
        "Brackets are the model's probabilities. Washout or a capsule that it does not see is not "
        "assessable without both venous phases. Suggestions set no category, and stay out of the "
        "minutes."
    )
