"""The fields for typing a visit's lab results, each with its unit, or for correcting one."""

from collections.abc import Iterable

import streamlit as st

from liverrisk.intake.labs.units import FACTORS
from liverrisk.records.conventions import Units
from liverrisk.records.facts.labs import (
    BLOOD_TESTS,
    ELASTOGRAPHY,
    SEROLOGY,
    VIRAL_LOADS,
    Analyte,
    Interpretation,
    Lab,
    format_result,
)
from liverrisk.ui.forms import Form

TypedResults = tuple[tuple[Analyte, str, str], ...]
"""For each result, its test, its value as typed, and its unit."""
_POWERS = {"10^9/L": "×10⁹/L", "10^3/µL": "×10³/µL", "10^4/µL": "×10⁴/µL"}
_US_UNITS = {
    (Analyte.PLATELETS, Units.US): "10^3/µL",
    **{
        (each, Units.US): each.unit_in(Units.US)
        for each in (
            Analyte.ALBUMIN,
            Analyte.BILIRUBIN,
            Analyte.DIRECT_BILIRUBIN,
            Analyte.CREATININE,
        )
    },
}
_SEROLOGY_WORDS = [Interpretation.POSITIVE, Interpretation.NEGATIVE, Interpretation.EQUIVOCAL]


def result_fields(form: Form, shown_in: Units) -> TypedResults:
    """Draw the fields of every test, and return the results of those that are filled."""
    results = _quantities(form, BLOOD_TESTS, shown_in)
    st.caption("FibroScan. Give the IQR in kPa or as a percentage of the median.")
    results += _quantities(form, ELASTOGRAPHY)
    with st.expander("Hepatitis B, C and D"):
        st.caption("A viral load may be a number, “<10 detected” or “not detected”.")
        results += _quantities(form, VIRAL_LOADS)
        with st.grid(4):
            for analyte in SEROLOGY:
                if word := form.select(analyte.label, _SEROLOGY_WORDS, placeholder="Not tested"):
                    results += ((analyte, str(word), ""),)
    return results


def correction_fields(form: Form, earlier: Lab, shown_in: Units) -> TypedResults:
    """Draw the fields of one result, filled with what it is now, and return what they hold."""
    analyte = earlier.analyte
    if analyte in SEROLOGY and not earlier.has_number:
        word = form.select(analyte.label, _SEROLOGY_WORDS, earlier.interpretation, required=True)
        return ((analyte, str(word), ""),)
    written, units = earlier.text, list(FACTORS[analyte])
    start = _US_UNITS.get((analyte, shown_in), units[0])
    exact = written
    if earlier.has_number:
        figures = (
            format_result(analyte.value_in(shown_in, earlier.value)).replace(",", ""),
            f"{earlier.value:.10g}",
        )
        written, exact = (
            f"{earlier.interpretation or ''} {earlier.comparator or ''}{each}".strip()
            for each in figures
        )
    with st.container(horizontal=True):
        value = form.text(analyte.label, written, required=True)
        unit = form.select("Unit", _labelled(units), start, required=True) if any(units) else ""
    if (value, unit or "") == (written, start):  # Its rounding on screen is no correction.
        return ((analyte, exact, units[0]),)
    return ((analyte, value, unit or ""),)


def _quantities(
    form: Form, analytes: Iterable[Analyte], shown_in: Units = Units.SI
) -> TypedResults:
    """Draw a value and a unit for each test, and return the results of those that are filled.

    Where a test has several units, one is preselected only if the clinic has chosen US units.
    SI is what a clinic has before it chooses, and so would be a guess.
    """
    results = []
    with st.grid(4, min_column_width=280):
        for analyte in analytes:
            units = list(FACTORS[analyte])
            value_cell, unit_cell = st.columns(
                2, gap="xsmall", vertical_alignment="bottom", wrap=False
            )
            with value_cell:
                value = form.text(analyte.label)
            with unit_cell:
                unit = form.select(
                    f"{analyte.label} unit",
                    _labelled(units),
                    units[0] if len(units) == 1 else _US_UNITS.get((analyte, shown_in)),
                    required=any(map(str.isdigit, value)),
                    placeholder="Unit",
                    disabled=len(units) == 1,
                    label_visibility="collapsed",
                )
            if value:
                results.append((analyte, value, unit or ""))
    return tuple(results)


def _labelled(units: list[str]) -> dict[str, str]:
    return {unit: _POWERS.get(unit, unit) for unit in units}
