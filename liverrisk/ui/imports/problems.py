"""On the Imports page: what imports could not store, and each import's counts of its records."""

from functools import partial
from pathlib import Path

import pandas as pd
import streamlit as st

from liverrisk.intake.left_out import LeftOutRule
from liverrisk.ui import forms
from liverrisk.ui.common.long_lists import MOST_SHOWN, show_how_many_more
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import Clinic, finish_change, showing_refusals
from liverrisk.ui.common.patient_picker import UPLOADING, preselect
from liverrisk.ui.common.wording import as_shown, time_column
from liverrisk.ui.imports.questions import outcome_text
from liverrisk.ui.upload.draft import UploadDraft, begin, current_draft
from liverrisk.ui.upload.preview import show_refusal_groups, show_rows
from liverrisk.workflows.imports import accounts, waiting
from liverrisk.workflows.imports.waiting import Problem

_MOST_ROWS = 200


def show_problems(clinic: Clinic, folder: Path | None, problems: list[Problem]) -> None:
    """List the files that imports refused or left out, with buttons to retry, open or dismiss them.

    `folder` is the watched inbox, or `None` if there is none.
    """
    if problems and st.button("Try them all again", help="For example, after adding patients."):
        with showing_refusals():
            counts = waiting.try_again(clinic.registry, clinic.actor, clinic.today, folder)
            if counts.received:
                finish_change(outcome_text(counts))
            st.warning("None of these can be read again. Import the files themselves.")
    for problem in problems[:MOST_SHOWN]:
        with st.container(border=True), showing_refusals():
            _show_problem(clinic, folder, problem)
    show_how_many_more(len(problems))
    if folder is None:
        st.caption("No folder is watched. Name one as `inbox` in the settings file.")
    else:
        st.caption(plain(f"Watching {folder}. A subfolder's name is the source of its files."))


def show_accounts(clinic: Clinic) -> None:
    """List how many records each import stored, already had, held, refused or left out."""
    listing = accounts.latest_accounts(clinic.registry)
    if listing.empty:
        st.markdown("Nothing has arrived yet.")
        return
    names = ["Import", "When (UTC)", "By", "Files"]
    names += ["Stored", "Already there", "Held", "Refused", "Left out"]
    st.dataframe(
        listing.set_axis(names, axis=1),
        hide_index=True,
        placeholder="",
        column_config={names[1]: time_column()},
    )
    if left_out := accounts.left_out(clinic.registry):
        st.markdown("**Left out by a rule.** To change an answer, forget it under Saved answers.")
        rows = [(name, count, LeftOutRule(rule).label) for rule, name, count in left_out]
        st.dataframe(pd.DataFrame(rows, columns=["What", "How many", "Rule"]), hide_index=True)


def _show_problem(clinic: Clinic, folder: Path | None, problem: Problem) -> None:
    key = f"{problem.account_id} {problem.is_left_out} {problem.files[0]}"
    ending = "left out" if problem.is_left_out else "refused"
    is_grouped = problem.count > 1 and bool(problem.reasons)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.text(
            as_shown(
                f"{problem.title} · {problem.arrived_at:%Y-%m-%d} · {problem.by}\n"
                f"{problem.count:,} {ending}. {'' if is_grouped else problem.first_reason}"
            ),
            width="stretch",
        )
        shows_all = problem.count > 1 and st.toggle("Show each", key=f"each {key}")
        if st.button("Open in the preview", key=f"open {key}"):
            _open_in_preview(clinic, folder, problem)
        if st.button("Dealt with", key=f"dismiss {key}"):
            forms.confirm(
                "Remove from the list",
                f"What was {ending} from {problem.title} will not be stored, or tried again.",
                "Remove",
                partial(waiting.dismiss, clinic.registry, clinic.actor, problem),
                "Removed from the list. The file is untouched.",
            )
    if is_grouped and not shows_all:
        show_refusal_groups(problem.reasons, f"reasons-{key}")
    if shows_all:
        items = waiting.problem_items(clinic.registry, problem).head(_MOST_ROWS)
        clinic.log_view("Refused rows", items["patient_id"].dropna().unique())
        rows = [
            {
                "Where": each["place"]
                if pd.isna(each["row_number"])
                else f"Row {each['row_number']:.0f}",
                "Why": each["reason"],
            }
            for each in items.to_dict("records")
        ]
        show_rows(rows, f"problem-{key}")


def _open_in_preview(clinic: Clinic, folder: Path | None, problem: Problem) -> None:
    """Go to the Upload page with a problem's rows and files, unless another upload is unsaved."""
    if current_draft().has_work and not current_draft().reopened:
        st.warning("An upload has not been saved yet. Save or clear it on the Upload page first.")
        return
    reopened, choices = waiting.reopen_problem(clinic.registry, problem, folder)
    begin(UploadDraft(patient_id=choices.patient_id, reopened=reopened, start=choices))
    preselect(UPLOADING, choices.patient_id)
    st.switch_page("pages/upload.py")
