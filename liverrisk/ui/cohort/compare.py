"""The Cohort page's Compare tab: groups' incidence, their baseline table and a Cox model."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from liverrisk.clinical.first_evidence import MAY_ARISE
from liverrisk.records.cohort import MODEL_RISK, UNKNOWN, Endpoint, Selection, in_units
from liverrisk.records.standing import CannotAssess
from liverrisk.reports.charts.cohort import forest_plot
from liverrisk.stats.hazard_ratios import EVENTS_PER_TERM
from liverrisk.ui import forms
from liverrisk.ui.cohort.export import ExportMenu
from liverrisk.ui.cohort.parts import (
    counted_sets,
    offer_table,
    p_text,
    show_censoring,
    show_curves,
    show_figure,
    show_patients,
    show_table,
    show_tally,
    warn_of_hindsight,
)
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import Clinic
from liverrisk.workflows.cohort import cohorts, comparison
from liverrisk.workflows.cohort.cohorts import Cohort
from liverrisk.workflows.cohort.extra_fields import fields_of

_SAVED, _NOTHING = "saved", "nothing"


def show_comparison(clinic: Clinic, selection: Selection, export: ExportMenu) -> None:
    """Compare groups of patients, split by a baseline field or taken from saved cohorts.

    `export` is told which groups are on show, so that the research export holds the same patients.
    """
    saved = cohorts.saved_cohorts(clinic.registry)
    fields = in_units(fields_of(clinic.registry), clinic.units)
    ways = (
        ({_SAVED: "Saved cohorts"} if saved else {})
        | {
            name: each.label
            for name, each in fields.items()
            if each.origin_to_compare(selection.origin)
        }
        | {_NOTHING: "Nothing"}
    )
    with st.container(horizontal=True):
        by = st.selectbox(
            "Group by",
            ways,
            list(ways).index("aetiology"),
            ways.__getitem__,
            width=280,
            key="group by",
            persist_state="session",
            help=(
                "Only what is known at the time origin, or at a landmark. For stage, treatment and "
                "how a cancer was found, choose the endpoint “Survival after diagnosis”."
            ),
        )
        with st.container(width=130), forms.on_page("incidence horizon") as form:
            years = form.number("At, in years", 5, low=0.5, high=50, required=True)
        names = []
        if by == _SAVED:
            names = st.multiselect(
                "Cohorts", saved, list(saved)[:2], key="compared", persist_state="session"
            )
    if by == _SAVED and not names:
        export.export_groups(None)
        return
    select = (
        partial(cohorts.select_saved, clinic.registry, selection, names)
        if names
        else partial(cohorts.select, clinic.registry, selection, None if by == _NOTHING else by)
    )
    export.export_groups(select)
    chosen = select().in_units(clinic.units)
    show_tally(chosen)
    if chosen.rows.empty and chosen.excluded:
        show_censoring(clinic, chosen)
    if names and selection.filters:
        st.caption("Saved cohorts have their own filters, so those above do not apply here.")
    _explain_grouping(chosen, by, selection)
    terms: list[str] = []
    if not warn_of_hindsight(chosen) and len(chosen.rows):
        if years is None:
            st.info("Give a number of years from 0.5 to 50, to see the incidence.")
        else:
            _show_incidence(clinic, chosen, years)
        left, right = st.columns(2, gap="large")
        with left:
            st.subheader("At baseline", anchor=False)
            table = comparison.baseline_table(chosen, by)
            with st.container(height=430, border=False):
                show_table(table)
            st.caption("Medians with quartiles, and shares of those in whom it is known.")
            offer_table(clinic, table, "baseline")
        with right:
            terms = _show_cox(clinic, chosen)
    show_patients(clinic, chosen, counted_sets(chosen), "compare", [by, *terms])


def _explain_grouping(chosen: Cohort, by: str, asked: Selection) -> None:
    """Say what a reader must know about these groups, if anything."""
    if chosen.selection.origin is not asked.origin:
        st.info(
            plain(
                f"{chosen.grouping} is not known at the start, so this is a landmark analysis. "
                f"Time runs from {chosen.selection.origin.lower()}, for those still at risk then, "
                "grouped by what had happened by that day. Otherwise the time that it took would "
                "count in their favour (immortal time bias)."
            )
        )
    if by in MAY_ARISE and UNKNOWN in chosen.groups:
        st.caption(
            "A value that was listed with no date is unknown until it arrived, since it may have "
            "arisen later. Import it with a date to use it here."
        )
    if by == MODEL_RISK:
        st.caption(
            "The risk that the model in use gives from what was known at the origin. A model that "
            "was trained here has seen these patients, so its groups look better than they are."
        )
    if by in ("adherence", "detection") and chosen.selection.endpoint is Endpoint.DEATH:
        st.caption(
            "Those who attend tend to be fitter (healthy-adherer bias). After a diagnosis, finding "
            "it earlier (lead-time bias) and finding slower tumours (length bias) lengthen "
            "survival too, even if no death is delayed."
        )


def _show_incidence(clinic: Clinic, chosen: Cohort, years: float) -> None:
    """Draw each group's incidence or survival curve, figures at `years`, and a test of them."""
    survival = chosen.selection.endpoint is Endpoint.DEATH
    table, tested = comparison.incidence_table(chosen, years), comparison.difference(chosen)
    curves, figures = st.columns(2, gap="large")
    with curves:
        show_curves(clinic, chosen, "incidence")
    with figures.container(key="incidence-table"):
        show_table(
            pd.DataFrame(
                [_row(each, f"{chosen.selection.endpoint} by {years:g} y") for each in table]
            ).rename(columns={"Group": chosen.grouping})
        )
        if isinstance(tested, CannotAssess):
            st.markdown(tested.reason)
        else:
            st.markdown(f"{tested[0]}: **{p_text(tested[1])}**")
        late = int((chosen.rows["entry"] > 0).sum())
        st.caption(
            (
                "Kaplan-Meier, for death from any cause. "
                if survival
                else "Aalen-Johansen, with death and transplant competing. "
            )
            + "Brackets and bands are 95% intervals. "
            + (
                f"{late:,} were enrolled after the origin, and are at risk only from then."
                if late
                else ""
            )
        )
        show_censoring(clinic, chosen)
        flat = pd.DataFrame(map(_flat, table)).assign(grouped_by=chosen.grouping)
        offer_table(clinic, flat, "incidence")


