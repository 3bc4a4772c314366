"""The Cohort page's filters and Explore tab, where clicking a bar narrows all the other charts."""

from collections.abc import Mapping
from functools import partial

import streamlit as st

from liverrisk.records.cohort import UNKNOWN, Field, Filters, Selection, in_units
from liverrisk.reports.charts.cohort import band_counts
from liverrisk.ui import forms
from liverrisk.ui.cohort.parts import counted_sets, show_censoring, show_patients, show_tally
from liverrisk.ui.common.address import asked_for, show_in_address, stand_in
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import NO_TOOLBAR, Clinic
from liverrisk.ui.forms import Form
from liverrisk.workflows.cohort import cohorts
from liverrisk.workflows.cohort.extra_fields import fields_of

_FILTERS, _CHANGES = "cohort filters", "cohort filter changes"


def current_filters() -> Filters:
    """A copy of this session's cohort filters: the chosen bands of each field."""
    return dict(st.session_state.get(_FILTERS, {}))


def follow_cohort_link(clinic: Clinic) -> None:
    """Open the saved cohort that a link asks for, and keep the one on show in the address."""
    saved = {stand_in(name): each for name, each in cohorts.saved_cohorts(clinic.registry).items()}
    if linked := asked_for("cohort"):
        _set(saved.get(linked, {}))
        if linked not in saved:
            st.warning("That link's cohort has been deleted, so this is everyone.")
    on_show = [code for code, filters in saved.items() if filters == current_filters()]
    in_address = st.query_params.get("cohort")
    show_in_address(cohort=in_address if in_address in on_show else next(iter(on_show), None))


def show_filters(clinic: Clinic) -> None:
    """Draw a button to clear each filter in force, and those that save, open or delete a cohort."""
    filters, saved = current_filters(), cohorts.saved_cohorts(clinic.registry)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="filters"):
        for name, bands in filters.items():
            st.button(
                plain(_in_words(clinic, name, bands)),
                icon=":material/close:",
                key=f"clear {name}",
                on_click=_set,
                args=({**filters, name: []},),
            )
        if filters:
            if st.button("Save this cohort", disabled=not clinic.may_record):
                forms.dialog("Save this cohort", _save_form, clinic, filters)
            st.button("Clear all", type="tertiary", on_click=_set, args=({},))
        else:
            st.caption("Everyone. Click bars under Explore to narrow the cohort.", width="content")
        if saved and (
            opened := st.menu_button(
                "Open a saved cohort", saved, format_func=plain, key="open a saved cohort"
            )
        ):
            _set(saved[opened])
            st.rerun()
        for name in (each for each in saved if saved[each] == filters and clinic.may_record):
            forms.confirm_button(
                plain(f"Delete “{name}”"),
                f"Delete the saved cohort “{name}” for everyone? No patient's record changes.",
                partial(cohorts.delete, clinic.registry, clinic.actor, name, filters),
                "Cohort deleted.",
                key=f"delete {name}",
                type="tertiary",
            )


def _save_form(form: Form, clinic: Clinic, filters: Filters) -> None:
    st.text("\n".join(_in_words(clinic, name, bands) for name, bands in filters.items()))
    name = form.text("Its name", required=True)
    save = partial(cohorts.save, clinic.registry, clinic.actor, name, filters)
    form.submit("Save", save, "Cohort saved.")


def _in_words(clinic: Clinic, name: str, bands: list[str]) -> str:
    stored = fields_of(clinic.registry)
    if name not in stored:
        return f"A withdrawn field: {', '.join(bands)}"
    shown = in_units(stored, clinic.units)[name]
    labels = dict(zip(stored[name].bands, shown.bands, strict=True))
    return f"{shown.label}: {', '.join(labels.get(band, band) for band in bands)}"


def show_charts(clinic: Clinic, selection: Selection) -> None:
    """Draw a bar chart of patients for each field. Clicking a bar toggles it in the filters."""
    chosen = cohorts.select(clinic.registry, selection).in_units(clinic.units)
    show_tally(chosen)
    if chosen.rows["is_late"].any() or (chosen.rows.empty and chosen.excluded):
        show_censoring(clinic, chosen)
    counts, baseline = cohorts.count_by_band(clinic.registry, selection), chosen.baseline_fields
    shown = {
        name: each
        for name, each in chosen.fields.items()
        if name in selection.filters or sum(counts[name].values()) > counts[name][UNKNOWN]
    }
    _show_bars({name: shown[name] for name in shown if name in baseline}, counts, selection.filters)
    unknown = "; ".join(each.label for name, each in baseline.items() if name not in shown)
    st.caption(
        plain(
            "These are as known at the time origin. A risk factor with no date counts from when it "
            "was imported; until then, cirrhosis is judged by biopsy or stiffness."
            + (f" Unknown for everyone: {unknown}." if unknown else "")
        )
    )
    st.markdown("**Known only later.** :gray[These describe the cohort, and cannot predict.]")
    later = {name: each for name, each in shown.items() if name not in baseline}
    _show_bars(later, counts, selection.filters)
    show_patients(clinic, chosen, counted_sets(chosen), "explore", ["age", "aetiology"])


def _show_bars(
    fields: Mapping[str, Field], counts: Mapping[str, Mapping[str, int]], filters: Filters
) -> None:
    with st.grid(5, min_column_width=230, border=True, gap="xsmall"):
        for name, field in fields.items():
            # A new key after each change clears the chart's own selection, so any bar can be next.
            key = f"bands-{name}-{st.session_state.get(_CHANGES, 0)}"
            with st.container(gap="xsmall", key=f"field-{name}"):
                st.markdown(f"**{plain(field.label)}**")
                st.plotly_chart(
                    band_counts(counts[name], filters.get(name, []), field.bands),
                    config=NO_TOOLBAR,
                    key=key,
                    on_select=partial(_toggle, name, list(counts[name]), key),
                    selection_mode="points",
                    alt=f"Patients by {field.label}",
                )


def _toggle(name: str, bands: list[str], key: str) -> None:
    """Add the clicked bars of the chart `key` to field `name`'s filter, or remove them from it."""
    filters = current_filters()
    clicked = {point["customdata"] for point in st.session_state[key]["selection"]["points"]}
    kept = clicked.symmetric_difference(filters.get(name, []))
    _set({**filters, name: [band for band in bands if band in kept]})


def _set(filters: Filters) -> None:
    """Replace the session's filters, dropping any that are empty."""
    st.session_state[_FILTERS] = {name: bands for name, bands in filters.items() if bands}
    st.session_state[_CHANGES] = st.session_state.get(_CHANGES, 0) + 1
