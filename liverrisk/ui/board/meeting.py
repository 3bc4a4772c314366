"""A tumour board's three views: the agenda, one case at a time, and the minutes."""

from functools import partial

import streamlit as st

from liverrisk.clinical.surveillance.steps import months_after
from liverrisk.records.access import Role
from liverrisk.records.facts.board import Case
from liverrisk.ui import forms
from liverrisk.ui.board import case_forms
from liverrisk.ui.board.case_view import show_case
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import Clinic, counted, download, finish_change, showing_refusals
from liverrisk.ui.common.patient_picker import open_ct, open_patient, patient_labels
from liverrisk.ui.forms import Form
from liverrisk.ui.patient.record_forms import RecordKind, record_dialog
from liverrisk.workflows.board.meetings import Board, create_meeting
from liverrisk.workflows.board.suggestions import agenda_suggestions

CHOSEN_MEETING = "meeting"
"""The key of the select box that chooses the meeting on show."""
_FURTHEST_MEETING_MONTHS = 12
_MOST_PROPOSED = 20


def new_meeting(form: Form, clinic: Clinic) -> None:
    """Draw the fields of the dialog that creates a meeting: its date and title."""
    latest = months_after(clinic.today, _FURTHEST_MEETING_MONTHS)
    day = form.day("Date of the meeting", clinic.today, latest=latest, required=True, width=300)
    title = form.text("Its title", "Liver tumour board", required=True)

    def create() -> None:
        create_meeting(clinic.registry, clinic.actor, day, title)
        forms.forget_choice(CHOSEN_MEETING)

    form.submit("Create it", create, "Meeting created.")


def show_agenda(clinic: Clinic, board: Board) -> None:
    """Draw a meeting's cases and how ready each is, and the patients proposed for it."""
    cases = board.cases()
    clinic.log_view("Board agenda", _ids(cases))
    if not cases:
        st.markdown("The agenda is empty.")
    _show_day(board)
    with st.container(key="worklist-agenda", gap="xsmall"):
        for number, case in enumerate(cases, start=1):
            _show_agenda_row(clinic, board, number, case)
    with st.container(horizontal=True):
        is_adding = _is_editable(board) and st.button(
            "Add another patient", icon=":material/add:", key=_key("add", board)
        )
        download("Agenda", partial(board.as_pdf, minutes=False), "agenda.pdf", _ids(cases))
    if is_adding:
        forms.dialog("Add to the agenda", _another_patient, clinic, board)
    if _is_editable(board):
        _show_proposals(clinic, board, _ids(cases))


def _is_editable(board: Board) -> bool:
    """Whether the user is at least a clinician and the minutes are not yet signed."""
    return board.actor.has(Role.CLINICIAN) and not board.meeting.signed_by


def _key(action: str, board: Board, patient_id: str = "") -> str:
    """A button's key, which names what it acts on so that a click never lands on something else."""
    return f"{action} {board.meeting.meeting_id} {patient_id}"


def _show_day(board: Board) -> None:
    """For a past meeting that is unsigned, say that its cases are shown as of its day."""
    if board.day < board.today and not board.meeting.signed_by:
        st.caption(
            f"Cases are shown as they stood on the day of the meeting, {plain(board.day)}. Later "
            "results wait for a later meeting."
        )


def _ids(cases: list[Case]) -> list[str]:
    return [case.patient_id for case in cases]


def _show_agenda_row(clinic: Clinic, board: Board, number: int, case: Case) -> None:
    sheet, decision = board.sheet(case), case.notes.decision
    who, what, act = st.columns([2.6, 7, 2.6], vertical_alignment="center", gap="xsmall")
    if who.button(
        f"**{plain(f'{number}. {case.patient_id} · {sheet.name}')}**",
        key=_key("open", board, case.patient_id),
        type="tertiary",
    ):
        open_patient(case.patient_id)
    if why := board.why_outdated(case, sheet):
        state, detail = ":orange-badge[Decide again]", f"The {why}"
    elif decision:
        state, detail = ":green-badge[Decided]", decision.plan
    elif sheet.lacks:
        state, detail = ":orange-badge[Lacks]", "; ".join(each.rstrip(".") for each in sheet.lacks)
    else:
        state, detail = ":blue-badge[Ready]", sheet.stage
    what.markdown(f"{plain(case.notes.question)}  \n{state} :small[:gray[{plain(detail)}]]")
    if _is_editable(board):
        with act.container(horizontal=True, gap="xsmall", horizontal_alignment="right"):
            if st.button("Findings", key=_key("findings", board, case.patient_id)):
                record_dialog(clinic, case.patient_id, RecordKind.FINDINGS, None)
            is_removing = st.button("Remove", key=_key("remove", board, case.patient_id))
        if is_removing and (decision or case.notes.staging):
            case_forms.removal_dialog(board, case)
        elif is_removing:
            with showing_refusals():
                board.remove(case)
                finish_change("Removed from the agenda.")


