"""Linked charts: clicking a bar in one narrows all the others."""

from functools import partial

import streamlit as st

from liverrisk.records.cohort import FIELDS, Filters, Selection
from liverrisk.registry.cohort import counts
from liverrisk.reports.cohort_charts import band_counts
from liverrisk.ui.cohort_parts import counted_sets, show_patients, show_tally
from liverrisk.ui.markdown import plain
from liverrisk.ui.page import NO_TOOLBAR, Clinic, done, refusals
from liverrisk.workflows import cohort

_FILTERS, _CHANGES = "cohort filters", "cohort filter changes"


def current_filters() -> Filters:
    return dict(st.session_state.get(_FILTERS, {}))


def show_filters(clinic: Clinic) -> None:
    filters, saved = current_filters(), cohort.saved(clinic.registry)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="filters"):
        for name, bands in filters.items():
            label = plain(f"{FIELDS[name].label}: {', '.join(bands)}")
            st.button(
                label,
                icon=":material/close:",
                key=f"clear {name}",
                on_click=_set,
                args=({**filters, name: []},),
            )
        if filters:
            with (
                st.popover(
                    "Save this cohort", key=f"save {list(saved)}", disabled=not clinic.may_record
                ),
                st.form("save cohort", border=False),
                refusals(),
            ):
                name = st.text_input("Its name")
                if st.form_submit_button("Save", type="primary"):
                    cohort.save(clinic.registry, clinic.actor, name, filters)
                    done("Cohort saved.")
            st.button("Clear all", type="tertiary", on_click=_set, args=({},))
        else:
            st.caption("Everyone. Click bars under Explore to narrow the cohort.", width="content")
        if saved and (opened := st.menu_button("Open a saved cohort", saved, format_func=plain)):
            _set(saved[opened])
            st.rerun()
        for name in (each for each in saved if saved[each] == filters):
            if clinic.may_record and st.button(
                plain(f"Delete “{name}”"), type="tertiary", key=f"delete {name}"
            ):
                cohort.delete(clinic.registry, clinic.actor, name)
                done("Deleted.")


def show_charts(clinic: Clinic, selection: Selection) -> None:
    chosen = cohort.select(clinic.registry, selection)
    show_tally(chosen)
    with st.grid(5, min_column_width=230, border=True, gap="xsmall"):
        for name, own in counts(clinic.registry, selection).items():
            # A new key after each change clears the chart's own selection, so any bar can be next.
            key = f"bands-{name}-{st.session_state.get(_CHANGES, 0)}"
            with st.container(gap="xsmall", key=f"field-{name}"):
                st.markdown(f"**{plain(FIELDS[name].label)}**")
                figure = band_counts(own, selection.filters.get(name, []))
                st.plotly_chart(
                    figure,
                    config=NO_TOOLBAR,
                    key=key,
                    on_select=partial(_toggle, name, key),
                    selection_mode="points",
                )
    show_patients(clinic, counted_sets(chosen), "explore")


def _toggle(name: str, key: str) -> None:
    filters = current_filters()
    clicked = {point["customdata"] for point in st.session_state[key]["selection"]["points"]}
    kept = clicked.symmetric_difference(filters.get(name, []))
    _set({**filters, name: [band for band in FIELDS[name].bands if band in kept]})


def _set(filters: Filters) -> None:
    st.session_state[_FILTERS] = {
        name: bands for name, bands in filters.items() if bands and name in FIELDS
    }
    st.session_state[_CHANGES] = st.session_state.get(_CHANGES, 0) + 1
