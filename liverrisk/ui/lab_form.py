"""Type a visit's results, each with its unit."""

from collections.abc import Iterable

import streamlit as st

from liverrisk.intake.units import FACTORS
from liverrisk.records.labs import Analyte


def typed_results(
    key: str, analytes: Iterable[Analyte] = Analyte
) -> tuple[tuple[Analyte, str, str], ...]:
    """Where a test has several units, none is preselected: a default would be a guess."""
    results = []
    with st.grid(4, min_column_width=280):
        for analyte in analytes:
            units = list(FACTORS[analyte])
            value_cell, unit_cell = st.columns(
                2, gap="xsmall", vertical_alignment="bottom", wrap=False
            )
            value = value_cell.text_input(analyte.label, key=f"{key} {analyte}", autocomplete="off")
            unit = unit_cell.selectbox(
                f"{analyte.label} unit",
                units,
                0 if len(units) == 1 else None,
                key=f"{key} {analyte} unit",
                placeholder="Unit",
                disabled=len(units) == 1,
                label_visibility="collapsed",
            )
            if value.strip():
                results.append((analyte, value, unit or ""))
    return tuple(results)