def _show_proposals(clinic: Clinic, board: Board, listed: list[str]) -> None:
    """List the patients who wait for the board and are not `listed`, with buttons to add them."""
    waiting, wanted = agenda_suggestions(clinic.registry, clinic.today, board.day), {}
    proposed = [
        each for each in waiting if each.since <= board.day and each.patient_id not in listed
    ]
    if later := len(waiting) - len(proposed):
        st.info(f"Waiting for a later meeting: {counted(later, 'patient')}.")
    if proposed:
        clinic.log_view("Board proposals", (each.patient_id for each in proposed[:_MOST_PROPOSED]))
        with st.container(horizontal=True, vertical_alignment="center"):
            st.subheader(
                f"Proposed: {counted(len(proposed), 'patient')}", anchor=False, width="content"
            )
            if st.button(
                "Add all" if len(proposed) <= _MOST_PROPOSED else f"Add these {_MOST_PROPOSED}",
                key=_key("add all", board),
            ):
                wanted = {each.patient_id: each.question for each in proposed[:_MOST_PROPOSED]}
        with st.container(key="worklist-proposed", gap="xsmall"):
            for each in proposed[:_MOST_PROPOSED]:
                who, what, act = st.columns(
                    [2.6, 8.6, 1], vertical_alignment="center", gap="xsmall"
                )
                who.markdown(plain(" · ".join(filter(None, [each.patient_id, each.name]))))
                what.markdown(f"{plain(each.question)}  \n:small[:gray[{plain(each.finding)}]]")
                if act.button("Add", key=_key("add", board, each.patient_id)):
                    wanted = {each.patient_id: each.question}
    if wanted:
        with showing_refusals():
            board.add(wanted)
            finish_change(f"Added to the agenda: {counted(len(wanted), 'patient')}.")


def _another_patient(form: Form, clinic: Clinic, board: Board) -> None:
    patient_id = form.select(
        "Patient", patient_labels(clinic), required=True, placeholder="Search by ID or name"
    )
    question = form.text("The question for the board", required=True)
    form.submit(
        "Add to the agenda", lambda: board.add({patient_id or "": question}), "Added to the agenda."
    )


def show_presentation(clinic: Clinic, board: Board) -> None:
    """Draw one case at a time for the room, with buttons to stage it and record the decision."""
    if not (cases := board.cases()):
        st.markdown("The agenda is empty.")
        return
    is_editing = is_resecting = is_staging = is_deciding = False
    with st.bottom.container(horizontal=True, vertical_alignment="center"):
        case = _presented(board, cases)
        if _is_editable(board):
            is_editing = st.button("History and wishes", key=_key("edit", board, case.patient_id))
            is_resecting = st.button("Resection", key=_key("resection", board, case.patient_id))
            is_staging = st.button("Staging", key=_key("staging", board, case.patient_id))
            is_deciding = st.button(
                "Decision", key=_key("decision", board, case.patient_id), type="primary"
            )
        viewable = board.history(case).viewable
        if viewable and st.button(f"Open the {viewable}", key=_key("ct", board, case.patient_id)):
            open_ct(case.patient_id)
    clinic.log_view("Board case", [case.patient_id])
    sheet = board.sheet(case)
    _show_day(board)
    if why := board.why_outdated(case, sheet):
        st.warning(f"The {why}. Save the decision again before the minutes are signed.")
    show_case(clinic, case, sheet)
    if is_editing:
        case_forms.presentation_dialog(board, case)
    elif is_resecting:
        case_forms.resection_dialog(board, case)
    elif is_staging:
        case_forms.staging_dialog(board, case)
    elif is_deciding:
        case_forms.decision_dialog(board, case, sheet)


def _presented(board: Board, cases: list[Case]) -> Case:
    """Draw the page numbers and return the chosen case, which stays when the agenda changes."""
    ids, key = _ids(cases), _key("presenting", board)
    shown = st.session_state.get(key)
    if shown and shown not in ids:
        st.toast(plain(f"{shown} has been removed from the agenda."))
    start = ids.index(shown) + 1 if shown in ids else 1
    case = cases[st.pagination(len(cases), default=start, key=f"{key} {ids}", width=420) - 1]
    st.session_state[key] = case.patient_id
    return case


