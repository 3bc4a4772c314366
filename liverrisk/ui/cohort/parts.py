"""What every view of a cohort needs: figures and tables to export, and lists of patients."""

from collections.abc import Callable, Mapping, Sequence

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from liverrisk.clinical.censoring import Basis
from liverrisk.records.cohort import AFTER_HCC, Endpoint
from liverrisk.reports.charts.cohort import incidence_curves
from liverrisk.reports.charts.palette import ORANGE
from liverrisk.reports.risk_words import years_text
from liverrisk.reports.spreadsheets import Format, as_file
from liverrisk.stats.survival import CAUSE, CENSORED, COMPETING
from liverrisk.ui import forms
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import NO_TOOLBAR, Clinic, counted, download
from liverrisk.ui.common.patient_picker import open_patient
from liverrisk.ui.common.risk_column import RISK_HEADING
from liverrisk.workflows.cohort import comparison
from liverrisk.workflows.cohort.cohorts import Cohort, follow_up_times
from liverrisk.workflows.patients import directory
from liverrisk.workflows.without_hindsight import censoring_of

FIGURES, TABLES = "figure format", "table format"
"""The keys in the session's state of the formats chosen in the Export menu."""


def show_figure(
    clinic: Clinic, figure: go.Figure, name: str, *, clickable: bool = False
) -> str | None:
    """Draw a Plotly figure, with a camera button that saves it unless the user is a viewer.

    With `clickable`, returns the `customdata` of the clicked mark, and otherwise `None`. `name` is
    the chart's key, and its first word names the saved file.
    """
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
    """The file format for tables that is chosen in the Export menu."""
    return Format(st.session_state.get(TABLES, Format.CSV))


def offer_table(
    clinic: Clinic, table: pd.DataFrame | Callable[[], pd.DataFrame], name: str
) -> None:
    """Draw a button that downloads `table` as a file called `name`, in the chosen format.

    `table` can be a function, to put off working it out until then.
    """
    kind, simulated = table_format(), clinic.registry.simulated
    download(
        f"Table ({kind})",
        lambda: as_file(table() if callable(table) else table, kind, simulated=simulated),
        f"{name}.{kind.suffix}",
    )


def show_table(table: pd.DataFrame) -> None:
    """Draw a table with its cells and headers escaped for Markdown."""
    st.table(
        table.map(plain).set_axis(list(map(plain, table.columns)), axis=1),
        border="horizontal",
        hide_index=True,
    )


def show_tally(cohort: Cohort) -> None:
    """Say how many patients and events a cohort has, and how many were left out and why."""
    left_out = "; ".join(f"{len(own):,} with {why}" for why, own in cohort.excluded.items())
    events = int((cohort.rows["event"] == 1).sum())
    st.markdown(
        f"**{counted(len(cohort.rows), 'patient')}**, {counted(events, 'event')}. "
        f":gray[Left out: {plain(left_out) or 'nobody'}.]"
    )


def show_censoring(clinic: Clinic, cohort: Cohort) -> None:
    """Say how follow-up ends, and how many events came after that."""
    late = int(cohort.rows["is_late"].sum())
    censoring = censoring_of(clinic.registry, clinic.today)
    uncounted = f" So {counted(late, 'later event')} did not count." if late else ""
    verb = "move" if censoring.basis is Basis.COMPLETE else "set"
    remedy = f" An administrator can {verb} the date up to which outcomes are complete."
    st.caption(
        plain(censoring.text)
        + uncounted
        + (remedy if late or cohort.rows.empty else "")
        + " A research cohort keeps its own follow-up."
    )


def warn_of_hindsight(cohort: Cohort) -> bool:
    """Warn if the cohort is filtered by what was not known at its origin, and return whether so."""
    if cohort.hindsight:
        st.warning(
            plain(
                f"Not known at the origin: {', '.join(cohort.hindsight)}. Choosing patients by "
                "what happened later would mislead (immortal time bias). Remove that filter, or "
                "choose a later time origin."
            )
        )
    return bool(cohort.hindsight)


