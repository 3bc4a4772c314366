"""The list of who needs something done, and the loose ends from before go-live."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from liverrisk.clinical.plan import LAPSED_MONTHS
from liverrisk.clinical.steps import Status
from liverrisk.registry import worklist
from liverrisk.registry.worklist import Filter
from liverrisk.ui.markdown import plain
from liverrisk.ui.next_step import badge, step_dialog
from liverrisk.ui.page import Clinic, counted, done, download, refusals
from liverrisk.ui.picker import open_patient
from liverrisk.workflows import corrections, inbox
from liverrisk.workflows.follow_up import close_loose_ends
from liverrisk.workflows.worklist import HAS_NOTE, NEEDS_ACTION, export_csv

_PER_PAGE = 20
LOOSE_ENDS = Filter(NEEDS_ACTION, loose_ends=True)


def show_unmatched(clinic: Clinic) -> None:
    waiting = {
        "unmatched image": corrections.waiting_images(clinic.registry)["sha256"].nunique(),
        "implausible result": len(corrections.held_labs(clinic.registry)),
        "refused inbox file": len(inbox.problems(clinic.registry)),
    }
    if listed := ", ".join(counted(count, what) for what, count in waiting.items() if count):
        st.page_link("pages/imports.py", label=f":orange-badge[Waiting for a person] {listed}")


def show_main_list(clinic: Clinic) -> None:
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
            worklist.owners(clinic.registry),
            None,
            placeholder="Any owner",
            label_visibility="collapsed",
            width=220,
            key="worklist owner",
            persist_state="page",
        )
        export = st.container(width="content")
    everyone = Filter(tuple(Status), search, owner, None if search.strip() else False)
    counts = worklist.counts(clinic.registry, everyone)
    chosen = st.pills(
        "Show",
        [*map(str, Status), HAS_NOTE],
        selection_mode="multi",
        format_func=lambda each: f"{each} {counts.get(each, 0):,}",
        label_visibility="collapsed",
        key="statuses",
        persist_state="page",
    )
    wanted = replace(everyone, marks=tuple(chosen or (Status if search.strip() else NEEDS_ACTION)))
    with export:
        download(
            "Export",
            partial(export_csv, clinic.registry, wanted),
            "worklist.csv",
            lambda: worklist.rows(clinic.registry, wanted)["patient_id"],
        )
    _show_rows(clinic, wanted, worklist.counts(clinic.registry, wanted)[None])


def show_loose_ends(clinic: Clinic, counts: dict[str | None, int]) -> None:
    st.caption(
        "Scans from over a month before go-live that have no reading, and recalls that were over "
        f"{LAPSED_MONTHS} months overdue by then. Positive results are never here: they stay on "
        "the main list, to be reviewed one by one."
    )
    unread, lapsed = counts.get(Status.AWAITING_REPORT, 0), counts.get(Status.OVERDUE, 0)
    if clinic.may_record and (unread or lapsed):
        with st.form("loose ends"), refusals():
            reason = st.text_input("Reason, for the record")
            actions = (
                (Status.AWAITING_REPORT, unread, f"Close {counted(unread, 'unread scan')}"),
                (
                    Status.OVERDUE,
                    lapsed,
                    f"Move {counted(lapsed, 'lapsed recall')} to the main list",
                ),
            )
            with st.container(horizontal=True):
                pressed = [
                    status
                    for status, count, label in actions
                    if st.form_submit_button(label, disabled=not count)
                ]
            if pressed:
                closed = close_loose_ends(
                    clinic.registry, clinic.actor, pressed, reason, clinic.today
                )
                done(f"{counted(closed, 'loose end')} dealt with.")
    _show_rows(clinic, LOOSE_ENDS, unread + lapsed)


def _show_rows(clinic: Clinic, wanted: Filter, total: int) -> None:
    if total == 0:
        st.markdown("Nobody here.")
        return
    rows, pages = (
        st.container(key=f"worklist-{'loose' if wanted.loose_ends else 'main'}", gap="xsmall"),
        -(-total // _PER_PAGE),
    )
    page = st.pagination(pages, key=f"page {wanted} {pages}") if pages > 1 else 1
    shown = worklist.rows(clinic.registry, wanted, _PER_PAGE, (page - 1) * _PER_PAGE)
    clinic.views("Worklist", shown["patient_id"])
    with rows:
        for row in shown.itertuples():
            _show_row(clinic, row, f"{wanted.loose_ends} {row.patient_key!r} {row.subject!r}")


def _show_row(clinic: Clinic, row: Any, key: str) -> None:
    who, what, handling, act = st.columns(
        [2.4, 7, 2, 0.9], vertical_alignment="center", gap="xsmall"
    )
    label = plain(f"{row.patient_id} · {row.name}" if row.name else row.patient_id)
    if who.button(f"**{label}**", key=f"open {key}", type="tertiary"):
        open_patient(row.patient_id)
    due = "" if pd.isna(row.due) else f", due {row.due:%Y-%m-%d}"
    what.markdown(
        f"{badge(Status(row.status))} **{plain(row.action)}**{due}  "
        f"\n:small[:gray[{plain(f'{row.reason} {row.notes}')}]]"
    )
    handled = [
        row.owner,
        pd.notna(row.booked) and f"booked for {row.booked:%Y-%m-%d}",
        row.contacts and counted(row.contacts, "contact attempt"),
    ]
    handling.caption(plain(" · ".join(filter(None, handled))))
    if clinic.may_record and row.subject and act.button("Act", key=f"act {key}"):
        step_dialog(clinic, row.patient_id, row.subject)
