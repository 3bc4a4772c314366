"""Around the viewer: confirming phases, the outlines, and suggestions once they may be seen."""

import streamlit as st

from liverrisk.clinical.lirads import BY_TABLE
from liverrisk.ct.assistant import Suggestion
from liverrisk.records.access import Role
from liverrisk.records.ct import Phase
from liverrisk.records.standing import Standing
from liverrisk.records.tumour import Feature, LesionReading, Lirads, Reading
from liverrisk.ui.markdown import plain
from liverrisk.ui.page import as_last_drawn, done, download, refusals
from liverrisk.workflows.ct_studies import OpenStudy, outline_at
from liverrisk.workflows.lirads_assistant import InUse

_MOST_LISTED = 12
_LARGEST_MASK_MB = 400


def show_phases(study: OpenStudy) -> None:
    analysis, confirmed = study.analysis, study.study.confirmed_phases is not None
    if not analysis.series:
        return
    title = (
        "Phases"
        if confirmed
        else ":orange-badge[To confirm] Phases, as identified from the contrast"
    )
    seen = as_last_drawn(f"phases {study.study.study_uid}", study)
    assigned = {key: phase for phase, key in analysis.phases.items()}
    with (
        st.expander(title, expanded=not confirmed),
        st.form("phases", border=False),
    ):
        chosen = {}
        with st.grid(4):
            for series in analysis.series:
                with st.container(gap="xsmall"):
                    phase = assigned.get(series.key)
                    chosen[series.key] = st.selectbox(
                        plain(series.description),
                        [*Phase, None],
                        [*Phase, None].index(phase),
                        lambda each: each or "not used",
                        key=f"phase {study.study.state} {series.key}",
                        disabled=series.slice_mm is None,
                    )
                    facts = [
                        f"{series.slices} slices"
                        + (f" of {series.slice_mm:.3g} mm." if series.slice_mm else ".")
                    ]
                    if series.aorta_hu is not None:
                        facts.append(
                            f"Aorta {series.aorta_hu:.0f} HU, liver {series.liver_hu:.0f}."
                        )
                    st.caption(plain(" ".join([*facts, *series.notes])))
        pressed = st.form_submit_button(
            "Confirm the phases",
            type="secondary" if confirmed else "primary",
            key="confirm phases",
            disabled=not study.actor.has(Role.CLINICIAN),
        )
    if pressed:
        with refusals():
            seen.confirm_phases(chosen)
            done("Phases confirmed.")


def show_outlines(study: OpenStudy) -> None:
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
        }
        for each in analysis.outlines[:_MOST_LISTED]
    ]
    if rows:
        st.table(rows, border="horizontal", hide_index=True)
    standing = Standing.SIMULATED if study.registry.simulated else Standing.MEASURED
    more = len(analysis.outlines) - len(rows)
    st.caption(
        f"{standing.capitalize()}. "
        + f"{more} smaller outlines are not listed. " * bool(more)
        + f"The model outlines on the {analysis.reference} phase alone, and misses lesions that "
        "look like liver there, as small HCCs often do. Having no outline rules nothing out."
    )
    if not study.actor.has(Role.CLINICIAN):
        return
    with st.container(horizontal=True, vertical_alignment="bottom"), refusals():
        if rows and (
            number := st.menu_button(
                "Not a lesion",
                [each.number for each in analysis.outlines[:_MOST_LISTED]],
                format_func="Outline {}".format,
            )
        ):
            study.reject(number)
            done("Outline rejected.")
        if study.study.mask and st.button("Restore the model's outlines"):
            study.restore_outlines()
            done("Restored.")
        download("Export mask", study.export_mask, "mask.nii.gz", [study.study.patient_id])
        with st.popover("Import mask"):
            file = st.file_uploader(
                "NIfTI: 1 liver, 2 tumour, 3 vessel", max_upload_size=_LARGEST_MASK_MB
            )
            if st.button("Use this mask", disabled=not file) and file:
                study.import_mask(file.getvalue())
                done("Mask imported.")


def show_removal(study: OpenStudy) -> None:
    with st.popover("Remove this CT"), st.form("remove ct", border=False), refusals():
        reason = st.text_input("Reason")
        if st.form_submit_button("Remove it"):
            study.remove(reason)
            done("Removed. Any reading of it stays under the patient's Records.")


def read_outlines(study: OpenStudy, reading: Reading | None) -> dict[int, LesionReading]:
    """By outline, what the reader has recorded."""
    found = (
        (outline_at(study.analysis, each.imaged.centre_mm), each)
        for each in (reading.lesions if reading else ())
        if each.imaged
    )
    return {outline.number: lesion for outline, lesion in found if outline}


def revealed(
    study: OpenStudy, used: InUse, read: dict[int, LesionReading]
) -> dict[int, Suggestion]:
    """A suggestion waits for the reader's own answers, unless a validated triage order says not."""
    if study.study.confirmed_phases is None:
        return {}
    every = {
        each.number: used.suggest(study.analysis, each)
        for each in study.analysis.outlines
        if each.signs
    }
    return {
        number: each
        for number, each in every.items()
        if (read[number].appearance in BY_TABLE if number in read else used.order.model_first(each))
    }


def show_suggestions(
    used: InUse, suggestions: dict[int, Suggestion], read: dict[int, LesionReading]
) -> None:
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
        if (
            own
            and own is not Lirads.LR_5
            and used.order.category(suggestions[number], own) is Lirads.LR_5
        ):
            st.info(
                f"Lesion {read[number].number}: you have {own}, and the model sees LR-5. It may be "
                "worth a second look."
            )
    st.caption(
        "Brackets are the model's probabilities. Washout or a capsule that it does not see is not "
        "assessable without both venous phases. Suggestions set no category, and stay out of the "
        "minutes."
    )