def show_curves(clinic: Clinic, cohort: Cohort, name: str) -> None:
    """Draw each group's incidence or survival, unless too few had entered by its first event."""
    groups = {group: follow_up_times(rows) for group, rows in cohort.groups.items()}
    groups = {group: own for group, own in groups.items() if not comparison.thin_start(own)}
    survival, origin = cohort.selection.endpoint is Endpoint.DEATH, cohort.selection.origin
    if groups:
        figure = incidence_curves(
            groups,
            "Survival" if survival else "Cumulative incidence of HCC",
            origin[0].lower() + origin[1:],
            grouping=cohort.grouping if cohort.is_grouped else "",
            survival=survival,
        )
        show_figure(clinic, figure, name)


def p_text(p: float) -> str:
    """A p-value as it is quoted: "p = 0.012", or "p < 0.001"."""
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def counted_sets(cohort: Cohort) -> dict[str, pd.DataFrame]:
    """The rows behind each count, by label: each group, its events, and those left out."""
    sets: dict[str, pd.DataFrame] = {}
    for group, rows in cohort.groups.items():
        name = f"{cohort.grouping}: {group}" if cohort.is_grouped else group
        sets |= {
            name: rows,
            f"{name}: with an event": rows[rows["event"] == 1],
            f"{name}: with a competing event": rows[rows["event"] == 2],
            f"{name}: with an event after follow-up had ended": rows[rows["is_late"]],
        }
    return sets | {f"Left out: {why}": rows for why, rows in cohort.excluded.items()}


def show_patients(
    clinic: Clinic,
    cohort: Cohort,
    sets: Mapping[str, pd.DataFrame],
    key: str,
    studied: Sequence[str] = (),
) -> None:
    """Let the user choose one of the named sets of the cohort's patients, and list who is in it.

    Each set has a `patient_id` column. The list shows the fields in `studied` and in the filters.
    Choosing a row opens that patient.
    """
    ids = {name: rows["patient_id"].drop_duplicates() for name, rows in sets.items() if len(rows)}
    if not ids:
        return
    labels = {name: f"{name} ({len(own):,})" for name, own in ids.items()}
    chosen = forms.select_by_id(
        "The patients behind a count", labels, f"counted {key}", next(iter(ids)), width=620
    )
    if chosen is None:
        return
    listed = (
        ids[chosen]
        .astype(object)
        .to_frame()
        .merge(directory(clinic.registry)[["patient_id", "name"]])
        .merge(cohort.everyone.astype({"patient_id": object}))
    )
    clinic.log_view("Cohort list", listed["patient_id"])
    named = dict.fromkeys(["sex", *studied, *cohort.selection.filters])
    fields = {name: cohort.fields[name] for name in named if name in cohort.fields}
    headings = {
        "patient_id": "ID",
        "name": "Name",
        **{name: field.label for name, field in fields.items()},
        "years": "Years followed",
        "outcome": "Outcome",
    }
    if cohort.selection.origin not in AFTER_HCC:
        headings |= {"risk_text": RISK_HEADING, "risk_standing": "Its standing"}
    picked = st.dataframe(
        _for_display(listed, cohort)[list(headings)].round(2),
        column_config={name: st.column_config.Column(label) for name, label in headings.items()},
        placeholder="",
        hide_index=True,
        height=min(35 * len(listed) + 38, 250),
        on_select="rerun",
        selection_mode="single-cell",
        key=f"patients {key} {chosen} {hash(tuple(listed['patient_id']))}",
    )["selection"]["cells"]
    st.caption("Age, labs and other baseline values are those at the time origin.")
    if picked:
        open_patient(listed["patient_id"].iloc[picked[0][0]])


def _for_display(rows: pd.DataFrame, cohort: Cohort) -> pd.DataFrame:
    """Cohort rows with their outcome and risk in words. Those left out show no follow-up."""
    outcomes = {
        CAUSE: str(cohort.selection.endpoint),
        COMPETING: "Death or transplant",
        CENSORED: "None in follow-up",
    }
    late = f"{cohort.selection.endpoint}, after follow-up"
    is_followed = rows["excluded"] == ""
    horizons = rows["risk_years"].map(lambda years: years_text(int(years)), na_action="ignore")
    return rows.assign(
        age=rows["age"] // 1,
        years=rows["years"].where(is_followed),
        outcome=rows["event"].map(outcomes).mask(rows["is_late"], late).where(is_followed),
        risk_text=rows["risk_text"].astype("string") + " in " + horizons.astype("string"),
    )
