"""A tumour board's three views: the agenda, one case at a time, and the minutes."""

from functools import partial

import streamlit as st

from liverrisk.clinical.steps import months_after
from liverrisk.records.access import Role
from liverrisk.records.board import Case
from liverrisk.ui.case_forms import decision_dialog, staging_dialog, task_fields
from liverrisk.ui.case_view import show_case
from liverrisk.ui.markdown import plain
from liverrisk.ui.page import Clinic, as_last_drawn, counted, day_input, done, download, refusals
from liverrisk.ui.picker import open_ct, open_patient, pick_patient
from liverrisk.ui.record_forms import FINDINGS, record_dialog
from liverrisk.workflows.board import Board, proposals

_MOST_PROPOSED = 20


def show_agenda(clinic: Clinic, board: Board) -> None:
    cases = board.cases()
    clinic.views("Board agenda", _ids(cases))
    if not cases:
        st.markdown("The agenda is empty.")
    with st.container(key="worklist-agenda", gap="xsmall"):
        for number, case in enumerate(cases, start=1):
            _show_agenda_row(clinic, board, number, case)
    if _is_editable(board):
        _show_proposals(clinic, board, cases)
    download("Agenda", partial(board.as_pdf, minutes=False), "agenda.pdf", _ids(cases))


def _is_editable(board: Board) -> bool:
    return board.actor.has(Role.CLINICIAN) and not board.meeting.signed_by


def _ids(cases: list[Case]) -> list[str]:
    return [case.patient_id for case in cases]


def _show_agenda_row(clinic: Clinic, board: Board, number: int, case: Case) -> None:
    sheet, decision = board.sheet(case), case.notes.decision
    who, what, act = st.columns([2.6, 7, 2.6], vertical_alignment="center", gap="xsmall")
    if who.button(
        f"**{plain(f'{number}. {case.patient_id} · {sheet.name}')}**",
        key=f"open {case.fact_id}",
        type="tertiary",
    ):
        open_patient(case.patient_id)
    state = (
        ":green-badge[Decided]"
        if decision
        else ":orange-badge[Lacks]"
        if sheet.lacks
        else ":blue-badge[Ready]"
    )
    detail = (
        decision.plan
        if decision
        else "; ".join(each.rstrip(".") for each in sheet.lacks) or sheet.stage
    )
    what.markdown(f"{plain(case.notes.question)}  \n{state} :small[:gray[{plain(detail)}]]")
    if _is_editable(board):
        with act.container(horizontal=True, gap="xsmall", horizontal_alignment="right"):
            if st.button("Findings", key=f"findings {case.fact_id}"):
                record_dialog(clinic, case.patient_id, FINDINGS, None)
            if st.button("Take off", key=f"off {case.fact_id}"):
                with refusals():
                    board.remove(case)
                    done("Taken off the agenda.")


def _show_proposals(clinic: Clinic, board: Board, cases: list[Case]) -> None:
    proposed, wanted = proposals(clinic.registry, clinic.today), {}
    if proposed:
        clinic.views("Board proposals", (each.patient_id for each in proposed[:_MOST_PROPOSED]))
        with st.container(horizontal=True, vertical_alignment="center"):
            st.subheader(
                f"Proposed: {counted(len(proposed), 'patient')}", anchor=False, width="content"
            )
            if st.button(
                "Add all" if len(proposed) <= _MOST_PROPOSED else f"Add these {_MOST_PROPOSED}"
            ):
                wanted = {each.patient_id: each.question for each in proposed[:_MOST_PROPOSED]}
        with st.container(key="worklist-proposed", gap="xsmall"):
            for each in proposed[:_MOST_PROPOSED]:
                who, what, act = st.columns(
                    [2.6, 8.6, 1], vertical_alignment="center", gap="xsmall"
                )
                who.markdown(plain(" · ".join(filter(None, [each.patient_id, each.name]))))
                what.markdown(f"{plain(each.question)}  \n:small[:gray[{plain(each.finding)}]]")
                if act.button("Add", key=f"add {each.patient_id}"):
                    wanted = {each.patient_id: each.question}
    with st.expander("Add another patient"), st.form(f"add case {len(cases)}", border=False):
        patient_id = pick_patient(clinic, "Patient", f"added patient {len(cases)}")
        question = st.text_input("The question for the board")
        if st.form_submit_button("Add to the agenda") and patient_id:
            wanted = {patient_id: question}
    if wanted:
        with refusals():
            board.add(wanted)
            done("Added to the agenda.")


