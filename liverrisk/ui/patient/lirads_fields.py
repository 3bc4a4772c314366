"""The fields for reading a CT or MRI, with each LI-RADS category worked out as it is typed.

An observation is LI-RADS's word for a possible lesion. Each has a row of fields.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date

import streamlit as st

from liverrisk.clinical.tumour import lirads
from liverrisk.ct.assistant import Suggestion
from liverrisk.records.facts.findings import Report
from liverrisk.records.facts.tumour import (
    FAVOUR_BENIGNITY,
    FAVOUR_MALIGNANCY,
    Answer,
    Answers,
    Appearance,
    Feature,
    LesionReading,
    Reading,
    TreatedDoubt,
)
from liverrisk.records.history import History
from liverrisk.records.scans.ct import Outline
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.options import SEGMENTS
from liverrisk.ui.forms import Form
from liverrisk.workflows.patient import lirads_reading
from liverrisk.workflows.patient.lirads_reading import LARGEST_MM, Sighting

_BENIGN = (Appearance.DEFINITELY_BENIGN, Appearance.PROBABLY_BENIGN)


@dataclass
class Outlines:
    """A stored CT's outlines, for a reader to link observations to."""

    listed: list[Outline] = field(default_factory=list)
    saved: Mapping[int, Outline] = field(default_factory=dict)
    """By lesion number, the links of the reading that is being corrected."""
    suggested: Mapping[int, Suggestion] = field(default_factory=dict)
    """By outline number, answers to start from."""
    chosen: dict[int, Outline] = field(default_factory=dict)
    """By lesion number, the links on screen. The form fills this in."""


@dataclass(frozen=True)
class _Row:
    """What one observation's row of the form starts from."""

    name: str
    """The prefix of its fields' names, which stays whatever the date or the number becomes."""
    number: int
    appearance: Appearance | None = Appearance.MAJOR_FEATURES
    saved: LesionReading | None = None
    """The observation as the reading that is being corrected has it."""
    elsewhere: Sighting | None = None
    """The observation as an earlier or later study lists it."""
    is_followed: bool = False
    """Whether an earlier study lists it, so that this one must say what has become of it."""
    left_out: bool = False


def reading_fields(
    form: Form,
    history: History,
    day: date | None,
    earlier: Report | None,
    outlines: Outlines | None = None,
) -> Reading:
    """Draw the fields of a CT or MRI reading dated `day`, and return the reading that they hold.

    `earlier` is the report being corrected, if any. With `outlines`, each observation can be linked
    to an outline of the stored CT, and the links are put in `outlines.chosen`.
    """
    day, saved = day or history.day, earlier.reading if earlier else None
    if earlier:
        history = lirads_reading.history_without_report(history, earlier.fact_id)
    drawn = []
    for row in _rows(form, history, day, saved):
        with st.container(border=True, key=f"lesion-{row.name}"):
            if lesion := _lesion(form, row, outlines or Outlines()):
                drawn.append((lesion, st.empty()))
    is_full = len(drawn) >= lirads_reading.MOST_LESIONS
    if st.button("Add an observation", icon=":material/add:", disabled=is_full):
        _added(form).append(f"new-{len(_added(form)) + 1}")
        form.redraw()
    reading = replace(
        _whole_study(form, history, day, saved), lesions=tuple(lesion for lesion, _ in drawn)
    )
    if not (reading.lesions or reading.spread):
        st.caption("With no observation, this is saved as a negative study.")

    complete = [each for each in drawn if not lirads_reading.what_it_lacks(each[0])]
    so_far = replace(reading, lesions=tuple(lesion for lesion, _ in complete))
    categorised = lirads.categorise(so_far, day, history).lesions
    for lesion, (_, place) in zip(categorised, complete, strict=True):
        path = plain(" → ".join(lesion.path))
        place.markdown(f"**{lesion.category or 'No category'}** &nbsp; :small[:gray[{path}]]")
    return reading


def _added(form: Form) -> list[str]:
    """The names of the rows that the reader has added, as a list that the form keeps."""
    return form.remember("added observations", list[str]())


