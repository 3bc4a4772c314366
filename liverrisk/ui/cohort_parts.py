"""What every view of a cohort needs: figures and tables to take away, and lists of patients."""

from collections.abc import Mapping
from functools import partial

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from liverrisk.reports.palette import ORANGE
from liverrisk.reports.spreadsheets import Format, as_file
from liverrisk.ui.markdown import plain
from liverrisk.ui.page import NO_TOOLBAR, Clinic, counted, download
from liverrisk.ui.picker import open_patient
from liverrisk.workflows.cohort import Cohort
from liverrisk.workflows.patients import directory

FIGURES, TABLES = "figure format", "table format"


def show_figure(
    clinic: Clinic, figure: go.Figure, name: str, *, clickable: bool = False
) -> str | None:
    """Its camera button saves it. With `clickable`, returns what the clicked mark stands for."""
    if clinic.registry.simulated:
        # In the bottom corner, which no legend or data reaches.
        place = {"xref": "container", "yref": "container", "x": 1, "y": 0.005, "yanchor": "bottom"}
        font = {"color": ORANGE, "size": 10, "weight": 400}
        figure.update_layout(title={"text": "Simulated", "xanchor": "right", "font": font, **place})
    saved = {
        "format": st.session_state.get(FIGURES, "PNG").lower(),
        "filename": name.partition(" ")[0],
        "scale": 2,
    }
    camera = {"modeBarButtons": [["toImage"]], "displaylogo": False, "toImageButtonOptions": saved}
    config = camera if clinic.may_record else NO_TOOLBAR
    if not clickable:
        st.plotly_chart(figure, config=config, key=name)
        return None
    points = st.plotly_chart(
        figure, config=config, key=name, on_select="rerun", selection_mode="points"
    )["selection"]["points"]
    return str(points[0]["customdata"]) if points else None


def table_format() -> Format:
    return Format(st.session_state.get(TABLES, Format.CSV))


def offer_table(clinic: Clinic, table: pd.DataFrame, name: str) -> None:
    kind = table_format()
    download(
        f"Table ({kind})",
        partial(as_file, table, kind, simulated=clinic.registry.simulated),
        f"{name}.{kind.suffix}",
    )


def show_table(table: pd.DataFrame) -> None:
    st.table(
        table.map(plain).set_axis(list(map(plain, table.columns)), axis=1),
        border="horizontal",
        hide_index=True,
    )


def show_tally(cohort: Cohort) -> None:
    left_out = "; ".join(f"{len(own):,} with {why}" for why, own in cohort.excluded.items())
    events = int((cohort.rows["event"] == 1).sum())
    st.markdown(
        f"**{counted(len(cohort.rows), 'patient')}**, {counted(events, 'event')}. "
        f":gray[Left out: {plain(left_out) or 'nobody'}.]"
    )


def counted_sets(cohort: Cohort) -> dict[str, pd.DataFrame]:
    """The patients behind each count."""
    sets: dict[str, pd.DataFrame] = {}
    for name, rows in cohort.groups.items():
        sets |= {
            name: rows,
            f"{name}: with an event": rows[rows["event"] == 1],
            f"{name}: with a competing event": rows[rows["event"] == 2],
        }
    return sets | {f"Left out: {why}": rows for why, rows in cohort.excluded.items()}


def show_patients(clinic: Clinic, sets: Mapping[str, pd.DataFrame], key: str) -> None:
    """Each set has a `patient_id` column. Choosing a row opens that patient."""
    ids = {name: rows["patient_id"].drop_duplicates() for name, rows in sets.items() if len(rows)}
    if not ids:
        return
    chosen = st.selectbox(
        "The patients behind a count",
        ids,
        format_func=lambda each: f"{each} ({len(ids[each]):,})",
        width=520,
    )
    listed = (
        ids[chosen]
        .astype(object)
        .to_frame()
        .merge(directory(clinic.registry)[["patient_id", "name", "sex"]])
    )
    clinic.views("Cohort list", listed["patient_id"])
    picked = st.dataframe(
        listed.set_axis(["ID", "Name", "Sex"], axis=1),
        hide_index=True,
        height=min(35 * len(listed) + 38, 250),
        on_select="rerun",
        selection_mode="single-cell",
        key=f"patients {key} {chosen} {hash(tuple(listed['patient_id']))}",
    )["selection"]["cells"]
    if picked:
        open_patient(listed["patient_id"].iloc[picked[0][0]])
