"""What the board confirms and decides about one case."""

from dataclasses import replace
from datetime import timedelta

import streamlit as st

from liverrisk.clinical.stage import stage_of
from liverrisk.clinical.steps import months_after
from liverrisk.records.board import (
    NEEDS_NO_TASK,
    STAGING_QUESTIONS,
    Case,
    Decision,
    LiverFunction,
    Task,
)
from liverrisk.records.tumour import Appearance, Lirads, Therapy
from liverrisk.ui.fields import choice, select
from liverrisk.ui.markdown import plain
from liverrisk.ui.page import day_input, done, refusals
from liverrisk.workflows.board import Board
from liverrisk.workflows.case_sheet import diagnosis_day, latest_reading, proposed_staging
from liverrisk.workflows.patients import history_of

_PLANS = (
    *map(str, Therapy),
    "Transplant assessment",
    "Biopsy",
    "Repeat imaging",
    "Discuss again",
    *NEEDS_NO_TASK,
)


@st.dialog("Staging", width="large")
def staging_dialog(board: Board, case: Case) -> None:
    history = history_of(board.registry, case.patient_id, board.today)
    latest, start = latest_reading(history), proposed_staging(history, case.notes.staging)
    if not (latest and start):
        st.info("Record the CT or MRI findings first.")
        return
    report, reading = latest
    st.markdown(
        f"**{plain(case.patient_id)}**: which lesions of the {report.modality} of {report.date} "
        "count as tumour?"
    )
    counted = tuple(
        each.number
        for each in reading.lesions
        if each.appearance is not Appearance.GONE
        and st.checkbox(
            f"Lesion {each.number}: {each.size_mm:g} mm, {each.category or 'benign'}",
            each.number in start.counted,
        )
    )
    with st.container(horizontal=True, gap="large"):
        function = choice("Liver function", list(LiverFunction), start.function)
        recorded = history.patient.performance_status
        status = choice(
            "Performance status, from the tumour alone"
            + ("" if recorded is None else f" (overall: {recorded})"),
            range(5),
            start.performance_status,
        )
    with st.grid(3):
        answers = {
            name: choice(label, [True, False], getattr(start, name))
            for name, label in STAGING_QUESTIONS.items()
        }
    staging = replace(
        start, counted=counted, function=function, performance_status=status, **answers
    )
    stage = stage_of(reading, staging, history)
    st.markdown(f"**{stage.bclc}.** {plain(stage.first_option or '; '.join(stage.lacks))}")
    if st.button("Confirm the staging", type="primary"):
        with refusals():
            board.confirm_staging(case, staging)
            done("Staging confirmed.")


@st.dialog("Decision", width="large")
def decision_dialog(board: Board, case: Case) -> None:
    history, earlier = history_of(board.registry, case.patient_id, board.today), case.notes.decision
    st.markdown(f"**{plain(case.patient_id)}**: {plain(case.notes.question)}")
    plans = list(dict.fromkeys([*_PLANS, *([earlier.plan] if earlier else [])]))
    plan = select(
        "Decision",
        plans,
        earlier and earlier.plan,
        "Choose, or type another",
        accept_new_options=True,
    )
    reasons = st.text_area("Reasons", earlier.reasons if earlier else "", height=80)
    hcc_on = diagnosis_day(history)
    if hcc_on:
        latest = latest_reading(history)
        definite = any(
            each.category is Lirads.LR_5 or each.appearance is Appearance.PROVEN_HCC
            for each in (latest[1].lesions if latest else ())
        )
        proposed = bool(earlier.hcc_on) if earlier else definite
        if not st.checkbox(
            f"The diagnosis is HCC. Signing records it, dated at the study of {hcc_on}", proposed
        ):
            hcc_on = None
    tasks: list[Task] = []
    while task := task_fields(
        board, len(tasks) + 1, next(iter(earlier.tasks[len(tasks) :]), None) if earlier else None
    ):
        tasks.append(task)
    if st.button("Save the decision", type="primary"):
        with refusals():
            board.decide(case, Decision(plan or "", reasons, tuple(tasks), hcc_on))
            done("Decision saved.")


def task_fields(board: Board, number: int, earlier: Task | None) -> Task | None:
    """Filling one in offers the next."""
    soon = max(board.meeting.date, board.today) + timedelta(weeks=2)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        text = st.text_input(f"Action {number}", earlier.text if earlier else "")
        owner = st.text_input(f"Owner {number}", earlier.owner if earlier else "", width=190)
        due = day_input(
            f"Due {number}",
            earlier.due if earlier else soon,
            months_after(board.today, 24),
            width=150,
        )
        is_imaging = st.checkbox(
            "CT or MRI",
            bool(earlier and earlier.is_imaging),
            key=f"imaging {number}",
            help="Its result completes it.",
        )
    return Task(text, owner, due or soon, is_imaging) if text or owner else None