def _rows(form: Form, history: History, day: date, saved: Reading | None) -> list[_Row]:
    """The form's rows: observations of other studies or the corrected reading, then added ones."""
    followed, later = (
        lirads_reading.earlier_sightings(history, day),
        lirads_reading.later_sightings(history, day),
    )
    own = {each.number: each for each in (saved.lesions if saved else ())}
    # A row stays when the date changes, since something may have been typed in it.
    numbers = form.remember("listed observations", set[int]())
    numbers.update(followed, later, own)
    rows = [
        _Row(
            name=str(number),
            number=number,
            appearance=own[number].appearance
            if number in own
            else lirads_reading.likely_appearance(history, day, number),
            saved=own.get(number),
            elsewhere=followed.get(number) or later.get(number),
            is_followed=number in followed,
            left_out=saved is not None and number not in own,
        )
        for number in sorted(numbers)
    ]
    first_free = max(lirads_reading.next_number(history), max(numbers, default=0) + 1)
    return rows + [
        _Row(name, number, lirads_reading.likely_appearance(history, day, number))
        for number, name in enumerate(_added(form), first_free)
    ]


def _whole_study(form: Form, history: History, day: date, saved: Reading | None) -> Reading:
    """Draw the fields about the study as a whole, and return them as a reading with no lesions."""
    others = sorted(lirads.readings(history), key=lambda each: abs(each[0].date - day))
    nearest = saved or (others[0][1] if others else Reading())
    saved = saved or Reading()
    with st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
        spread = form.choice("Spread outside the liver", [True, False], saved.spread)
        vascular = form.checkbox(
            "Vascular cirrhosis or congenital hepatic fibrosis", nearest.vascular_cirrhosis
        )
        progressed = bool(history.treatments or saved.non_target_progression) and form.checkbox(
            "Unequivocal progression of non-target lesions", saved.non_target_progression
        )
    return Reading(spread=spread, non_target_progression=progressed, vascular_cirrhosis=vascular)


def _lesion(form: Form, row: _Row, outlines: Outlines) -> LesionReading | None:
    """Draw one observation's row, and return what it holds.

    Returns `None` if it is left out, or has too little filled in to be shown a category.
    """
    first_problem = len(form.problems)
    with st.container(horizontal=True, vertical_alignment="center"):
        number = _heading(form, row)
        label = "Not in this study" if row.elsewhere else "Leave out"
        if not row.is_followed and form.checkbox(label, row.left_out, name=f"{row.name} out"):
            del form.problems[first_problem:]
            return None
    lesion = _findings(form, row, number, outlines)
    # Every row has the same labels, so a problem has to say which row it is in.
    form.problems[first_problem:] = [
        f"Observation {number}, {each}" for each in form.problems[first_problem:]
    ]
    return lesion


def _heading(form: Form, row: _Row) -> int:
    """Draw an observation's number, and how another study saw it. Returns the number."""
    if not row.elsewhere:
        typed = form.number(
            "Observation",
            row.number,
            low=1,
            high=999,
            whole=True,
            required=True,
            name=f"{row.name} number",
            width=110,
        )
        return int(typed or row.number)
    report, lesion = row.elsewhere.report, row.elsewhere.lesion
    seen = f"{lesion.size_mm:g} mm, {lesion.category or 'benign'}, on {report.date}"
    note = f"was {seen}" if row.is_followed else f"is {seen}. If it is here too, describe it"
    st.markdown(f"**Observation {row.number}** :gray[{plain(note)}]", width="content")
    return row.number


