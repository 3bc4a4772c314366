"""The patient page's Labs tab: every result in the clinic's units, marked if abnormal."""

import pandas as pd
import streamlit as st

from liverrisk.clinical.reference_ranges import USUAL_RANGES, Abnormal
from liverrisk.records.facts.labs import (
    BLOOD_TESTS,
    ELASTOGRAPHY,
    SEROLOGY,
    VIRAL_LOADS,
    Analyte,
    Lab,
)
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.wording import as_shown
from liverrisk.workflows.patient.review import Review

_ORDER = {analyte: position for position, analyte in enumerate(Analyte)}
_MARKS = {Abnormal.LOW: "↓", Abnormal.HIGH: "↑"}
_ABNORMAL_STYLE = "color: #C4480A; font-weight: bold"


def show_labs(review: Review) -> None:
    """Draw the patient's results in tables: a column for each test, newest day first."""
    labs = review.history.labs_to_show
    groups = {
        "Blood tests": [lab for lab in labs if lab.analyte in BLOOD_TESTS],
        "Hepatitis": [lab for lab in labs if lab.analyte in (*SEROLOGY, *VIRAL_LOADS)],
        "FibroScan": [lab for lab in labs if lab.analyte in ELASTOGRAPHY],
    }
    for title, own in groups.items():
        if own:
            st.markdown(f"**{title}**")
            st.dataframe(_by_day(review, own).style.map(_style))
            if ranges := _ranges_text(review, own):
                st.caption(plain(ranges))
    for lab in reversed(review.history.unreliable_labs):
        st.caption(plain(f"The stiffness of {lab.date} is not used: {lab.unreliable_because}."))
    if not labs:
        st.caption("No results yet.")


def _by_day(review: Review, labs: list[Lab]) -> pd.DataFrame:
    """The results as text, with a column for each test and a row for each day and probe."""
    units = review.policy.units
    columns: dict[str, dict[str, str]] = {}
    for lab in sorted(labs, key=lambda lab: _ORDER[lab.analyte]):
        is_worded = lab.analyte in SEROLOGY
        unit = "" if is_worded else lab.analyte.unit_in(units)
        column = columns.setdefault(f"{lab.analyte.label} {unit}".strip(), {})
        row = f"{lab.date}, {lab.probe} probe" if lab.probe else str(lab.date)
        text = lab.text_in(units, with_unit=is_worded)
        if side := review.abnormality(lab):
            text += f" {_MARKS[side]}"
        column[row] = " / ".join(filter(None, [column.get(row), text]))
    table = pd.DataFrame(columns).sort_index(ascending=False).fillna("")
    return table.rename(index=as_shown).rename_axis("Date")


def _style(cell: object) -> str:
    return _ABNORMAL_STYLE if any(mark in str(cell) for mark in _MARKS.values()) else ""


def _ranges_text(review: Review, labs: list[Lab]) -> str:
    """What the marks mean, and the range of each test's latest result. Empty if none has one."""
    sent: list[str] = []
    usual: list[str] = []
    for analyte, lab in sorted({e.analyte: e for e in labs}.items(), key=lambda e: _ORDER[e[0]]):
        own = review.lab_ranges.get(lab.fact_id)
        if limits := own or USUAL_RANGES.get(analyte):
            listed = sent if own else usual
            listed.append(f"{analyte.label} {limits.text_in(analyte, review.policy.units)}")
    if not (sent or usual):
        return ""
    sentences = [
        "↑ and ↓ are outside the range that came with the result, or else a usual adult one.",
        sent and f"The laboratory's latest: {'; '.join(sent)}.",
        usual and f"Usual: {'; '.join(usual)}.",
    ]
    return " ".join(str(each) for each in sentences if each)