def show_presentation(clinic: Clinic, board: Board) -> None:
    if not (cases := board.cases()):
        st.markdown("The agenda is empty.")
        return
    with st.bottom.container(horizontal=True, vertical_alignment="center"):
        key = f"presenting {board.meeting.meeting_id} {[each.patient_id for each in cases]}"
        case = cases[st.pagination(len(cases), key=key, persist_state="session", width=420) - 1]
        if _is_editable(board):
            staged, decided = st.button("Staging"), st.button("Decision", type="primary")
        if st.button("Open the CT"):
            open_ct(case.patient_id)
    clinic.views("Board case", [case.patient_id])
    show_case(clinic, case, board.sheet(case))
    if _is_editable(board) and (staged or decided):
        (staging_dialog if staged else decision_dialog)(board, case)


def show_minutes(clinic: Clinic, board: Board) -> None:
    meeting, cases = board.meeting, board.cases()
    clinic.views("Board minutes", _ids(cases))
    if meeting.signed_by:
        st.success(plain(meeting.signature))
        st.markdown(plain(f"Present: {'; '.join(meeting.attendees.splitlines())}"))
    elif clinic.may_record:
        _show_details(board)
    for case in cases:
        with st.container(border=True, gap="xsmall"):
            show_decision(case)
            if (
                clinic.may_record
                and meeting.signed_by
                and st.button("Add an addendum", key=f"addendum {case.fact_id}")
            ):
                _addendum_dialog(board, case)
    download("Minutes", partial(board.as_pdf, minutes=True), "minutes.pdf", _ids(cases))
    if not _is_editable(board):
        return
    # As this person last saw them: a decision that has changed since must not be signed unread.
    seen, read = as_last_drawn(f"minutes {meeting.meeting_id}", (board, cases))
    if reasons := board.why_not_signable(cases):
        st.warning(plain(f"Not ready to sign. {' '.join(reasons)}"))
        return
    with st.form("sign"), refusals():
        st.markdown(
            "Signing freezes these minutes, puts each action on the worklist, and records each "
            "diagnosis."
        )
        st.text(f"You sign as {board.actor.name}.")
        if st.form_submit_button("Sign the minutes", type="primary"):
            seen.sign(read)
            done("Signed.")


def show_decision(case: Case) -> None:
    decision, seen = case.notes.decision, case.notes.seen
    if not (decision and seen):
        st.markdown(f"**{plain(case.patient_id)}**: no decision yet.")
        return
    st.markdown(
        f"**{plain(f'{case.patient_id} · {seen.name}: {decision.plan}')}** · {plain(seen.stage)}"
    )
    st.text(decision.reasons)
    lines = [f"Diagnosis: HCC, dated {decision.hcc_on}."] * bool(decision.hcc_on)
    lines += [f"{each.text}: {each.owner}, by {each.due}." for each in decision.tasks]
    lines += [f"Addendum of {each.date}, by {each.author}: {each.text}" for each in case.addenda]
    st.markdown("\n".join(f"- {plain(line)}" for line in lines))


def _show_details(board: Board) -> None:
    meeting, key = board.meeting, f"meeting details {board.meeting.meeting_id}"
    seen = as_last_drawn(key, board)
    with st.form(key, border=False), refusals():
        left, right = st.columns(2)
        attendees = left.text_area("Attendees, one on each line", meeting.attendees, height=152)
        title = right.text_input("Title", meeting.title)
        day = day_input("Date", meeting.date, months_after(board.today, 12), right)
        with st.container(horizontal=True):
            if st.form_submit_button("Save these details"):
                seen.change(day, title, attendees)
                done("Saved.")
            if st.form_submit_button("Cancel the meeting", type="tertiary"):
                board.cancel()
                done("The meeting is cancelled.")


@st.dialog("Addendum", width="large")
def _addendum_dialog(board: Board, case: Case) -> None:
    text = st.text_area(plain(f"To the minutes for {case.patient_id}"))
    task = task_fields(board, 1, None)
    st.text(f"You sign as {board.actor.name}.")
    if st.button("Sign the addendum", type="primary"):
        with refusals():
            board.add_addendum(case, text, task)
            done("Addendum added.")