def _findings(form: Form, row: _Row, number: int, outlines: Outlines) -> LesionReading | None:
    """Draw and return an observation's appearance, size and features; `None` with no appearance."""
    start = row.saved or LesionReading(number, Appearance.MAJOR_FEATURES, None, {})
    if row.elsewhere and not row.saved:
        was = row.elsewhere.lesion
        start = replace(start, segment=was.segment, other_segments=was.other_segments)
    may_be_gone = row.is_followed or start.appearance is Appearance.GONE
    with st.container(horizontal=True):
        appearance = form.select(
            "Read it as",
            [each for each in Appearance if may_be_gone or each is not Appearance.GONE],
            row.appearance,
            name=f"{row.name} appearance",
            required=True,
            placeholder="Was it treated?",
            width=320,
        )
        if appearance is Appearance.GONE:
            return LesionReading(number, appearance, None, {}, start.segment)
        if outline := _outline(form, row, outlines):
            outlines.chosen[number] = outline
        size_mm = form.number(
            "Size (mm)",
            start.size_mm,
            low=1,
            high=LARGEST_MM,
            name=f"{row.name} size",
            required=True,
            placeholder=f"Outline: {outline.diameter_mm:.0f}" if outline else None,
            help="Outer edge to outer edge, with any capsule. An outline often leaves that out.",
            width=170,
        )
        if outline and not (row.saved or start.segment):
            others = tuple(map(str, outline.segments))
            start = replace(start, segment=outline.main_segment, other_segments=others)
        segment = form.select(
            "Segment",
            SEGMENTS,
            start.segment,
            name=f"{row.name} segment",
            help="It starts from the outline's, if there is one. Check it."
            if outlines.listed
            else None,
            placeholder="Not given",
            width=140,
        )
        other_segments = form.several(
            "Also in segments",
            [str(each) for each in range(1, 9)],
            [each for each in start.other_segments if each != (segment or "")[:1]],
            name=f"{row.name} other segments",
            placeholder="None",
            width=260,
        )
    if outline and outline.segments and segment and int(segment[0]) not in outline.segments:
        lies_in = ", ".join(map(str, outline.segments))
        st.warning(f"Outline {outline.number} lies in segment {lies_in}. Check which is right.")
    if appearance is None:
        return None
    suggestion = outlines.suggested.get(outline.number) if outline else None
    answers = start.features or (suggestion.answers if suggestion else {})
    features = _major_features(form, row, answers) if appearance in lirads.BY_TABLE else {}
    with st.container(horizontal=True):
        doubt = _doubt(form, row) if appearance is Appearance.TREATED else None
        viable_mm = _viable_mm(form, row, appearance, size_mm, doubt)
        ancillary = _ancillary_features(form, row, appearance)
    return LesionReading(
        number=number,
        appearance=appearance,
        size_mm=size_mm,
        features=features,
        segment=segment,
        ancillary=ancillary,
        viable_mm=viable_mm,
        imaged=start.imaged,
        other_segments=tuple(each for each in other_segments if each != (segment or "")[:1]),
        doubt=doubt,
    )


def _outline(form: Form, row: _Row, outlines: Outlines) -> Outline | None:
    """Draw the box that links an observation to an outline, and return that outline, if any.

    Outlines are numbered afresh when one is added or rejected, so each is known by its centre.
    """
    if not outlines.listed:
        return None
    saved = outlines.saved.get(row.number) if row.saved else None
    centre_mm = form.select(
        "Outline",
        {each.centre_mm: str(each.number) for each in outlines.listed},
        saved.centre_mm if saved else None,
        name=f"{row.name} outline",
        placeholder="None",
        width=130,
    )
    return next((each for each in outlines.listed if each.centre_mm == centre_mm), None)


def _major_features(form: Form, row: _Row, start: Answers) -> Answers:
    with st.container(horizontal=True):
        answers = {
            each: form.choice(
                each.label, list(Answer), start.get(each), name=f"{row.name} {each}", required=True
            )
            for each in Feature
        }
    return {feature: answer for feature, answer in answers.items() if answer}


def _doubt(form: Form, row: _Row) -> TreatedDoubt | None:
    return form.select(
        "Any doubt about masslike enhancement",
        list(TreatedDoubt),
        row.saved.doubt if row.saved else None,
        name=f"{row.name} doubt",
        placeholder="None",
        width=280,
    )


def _viable_mm(
    form: Form, row: _Row, appearance: Appearance, size_mm: float | None, doubt: TreatedDoubt | None
) -> float | None:
    """Draw the field for the diameter that still enhances, for mRECIST, where it applies."""
    if appearance in (*_BENIGN, Appearance.DEGRADED) or doubt is TreatedDoubt.NOT_EVALUABLE:
        return None
    return form.number(
        "Still enhancing (mm)" if appearance is Appearance.TREATED else "Enhancing part (mm)",
        row.saved.viable_mm if row.saved else None,
        low=0,
        high=size_mm or LARGEST_MM,
        name=f"{row.name} viable",
        required=lirads_reading.needs_viable_size(appearance, doubt),
        help="Its longest arterially enhancing diameter, for mRECIST, or 0. Include any part "
        "that is uncertain. With APHE, it is the whole unless you give another.",
        width=200,
    )


def _ancillary_features(form: Form, row: _Row, appearance: Appearance) -> tuple[str, ...]:
    if appearance not in (Appearance.MAJOR_FEATURES, *_BENIGN):
        return ()
    chosen = form.several(
        "Ancillary features",
        FAVOUR_MALIGNANCY + FAVOUR_BENIGNITY,
        row.saved.ancillary if row.saved else (),
        name=f"{row.name} ancillary",
        placeholder="Optional",
    )
    return tuple(chosen)