def show_minutes(clinic: Clinic, board: Board) -> None:
    """Draw a meeting's minutes: a form to sign them, or once signed, buttons to add an addendum."""
    meeting, cases = board.meeting, board.cases()
    clinic.log_view("Board minutes", _ids(cases))
    if _is_editable(board):
        with forms.on_page(f"minutes {meeting.meeting_id}") as form:
            _unsigned_minutes(form, board, cases)
        return
    if meeting.signed_by:
        st.success(plain(meeting.signature))
        st.markdown(plain(f"Present: {'; '.join(meeting.attendees.splitlines())}"))
    for case in cases:
        with st.container(border=True, gap="xsmall"):
            show_decision(case)
            if meeting.signed_by and board.was_corrected(case):
                st.warning("The findings have been corrected or removed since this was signed.")
            if clinic.may_record and meeting.signed_by:
                _show_afterwards(board, case)
    with st.container(horizontal=True):
        download("Minutes", partial(board.as_pdf, minutes=True), "minutes.pdf", _ids(cases))
        if meeting.signed_by and cases:
            letters = partial(board.outcome_letters, cases)
            download("All outcome letters", letters, "outcome-letters.pdf", _ids(cases))


def _show_afterwards(board: Board, case: Case) -> None:
    """Draw a signed case's buttons: for an addendum, and for its outcome letter."""
    with st.container(horizontal=True):
        is_adding = st.button("Add an addendum", key=f"addendum {case.fact_id}")
        download(
            "Outcome letter",
            partial(board.outcome_letters, [case]),
            "outcome-letter.pdf",
            [case.patient_id],
            key=f"outcome letter {case.fact_id}",
        )
    if is_adding:
        case_forms.addendum_dialog(board, case)


def _unsigned_minutes(form: Form, board: Board, cases: list[Case]) -> None:
    """Draw the minutes for signing, with the meeting's date, title and attendees.

    The details and the signature are one form, so that what is on screen is what is signed.
    """
    meeting = board.meeting
    left, right = st.columns(2)
    with left:
        attendees = form.text(
            "Attendees, one on each line", meeting.attendees, multiline=True, height=152
        )
    with right:
        title = form.text("Title", meeting.title, required=True)
        latest = months_after(board.today, _FURTHEST_MEETING_MONTHS)
        day = form.day("Date", meeting.date, latest=latest, required=True)
    for case in cases:
        with st.container(border=True, gap="xsmall"):
            show_decision(case)

    # A decision that has changed since it was last on screen must not be signed unread.
    last_drawn = form.remember("cases", [cases])
    read, last_drawn[0] = last_drawn[0], cases
    seen, details = form.seen(board), (day, title, attendees)
    if day and (reasons := board.with_details(*details).why_not_signable(cases)):
        st.warning(plain(f"Not ready to sign. {' '.join(reasons)}"))
    else:
        st.markdown(
            "Signing freezes these minutes, puts each action on the worklist, and records each "
            f"diagnosis. You sign as {plain(board.actor.name)}."
        )
    form.submit("Sign the minutes", lambda: seen.sign(read, details), "Signed.")
    form.submit(
        "Save these details",
        lambda: seen.change(*details),
        "Saved.",
        needs_change=True,
        type="secondary",
    )
    with form.buttons:
        draft = board.with_details(*details) if day else board
        download("Minutes", partial(draft.as_pdf, minutes=True), "minutes.pdf", _ids(cases))
        is_cancelling = st.button("Cancel the meeting", key=_key("cancel", board), type="tertiary")
    if is_cancelling:
        _confirm_cancelling(board, cases)


def _confirm_cancelling(board: Board, cases: list[Case]) -> None:
    def cancel() -> None:
        board.cancel()
        forms.forget_choice(CHOSEN_MEETING)

    forms.confirm(
        "Cancel the meeting",
        f"Cancel the meeting of {board.meeting.date}? Its agenda of {counted(len(cases), 'case')} "
        "is discarded, with any staging.",
        "Yes, cancel it",
        cancel,
        "The meeting is cancelled.",
    )


def show_decision(case: Case) -> None:
    """Draw a case's decision, reasons, actions and addenda, or say that it has no decision yet."""
    decision, seen = case.notes.decision, case.notes.seen
    if not (decision and seen):
        st.markdown(f"**{plain(case.patient_id)}**: no decision yet.")
        return
    st.markdown(
        f"**{plain(f'{case.patient_id} · {seen.name}: {decision.plan}')}** · {plain(seen.stage)}"
    )
    st.text(decision.reasons)
    lines = [f"Diagnosis: HCC, dated {decision.hcc_on}."] if decision.hcc_on else []
    lines += [f"{each.text}: {each.owner}, by {each.due}." for each in decision.tasks]
    lines += [f"Addendum of {each.date}, by {each.author}: {each.text}" for each in case.addenda]
    st.markdown("\n".join(f"- {plain(line)}" for line in lines))
