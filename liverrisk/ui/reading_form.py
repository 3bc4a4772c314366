"""A CT or MRI, observation by observation, with each category worked out as it is typed."""

from collections.abc import Mapping
from datetime import date

import streamlit as st

from liverrisk.clinical import lirads
from liverrisk.ct.assistant import Suggestion
from liverrisk.records.ct import Outline
from liverrisk.records.history import History
from liverrisk.records.tumour import (
    FAVOUR_BENIGNITY,
    FAVOUR_MALIGNANCY,
    Answer,
    Appearance,
    Feature,
    LesionReading,
    Reading,
)
from liverrisk.ui.fields import SEGMENTS, choice, select
from liverrisk.ui.markdown import plain
from liverrisk.workflows import readings

Links = dict[int, Outline]
"""By lesion number."""


def reading_form(
    history: History,
    day: date,
    earlier: Reading | None,
    key: str,
    outlines: Mapping[int, Outline] | None = None,
    linked: Links | None = None,
    first: Mapping[int, Suggestion] | None = None,
) -> tuple[Reading, Links]:
    """`earlier` is the reading being corrected. `first` has, by outline, answers to start from."""
    followed, before = readings.followed(history, day), lirads.readings(history.until(day))
    starts = {each.number: _carried(each) for each in followed} | {
        each.number: each for each in (earlier.lesions if earlier else ())
    }
    key = f"{key} {list(starts)}"
    added: list[int] = st.session_state.setdefault(f"added {key}", [])
    lesions, links = [], Links()
    for slot in (*starts, *added):
        start = starts.get(slot) or LesionReading(slot, Appearance.MAJOR_FEATURES, None, {})
        was = next((each for each in followed if each.number == slot), None)
        with st.container(border=True, key=f"lesion-{slot}"):
            lesion, outline = _lesion(
                start, was, f"{key} {slot}", outlines or {}, (linked or {}).get(slot), first or {}
            )
            if lesion:
                lesions.append(lesion)
                links |= {lesion.number: outline} if outline else {}
                _show_category(lesion, history, day, st.session_state.get(f"vascular {key}", False))
    if st.button(
        "Add an observation",
        icon=":material/add:",
        key=f"add {key}",
        disabled=len(lesions) >= readings.MOST_LESIONS,
    ):
        added.append(max([readings.next_number(history), *(each + 1 for each in added)]))
        st.rerun(scope="fragment")
    with st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
        spread = choice(
            "Spread outside the liver",
            [True, False],
            earlier and earlier.spread,
            key=f"spread {key}",
        )
        last = earlier or (before[-1][1] if before else Reading())
        vascular = st.checkbox(
            "Vascular cirrhosis or congenital hepatic fibrosis",
            last.vascular_cirrhosis,
            key=f"vascular {key}",
        )
        progressed = bool(history.treatments) and st.checkbox(
            "Unequivocal progression of non-target lesions",
            bool(earlier and earlier.non_target_progression),
            key=f"progressed {key}",
        )
    if not lesions:
        st.caption("With no observation, this is saved as a negative study.")
    return Reading(tuple(lesions), spread, progressed, vascular), links


def _carried(old: LesionReading) -> LesionReading:
    """Its number and segment. Nothing that has to be seen afresh is filled in."""
    lasting = old.appearance in (Appearance.TREATED, Appearance.PROVEN_HCC)
    return LesionReading(
        old.number, old.appearance if lasting else Appearance.MAJOR_FEATURES, None, {}, old.segment
    )


def _lesion(
    start: LesionReading,
    was: LesionReading | None,
    key: str,
    outlines: Mapping[int, Outline],
    outline: Outline | None,
    first: Mapping[int, Suggestion],
) -> tuple[LesionReading | None, Outline | None]:
    number, size_mm, answers = start.number, start.size_mm, start.features
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if was:
            st.markdown(
                f"**Observation {number}**  \n:gray[was {was.size_mm:g} mm, "
                f"{was.category or 'benign'}]",
                width=170,
            )
        else:
            number = st.number_input("Observation", 1, 999, number, key=f"number {key}", width=110)
        if outlines:
            chosen = select(
                "Outline",
                list(outlines),
                outline and outline.number,
                key=f"outline {key} {[each.centre_mm for each in outlines.values()]}",
                placeholder="None",
                width=150,
            )
            if chosen and not (outline and chosen == outline.number):
                answers = answers or (first[chosen].answers if chosen in first else {})
            outline = outlines.get(chosen)
        kinds = [each for each in Appearance if was or each is not Appearance.GONE]
        appearance = st.selectbox(
            "Read it as",
            kinds,
            kinds.index(start.appearance) if start.appearance in kinds else 0,
            key=f"kind {key}",
            width=290,
        )
        if appearance is Appearance.GONE:
            return LesionReading(number, appearance, None, {}, start.segment), None
        size_mm = st.number_input(
            "Size (mm)",
            1.0,
            float(readings.LARGEST_MM),
            size_mm and float(size_mm),
            1.0,
            "%.1f",
            key=f"size {key}",
            placeholder=f"Outline: {outline.diameter_mm:.0f}" if outline else None,
            help="Outer edge to outer edge, with any capsule. An outline often leaves that out.",
            width=140,
        )
        segment = select(
            "Segment",
            SEGMENTS,
            start.segment,
            key=f"segment {key}",
            placeholder="Not given",
            width=140,
        )
        if not was and st.checkbox("Leave out", key=f"out {key}"):
            return None, None

    features, ancillary = {}, list[str]()
    if appearance in lirads.BY_TABLE:
        with st.container(horizontal=True):
            for feature in Feature:
                default = answers.get(feature)
                if answer := choice(
                    feature.label, list(Answer), default, key=f"{feature} {key} {default}"
                ):
                    features[feature] = answer
    with st.container(horizontal=True):
        viable_mm = None
        if appearance not in (
            Appearance.DEFINITELY_BENIGN,
            Appearance.PROBABLY_BENIGN,
            Appearance.DEGRADED,
        ):
            label = (
                "Still enhancing (mm)"
                if appearance is Appearance.TREATED
                else "Enhancing part (mm)"
            )
            viable_mm = st.number_input(
                label,
                0.0,
                float(readings.LARGEST_MM),
                start.viable_mm,
                1.0,
                "%.1f",
                key=f"viable {key}",
                width=200,
                help="Its longest arterially enhancing diameter, for mRECIST. With APHE, it is the "
                "whole unless you give another.",
            )
        if appearance in (
            Appearance.MAJOR_FEATURES,
            Appearance.DEFINITELY_BENIGN,
            Appearance.PROBABLY_BENIGN,
        ):
            ancillary = st.multiselect(
                "Ancillary features",
                FAVOUR_MALIGNANCY + FAVOUR_BENIGNITY,
                start.ancillary,
                key=f"ancillary {key}",
                placeholder="Optional",
            )
    return LesionReading(
        number, appearance, size_mm, features, segment, tuple(ancillary), viable_mm, start.imaged
    ), outline


def _show_category(lesion: LesionReading, history: History, day: date, vascular: bool) -> None:
    if problem := readings.what_it_lacks(lesion):
        st.caption(problem.capitalize())
        return
    (own,) = lirads.categorised(
        Reading((lesion,), vascular_cirrhosis=vascular), day, history
    ).lesions
    st.markdown(
        f"**{own.category or 'No category'}** &nbsp; :small[:gray[{plain(' → '.join(own.path))}]]"
    )
