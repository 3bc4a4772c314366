"""The dialogs in which a tumour board stages, decides, adds to or removes one patient's case."""

from dataclasses import replace
from datetime import date, timedelta
from itertools import count
from typing import Any

import streamlit as st

from liverrisk.clinical.endpoints import DEFINITE
from liverrisk.clinical.surveillance.steps import months_after
from liverrisk.clinical.tumour.resection import Resection
from liverrisk.clinical.tumour.stage import stage_of
from liverrisk.records.facts.board import (
    NEEDS_NO_TASK,
    STAGING_QUESTIONS,
    Case,
    CaseSheet,
    Decision,
    LiverFunction,
    Presentation,
    Task,
)
from liverrisk.records.facts.tumour import Appearance, Therapy
from liverrisk.records.history import History
from liverrisk.records.standing import CannotAssess
from liverrisk.ui import forms
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.forms import Form
from liverrisk.workflows.board.background import presented
from liverrisk.workflows.board.case_sheet import latest_reading, proposed_staging, why_not_stageable
from liverrisk.workflows.board.changes import changes_between
from liverrisk.workflows.board.meetings import FURTHEST_ACTION_MONTHS, LONGEST_PRESENTED, Board
from liverrisk.workflows.board.remnant import divided_liver, remnant_text
from liverrisk.workflows.policy import policy_of

_PRESENTED = {
    "history": "Short history",
    "comorbidities": "Comorbidities",
    "wishes": "The patient's wishes",
}
_STILL_HOLDS = "The decision still holds"
_PLANS = (
    *map(str, Therapy),
    "Transplant assessment",
    "Biopsy",
    "Repeat imaging",
    "Discuss again",
    *NEEDS_NO_TASK,
)


def staging_dialog(board: Board, case: Case) -> None:
    """Open the dialog that confirms a case's stage, from its lesions and the patient's fitness."""
    forms.dialog("Staging", _staging, board, case, board.history(case))


def presentation_dialog(board: Board, case: Case) -> None:
    """Open the dialog for a case's short history, comorbidities and the patient's wishes."""
    forms.dialog("History and wishes", _presentation, board, case, board.history(case))


def resection_dialog(board: Board, case: Case) -> None:
    """Open the dialog that picks a resection, and shows the liver that it would leave."""
    forms.dialog("Resection", _resection, board, case, board.history(case))


def decision_dialog(board: Board, case: Case, shown: CaseSheet) -> None:
    """Open the dialog for the board's decision, reasons and actions.

    `shown` is the case's sheet as it is on screen, on which the decision is made.
    """
    forms.dialog("Decision", _decision, board, case, board.history(case), shown)


def addendum_dialog(board: Board, case: Case) -> None:
    """Open the dialog that adds a note, and perhaps an action, to a case's signed minutes."""
    forms.dialog("Addendum", _addendum, board, case)


def removal_dialog(board: Board, case: Case) -> None:
    """Open the dialog that removes a case from the agenda, discarding its staging and decision."""
    forms.dialog("Remove from the agenda", _removal, board, case)


def _presentation(form: Form, board: Board, case: Case, history: History) -> None:
    unwritten = presented(history, case, Presentation())
    start = presented(history, case, case.notes.presentation)
    _show_whose(case)
    own = {}
    for name, label in _PRESENTED.items():
        text = form.text(label, getattr(start, name), multiline=True, height=80)
        if text == getattr(unwritten, name):
            continue  # Words that are still the record's own go on following the record.
        own[name] = text
        if not text:
            form.problem(label, "write “None” to set aside what the record says.")
        elif len(text) > LONGEST_PRESENTED:
            form.problem(label, f"keep it to {LONGEST_PRESENTED} characters, to fit the screen.")
    form.submit("Save", lambda: board.present(case, Presentation(**own)), "Saved.")


def _show_whose(case: Case) -> None:
    st.markdown(f"**{plain(case.patient_id)}**: {plain(case.notes.question)}")


def _resection(form: Form, board: Board, case: Case, history: History) -> None:
    liver, saved = divided_liver(board.registry, history), case.notes.resected_segments
    _show_whose(case)
    if isinstance(liver, CannotAssess):
        st.info(plain(f"No remnant can be given. {liver.reason}"))
    else:
        named = form.select(
            "Start from",
            {each: each.capitalize() for each in Resection},
            next((each for each in Resection if each.segments == saved), None),
            placeholder="A named resection",
        )
        removed = form.several(
            "Segments that are removed",
            {
                number: f"{number}: {each.whole_ml - each.tumour_ml:,.0f} mL"
                for number, each in liver.segment_volumes.items()
            },
            named.segments if named else saved,
            name=f"segments of {named}",
            help="Each volume is without its tumour.",
        )
        if removed:
            st.markdown(plain(remnant_text(board.registry, history, removed)))
        else:
            form.problem("Segments that are removed", "choose at least one.")
        form.submit(
            "Show it on the case", lambda: board.weigh_resection(case, removed), "Resection saved."
        )
    if saved:
        form.action("Remove it from the case", lambda: board.weigh_resection(case, ()), "Removed.")