def _row(group: dict[str, Any], heading: str) -> dict[str, str]:
    """One group's incidence figures as cells of text. `heading` titles the column of incidence."""
    share = group["reason"] if group["incidence"] is None else f"{group['incidence']:.1%}"
    limits = (
        " ({:.1%} to {:.1%})".format(*group["incidence_interval"])
        if group["incidence_interval"]
        else ""
    )
    return {
        "Group": group["group"],
        "Patients": f"{group['patients']:,}",
        "Events": f"{group['events']:,}",
        heading: share + limits,
        "At risk then": f"{group['at_risk']:,}",
        "Per 100 person-years": "{:.2f} ({:.2f} to {:.2f})".format(
            group["rate_per_100_years"], *group["rate_interval"]
        ),
    }


def _flat(group: dict[str, Any]) -> dict[str, Any]:
    """One group's incidence figures for export, with each interval as a low and a high column."""
    flat = {name: value for name, value in group.items() if not name.endswith("_interval")}
    for name in ("incidence", "rate"):
        flat[f"{name}_low"], flat[f"{name}_high"] = group[f"{name}_interval"] or (None, None)
    return flat


def _show_cox(clinic: Clinic, chosen: Cohort) -> list[str]:
    """Draw a Cox model of the terms that the user chooses, and return them."""
    st.subheader("Cox model", anchor=False)
    labels = {comparison.GROUP: "These groups"} | {
        name: each.label for name, each in chosen.baseline_fields.items()
    }
    names = st.multiselect(
        "Terms",
        labels,
        ["age", "sex"],
        labels.__getitem__,
        key="cox terms",
        persist_state="session",
    )
    if not names:
        return names
    fit = comparison.cox(chosen, names)
    if isinstance(fit.ratios, CannotAssess):
        st.info(plain(fit.ratios.reason))
    else:
        show_figure(clinic, forest_plot(fit.ratios), "forest")
        ratios = [{"term": each.term, **vars(each.ratio), "p": each.p} for each in fit.ratios]
        offer_table(clinic, pd.DataFrame(ratios).rename(columns={"value": "hazard_ratio"}), "cox")
    st.caption(
        f"{fit.patients:,} patients and {fit.events:,} events; {fit.lacking:,} left out for a "
        "missing value. Each ratio is cause-specific, and adjusted for the others. It needs "
        f"{EVENTS_PER_TERM} events a term."
    )
    return names
