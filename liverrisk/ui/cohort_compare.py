"""Groups side by side: incidence, the baseline table and a Cox model."""

from typing import Any

import pandas as pd
import streamlit as st

from liverrisk.records.cohort import AT_ORIGIN, TODAYS, Endpoint, Selection
from liverrisk.records.standing import CannotAssess
from liverrisk.reports.cohort_charts import forest_plot, incidence_curves
from liverrisk.stats.hazard_ratios import EVENTS_PER_TERM
from liverrisk.ui.cohort_parts import (
    counted_sets,
    offer_table,
    show_figure,
    show_patients,
    show_table,
    show_tally,
)
from liverrisk.ui.markdown import plain
from liverrisk.ui.page import Clinic
from liverrisk.workflows import cohort, comparison
from liverrisk.workflows.cohort import Cohort, followed

_SAVED, _NOTHING = "saved", "nothing"


def show_comparison(clinic: Clinic, selection: Selection) -> None:
    saved = cohort.saved(clinic.registry)
    ways = ({_SAVED: "Saved cohorts"} if saved else {}) | AT_ORIGIN | {_NOTHING: "Nothing"}
    with st.container(horizontal=True):
        by = st.selectbox(
            "Group by",
            ways,
            list(ways).index("aetiology"),
            ways.__getitem__,
            width=240,
            key="group by",
            persist_state="session",
        )
        years = st.number_input(
            "At, in years",
            0.5,
            50.0,
            5.0,
            1.0,
            "%g",
            width=130,
            key="at years",
            persist_state="session",
        )
        names = st.multiselect("Cohorts", saved, list(saved)[:2]) if by == _SAVED else []
    if by == _SAVED and not names:
        return
    chosen = (
        cohort.select_saved(clinic.registry, selection, names)
        if names
        else cohort.select(clinic.registry, selection, None if by == _NOTHING else by)
    )
    show_tally(chosen)
    if names and selection.filters:
        st.caption("Saved cohorts have their own filters, so those above do not apply here.")
    if any(TODAYS in each for each in (chosen.selection.filters, *(saved[name] for name in names))):
        st.warning(
            "Surveillance today depends on the outcome, so incidence would mislead. Remove that "
            "filter."
        )
    elif len(chosen.rows):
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
            _show_cox(clinic, chosen)
    show_patients(clinic, counted_sets(chosen), "compare")


def _show_incidence(clinic: Clinic, chosen: Cohort, years: float) -> None:
    survival, origin = chosen.selection.endpoint is Endpoint.DEATH, chosen.selection.origin
    table, tested = comparison.incidence_table(chosen, years), comparison.difference(chosen)
    groups = {name: followed(rows) for name, rows in chosen.groups.items()}
    groups = {name: own for name, own in groups.items() if not comparison.thin_start(own)}
    curves, figures = st.columns(2, gap="large")
    if groups:
        with curves:
            title = "Survival" if survival else "Cumulative incidence of HCC"
            show_figure(
                clinic,
                incidence_curves(groups, title, origin[0].lower() + origin[1:], survival=survival),
                "incidence",
            )
    with figures.container(key="incidence-table"):
        show_table(
            pd.DataFrame(
                [_row(each, f"{chosen.selection.endpoint} by {years:g} y") for each in table]
            )
        )
        if isinstance(tested, CannotAssess):
            st.markdown(tested.reason)
        else:
            st.markdown(
                f"{tested[0]}: **p {'< 0.001' if tested[1] < 0.001 else f'= {tested[1]:.3f}'}**"
            )
        late = int((chosen.rows["entry"] > 0).sum())
        st.caption(
            (
                "Kaplan-Meier, for death from any cause. "
                if survival
                else "Aalen-Johansen, with death and transplant competing. "
            )
            + "Brackets and bands are 95% intervals. Follow-up ends at the last record. "
            + f"{late:,} were enrolled after the origin, and are at risk only from then."
            * bool(late)
        )
        offer_table(clinic, pd.DataFrame(map(_flat, table)), "incidence")


def _row(group: dict[str, Any], heading: str) -> dict[str, str]:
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
    flat = {name: value for name, value in group.items() if not name.endswith("_interval")}
    for name in ("incidence", "rate"):
        flat[f"{name}_low"], flat[f"{name}_high"] = group[f"{name}_interval"] or (None, None)
    return flat


def _show_cox(clinic: Clinic, chosen: Cohort) -> None:
    st.subheader("Cox model", anchor=False)
    labels = {comparison.GROUP: "These groups", **AT_ORIGIN}
    names = st.multiselect(
        "Terms",
        labels,
        ["age", "sex"],
        labels.__getitem__,
        key="cox terms",
        persist_state="session",
    )
    if not names:
        return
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
