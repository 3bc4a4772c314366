"""The worklist of patients who need something done, and its loose ends.

Loose ends are old unread scans, lapsed recalls and cancers from before go-live, the day on which
the clinic began to use LiverRisk. They are listed apart.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from liverrisk.clinical.surveillance.plan import LAPSED_MONTHS
from liverrisk.clinical.surveillance.steps import Status
from liverrisk.records.worklist import Column, Filter, Order, RowKey
from liverrisk.ui import forms
from liverrisk.ui.common.fragments import as_fragment
from liverrisk.ui.common.page import Clinic, counted, download
from liverrisk.ui.common.patient_picker import open_patient
from liverrisk.ui.worklist import bulk
from liverrisk.ui.worklist.next_step import step_dialog
from liverrisk.ui.worklist.table import show_table
from liverrisk.workflows.caching import facts_revision
from liverrisk.workflows.imports import matching, waiting
from liverrisk.workflows.patient import corrections
from liverrisk.workflows.worklist import browsing
from liverrisk.workflows.worklist.actions import close_loose_ends
from liverrisk.workflows.worklist.entries import (
    CLEAR_TO_ACCEPT,
    ESCALATED,
    HAS_NOTE,
    NEEDS_ACTION,
    export_csv,
)
from liverrisk.workflows.worklist.risks import with_risks

LOOSE_ENDS = Filter(NEEDS_ACTION, loose_ends=True)
_ASKED_FOR, _ORDER = "dialog asked for", "worklist order"


def show_unmatched(clinic: Clinic) -> None:
    """Link to the Imports page with counts of what waits there for a person, if anything does."""
    registry = clinic.registry
    counts = {
        "unmatched image": matching.waiting_images(registry)["sha256"].nunique(),
        "unmatched CT or MRI scan": len(matching.waiting_studies(registry)),
        "implausible result": len(corrections.held_labs(registry)),
        "open question": sum(not each.is_unknown_test for each in waiting.open_questions(registry)),
        "refused file": sum(not each.is_left_out for each in waiting.problems(registry)),
    }
    if listed := ", ".join(counted(count, what) for what, count in counts.items() if count):
        st.page_link("pages/imports.py", label=f":orange-badge[Waiting for a person] {listed}")


def show_main_list(clinic: Clinic) -> None:
    """Draw the worklist with its search, filters and export. At first it lists who needs action."""
    with st.container(horizontal=True, vertical_alignment="center"):
        search = st.text_input(
            "Search",
            placeholder="Search everyone, by ID or name",
            icon=":material/search:",
            key="worklist search",
            persist_state="page",
            label_visibility="collapsed",
        )
        owner = st.selectbox(
            "Owner",
            browsing.owners(clinic.registry),
            None,
            placeholder="Any owner",
            label_visibility="collapsed",
            width=220,
            key="worklist owner",
            persist_state="page",
        )
        export = st.container(width="content")
    everyone = Filter((*Status, CLEAR_TO_ACCEPT), search, owner, None if search.strip() else False)
    counts = browsing.count_rows(clinic.registry, everyone)
    clear = counts.get(CLEAR_TO_ACCEPT, 0)
    marks = [*map(str, Status), ESCALATED, HAS_NOTE]
    if clear or CLEAR_TO_ACCEPT in st.session_state.get("statuses", ()):
        marks.append(CLEAR_TO_ACCEPT)
    chosen = st.pills(
        "Show",
        marks,
        selection_mode="multi",
        format_func=lambda each: f"{each} {counts.get(each, 0):,}",
        label_visibility="collapsed",
        key="statuses",
        persist_state="page",
    )
    usual = everyone.marks if search.strip() else NEEDS_ACTION
    wanted = replace(everyone, marks=tuple(chosen or usual), order=_order())
    if (escalated := counts.get(ESCALATED)) and not (chosen or search.strip()):
        st.button(
            f":red-badge[{ESCALATED}] {counted(escalated, 'patient')} declined, or could not be "
            "reached",
            type="tertiary",
            on_click=partial(st.session_state.update, statuses=[ESCALATED]),
        )
    if clear and not (chosen or search.strip()):
        st.page_link(
            "pages/reports.py",
            label=f":violet-badge[Awaiting report] {counted(clear, 'more patient')} with only "
            "clear reports to accept, which the Reports page does in one step",
        )
    with export:
        download(
            "Export",
            partial(export_csv, clinic.registry, wanted, clinic.today),
            "worklist.csv",
            lambda: browsing.patient_ids(clinic.registry, wanted),
        )
    _show_rows(clinic, wanted, browsing.count_rows(clinic.registry, wanted)[None])


def show_loose_ends(clinic: Clinic, counts: dict[str | None, int]) -> None:
    """List what was left open before go-live, with buttons to deal with each kind in bulk.

    `counts` has the number of loose ends for each status.
    """
    st.caption(
        "Scans from over a month before go-live that have no reading, recalls that were over "
        f"{LAPSED_MONTHS} months overdue by then, and cancers that were diagnosed over a year "
        "before it, or that a problem list knew with nothing recent. "
        "Other positive results stay on the main list, to be reviewed one by one. "
        "Clear reports are better accepted together, on the Reports page, than closed."
    )
    labels = {
        Status.AWAITING_REPORT: lambda number: f"Close {counted(number, 'unread scan')}",
        Status.OVERDUE: lambda number: f"Move {counted(number, 'lapsed recall')} to the main list",
        Status.POSITIVE: lambda number: f"Close {counted(number, 'earlier cancer')}",
    }
    open_ends = {status: number for status in labels if (number := counts.get(status))}
    if clinic.may_record and open_ends:
        with forms.on_page("loose ends") as form:
            reason = form.text("Reason, for the record", required=True)
            for status, number in open_ends.items():
                close = partial(
                    close_loose_ends, clinic.registry, clinic.actor, [status], reason, clinic.today
                )
                # The label holds the count, so a press is not carried out on a list that has grown.
                form.submit(
                    labels[status](number),
                    close,
                    lambda closed: f"{counted(closed, 'loose end')} dealt with.",
                    type="secondary",
                )
    _show_rows(clinic, replace(LOOSE_ENDS, order=_order()), sum(open_ends.values()))


def _order() -> Order:
    """How this session has sorted the worklist."""
    order: Order = st.session_state.get(_ORDER, Order())
    return order


def _show_rows(clinic: Clinic, wanted: Filter, total: int) -> None:
    """Draw one page of the `total` worklist rows that match `wanted`, and log the view."""
    name, pages = "loose" if wanted.loose_ends else "main", -(-total // browsing.ROWS_PER_PAGE)
    place = st.container(key=f"worklist-{name}")
    page = st.pagination(pages, key=f"page {wanted} {pages}") if pages > 1 else 1
    shown = browsing.page_of_rows(clinic.registry, wanted, page)
    shown = with_risks(clinic.registry, shown, clinic.today)
    if total:
        clinic.log_view("Worklist", shown["patient_id"])
    with place:
        show_table(
            shown,
            f"rows-{name}",
            today=clinic.today,
            order=wanted.order,
            first_keys=browsing.first_keys(clinic.registry, wanted) if clinic.may_record else [],
            bulk_buttons=list(bulk.BUTTONS) if clinic.may_record else [],
            selection_id=bulk.selection_id(),
            on_press=_answer_press,
        )


def _answer_press(pressed: dict[str, Any]) -> None:
    """Answer a press in the table. This is a callback, so the list is not drawn again first."""
    match pressed:
        case {"open": patient_id}:
            open_patient(patient_id)
        case {"sort": heading}:
            order = Order(Column(heading))
            st.session_state[_ORDER] = replace(order, is_reversed=order == _order())
        case {"act": _} | {"bulk": _}:
            st.session_state[_ASKED_FOR] = pressed
            st.rerun(_ASKED_FOR)


def add_dialogs(clinic: Clinic) -> None:
    """Let the table's buttons open their dialogs without the list being drawn again."""
    drawn_at = facts_revision(clinic.registry)

    def open_dialog() -> None:
        match st.session_state.pop(_ASKED_FOR, None) if clinic.may_record else None:
            case {"act": [patient_id, step_key]}:
                step_dialog(clinic, patient_id, step_key)
            case {"bulk": button, "rows": rows}:
                bulk.bulk_dialog(clinic, button, [RowKey(*each) for each in rows])

    as_fragment(
        clinic,
        open_dialog,
        open_dialog,
        is_outdated=lambda: facts_revision(clinic.registry) != drawn_at,
        key=_ASKED_FOR,
    )
