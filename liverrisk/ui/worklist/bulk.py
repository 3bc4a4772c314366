"""The dialogs that act on many selected patients, and the list from which an act is undone."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from liverrisk.records.facts.actions import BulkAct
from liverrisk.records.worklist import PastAct, RowKey
from liverrisk.ui import forms
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import Clinic, counted, download
from liverrisk.ui.forms import Form
from liverrisk.ui.worklist.next_step import contact_fields
from liverrisk.workflows.worklist import browsing
from liverrisk.workflows.worklist.bulk import Bulk, Selected
from liverrisk.workflows.worklist.letters import Letters, language_name

_SELECTION = "worklist selection"
_MOST_NAMED = 15


def selection_id() -> int:
    """A number that changes with each bulk act of this session, which ends its selection."""
    return int(st.session_state.get(_SELECTION, 0))


def bulk_dialog(clinic: Clinic, button: str, rows: Sequence[RowKey]) -> None:
    """Open the dialog behind one of `BUTTONS`, for the selected rows."""
    forms.dialog(button, _draw, clinic, BUTTONS[button], rows)


def _draw(
    form: Form,
    clinic: Clinic,
    fill: Callable[[Form, Bulk, list[Selected]], None],
    rows: Sequence[RowKey],
) -> None:
    bulk = Bulk(clinic.registry, clinic.actor, clinic.today)
    selected = form.seen(lambda: bulk.look_at(rows))
    clinic.log_view("Selected patients", [each.patient.patient_id for each in selected])
    with st.expander(f"{len(selected):,} selected"):
        st.text("\n".join(f"{_ids([each])} · {each.patient.name or ''}" for each in selected))
    fill(form, bulk, selected)


def _letters(form: Form, bulk: Bulk, selected: list[Selected]) -> None:
    wanted = _leave_out(selected, lambda each: each.why_no_letter(bulk.today))
    letters = Letters(bulk.registry)
    written = [letters.letter(each.patient, each.step, bulk.today) for each in wanted if each.step]
    for (kind, language), count in Counter((e.examination, e.language) for e in written).items():
        st.markdown(f"**{counted(count, 'letter')}**: {plain(f'{kind}, in {language}')}")
    untranslated = [
        each
        for each, letter in zip(wanted, written, strict=True)
        if each.patient.language and language_name(each.patient.language) != letter.language
    ]
    if untranslated:
        st.warning(plain(f"In English, as their language has no template: {_ids(untranslated)}."))
    if unaddressed := [each for each in wanted if not each.patient.address]:
        st.warning(plain(f"No address is recorded for {_ids(unaddressed)}."))
    if not letters.policy.clinic_contact:
        st.warning(
            "The letterhead has no address or phone number. An administrator can add them under "
            "Administration, Clinic."
        )
    if written:
        with st.expander("The first letter"):
            st.text(written[0].text)
        st.caption("Each is logged as a letter sent. The PDF is then at the top of the worklist.")
        form.submit(
            f"Write {counted(len(written), 'letter')}",
            partial(_then_deselect, bulk.print_letters, selected),
            lambda count: f"{counted(count, 'letter')} written and logged.",
        )


def _owner(form: Form, bulk: Bulk, selected: list[Selected]) -> None:
    owner = form.select(
        "Owner",
        browsing.owners(bulk.registry),
        required=True,
        accept_new_options=True,
        placeholder="Choose, or type a name",
    )
    if taken := [each for each in selected if each.plan.owner not in (None, owner)]:
        st.caption(plain(f"This replaces the owner of {_ids(taken)}."))
    form.submit(
        "Assign them",
        partial(_then_deselect, bulk.assign, selected, owner),
        lambda count: f"{counted(count, 'patient')} assigned.",
    )


def _contacts(form: Form, bulk: Bulk, selected: list[Selected]) -> None:
    if wanted := _leave_out(selected, Selected.why_not_contacted):
        contact = contact_fields(form, bulk.today)
        form.submit(
            f"Log {counted(len(wanted), 'contact')}",
            partial(_then_deselect, bulk.log_contacts, selected, contact),
            lambda count: f"{counted(count, 'contact')} logged.",
        )


def _call_sheet(_: Form, bulk: Bulk, selected: list[Selected]) -> None:
    wanted = _leave_out(selected, Selected.why_not_contacted)
    if unlisted := [each for each in wanted if not each.patient.phone]:
        st.warning(plain(f"No phone number is recorded for {_ids(unlisted)}."))
    if wanted:
        st.caption("It logs no contact. The selection is kept, for logging them afterwards.")
        download(
            f"Call sheet of {counted(len(wanted), 'patient')}",
            partial(bulk.call_sheet, [each.row for each in wanted]),
            "call-sheet.csv",
            [each.patient.patient_id for each in wanted],
            type="primary",
        )


BUTTONS = {
    "Print letters": _letters,
    "Assign an owner": _owner,
    "Log a contact": _contacts,
    "Call sheet": _call_sheet,
}
"""The function that fills each bulk dialog, by its button's label."""


def _leave_out(selected: list[Selected], why: Callable[[Selected], str | None]) -> list[Selected]:
    """Say who is left out and why, and return the others."""
    by_reason = defaultdict(list)
    for each in selected:
        by_reason[why(each)].append(each)
    wanted = by_reason.pop(None, [])
    for reason, own in by_reason.items():
        st.warning(plain(f"Left out, since {reason}: {_ids(own)}."))
    return wanted


def _ids(selected: Sequence[Selected]) -> str:
    more = f" and {len(selected) - _MOST_NAMED:,} more" if len(selected) > _MOST_NAMED else ""
    return ", ".join(each.patient.patient_id for each in selected[:_MOST_NAMED]) + more


def _then_deselect(act: Callable[..., int], *arguments: object) -> int:
    count = act(*arguments)
    st.session_state[_SELECTION] = selection_id() + 1
    return count


def show_recent_acts(clinic: Clinic) -> None:
    """Draw this user's latest bulk act of today, and fold away the others that can be undone."""
    bulk = Bulk(clinic.registry, clinic.actor, clinic.today)
    acts = bulk.recent()
    own = [each for each in acts if (each.actor, each.date) == (clinic.actor.name, clinic.today)]
    for past in own[:1]:
        _show_act(bulk, past)
    if others := [each for each in acts if each not in own[:1]]:
        fold = st.expander("Earlier batches", key="batches", on_change="rerun")
        with fold:
            for past in others if fold.open else ():
                _show_act(bulk, past)


def _show_act(bulk: Bulk, past: PastAct) -> None:
    what = f"{past.act} for {counted(past.patients, 'patient')}"
    with st.container(horizontal=True, vertical_alignment="center", key=f"act-{past.batch_id}"):
        st.markdown(f"**{what}** {plain(f'by {past.actor}, {past.date}')}", width="content")
        if past.act is BulkAct.LETTERS:
            download(
                "Download the letters",
                partial(bulk.letters_of, past),
                "recall-letters.pdf",
                partial(bulk.patients_of, past),
                key=f"letters {past.batch_id}",
                type="primary",
            )
        forms.confirm_button(
            "Undo",
            f"{what}, by {past.actor} on {past.date}. Undo this for all of them? It stays in "
            "each patient's History.",
            partial(bulk.undo, past),
            "Undone.",
            key=f"undo {past.batch_id}",
        )