def _staging(form: Form, board: Board, case: Case, history: History) -> None:
    latest, start = latest_reading(history), proposed_staging(history, case.notes.staging)
    if (reason := why_not_stageable(history)) or not (latest and start):
        st.info(plain(reason))
        return
    report, reading = latest
    st.markdown(
        f"**{plain(case.patient_id)}**: which lesions of the {report.modality} of "
        f"{plain(report.date)} "
        "count as tumour?"
    )
    counted = tuple(
        each.number
        for each in reading.lesions
        if each.appearance is not Appearance.GONE
        and form.checkbox(
            f"Lesion {each.number}: {each.size_mm:g} mm, {each.category or 'benign'}",
            each.number in start.counted,
        )
    )
    with st.container(horizontal=True, gap="large"):
        function = form.choice("Liver function", list(LiverFunction), start.function)
        recorded = history.patient.performance_status
        status = form.choice(
            "Performance status, from the tumour alone"
            + ("" if recorded is None else f" (overall: {recorded})"),
            range(5),
            start.performance_status,
        )
    with st.grid(3):
        answers: dict[str, Any] = {
            name: form.choice(label, [True, False], getattr(start, name))
            for name, label in STAGING_QUESTIONS.items()
        }
    sheet = form.seen(lambda: board.sheet(case), "sheet")
    evidence = "; ".join(sheet.portal_evidence)
    st.caption(plain(f"On liver function: {'; '.join(sheet.function) or 'nothing is recorded'}."))
    st.caption(plain(f"On portal pressure and bilirubin: {evidence or 'nothing is recorded'}."))
    staging = replace(
        start, counted=counted, function=function, performance_status=status, **answers
    )
    stage = stage_of(reading, staging, history, policy_of(board.registry))
    st.markdown(f"**{stage.text}.** {plain(stage.first_option or '; '.join(stage.lacks))}")
    form.submit(
        "Confirm the staging", lambda: board.confirm_staging(case, staging), "Staging confirmed."
    )


def _decision(form: Form, board: Board, case: Case, history: History, shown: CaseSheet) -> None:
    earlier = case.notes.decision
    _show_whose(case)
    plan = form.select(
        "Decision",
        _PLANS,
        earlier.plan if earlier else None,
        required=True,
        placeholder="Choose, or type another",
        accept_new_options=True,
    )
    reasons = form.text(
        "Reasons", earlier.reasons if earlier else None, required=True, multiline=True, height=80
    )
    if hcc_on := form.seen(board.hcc_date(case), "date of HCC"):
        definite = any(
            each.category in DEFINITE and each.date >= hcc_on for each in history.reports
        )
        if not form.checkbox(
            f"The diagnosis is HCC. Signing records it, dated at the study of {hcc_on}",
            bool(earlier.hcc_on) if earlier else definite,
        ):
            hcc_on = None
    tasks = _tasks(form, board, earlier.tasks if earlier else ())
    decision = Decision(plan or "", reasons, tasks, hcc_on)
    now = board.sheet(board.stored(case) or case)
    _ask_to_read(form, changes_between(shown, now))
    form.submit("Save the decision", lambda: board.decide(case, decision, now), "Decision saved.")


def _ask_to_read(form: Form, changes: dict[str, str]) -> None:
    """Say what someone else has changed behind this dialog, and hold the save until it is read."""
    if not changes:
        return
    lines = [plain(f"The {name}: {words or 'none'}") for name, words in changes.items()]
    st.warning("  \n".join(["**This case has just changed.**", *lines]))
    if not form.checkbox(_STILL_HOLDS, name=f"read {changes}"):
        form.problem(_STILL_HOLDS, "read what has just changed, and tick it if so.")


def _addendum(form: Form, board: Board, case: Case) -> None:
    text = form.text(plain(f"To the minutes for {case.patient_id}"), required=True, multiline=True)
    task = _task(form, board, 1, None)
    st.text(f"You sign as {board.actor.name}.")
    form.submit(
        "Sign the addendum", lambda: board.add_addendum(case, text, task), "Addendum added."
    )


def _removal(form: Form, board: Board, case: Case) -> None:
    lost = ["the staging that the board confirmed"] if case.notes.staging else []
    if decision := case.notes.decision:
        lost.append(f"its decision, {decision.plan}, with the reasons and any actions")
    st.warning(plain(f"Removing {case.patient_id} discards {', and '.join(lost)}."))
    reason = form.text("Why it is removed", required=True)
    form.submit("Remove the case", lambda: board.remove(case, reason), "Removed from the agenda.")


def _tasks(form: Form, board: Board, earlier: tuple[Task, ...]) -> tuple[Task, ...]:
    """Draw a row for each of a decision's actions and an empty one, and return those filled in.

    Emptying a row leaves the later ones alone.
    """
    numbers_used = form.remember("actions", set(range(len(earlier) + 1)))
    tasks = []
    for number in count(1):
        if number > max(numbers_used) + 1:
            break
        start = earlier[number - 1] if number <= len(earlier) else None
        if task := _task(form, board, number, start):
            tasks.append(task)
            numbers_used.add(number)
    return tuple(tasks)


def _task(form: Form, board: Board, number: int, earlier: Task | None) -> Task | None:
    """Draw one action's text, owner and due date, and return it, or `None` if it has no text."""
    soon = max(board.meeting.date, board.today) + timedelta(weeks=2)
    start = earlier or Task("", "", soon)
    with st.container(horizontal=True):
        text = form.text(f"Action {number}", start.text)
        owner = form.text(f"Owner {number}", start.owner, required=bool(text), width=190)
        due = form.day(
            f"Due {number}",
            start.due,
            earliest=board.meeting.date,
            latest=months_after(board.today, FURTHEST_ACTION_MONTHS),
            required=bool(text),
            width=190,
        )
        with st.container(width="content", gap=None):
            st.space(34)
            is_imaging = form.checkbox(
                "CT or MRI",
                start.is_imaging,
                name=f"imaging {number}",
                help="Its result completes it.",
            )
    if not text:
        if owner or (is_imaging and not earlier) or due not in (None, start.due):
            form.problem(
                f"Action {number}", "say what is to be done, or empty the rest of that row."
            )
        return None
    # With no valid date the form cannot be saved, but the row is in use all the same.
    return Task(text, owner, due or date.max, is_imaging)
