"""On the Imports page: past imports, withdrawing one, and the answers saved for each source."""

from functools import partial

import streamlit as st

from liverrisk.records.imports.withdrawal import Withdrawal
from liverrisk.reports import withdrawal_words
from liverrisk.ui import forms
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import Clinic, showing_refusals
from liverrisk.ui.common.wording import as_shown, time_column
from liverrisk.workflows.caching import facts_revision
from liverrisk.workflows.imports import saved_answers, waiting
from liverrisk.workflows.patient import corrections

_PREVIEW = "withdrawal preview"


def show_past_imports(clinic: Clinic) -> None:
    """List every import, and let the user preview what withdrawing one would remove, and do it."""
    imports = corrections.past_imports(clinic.registry)
    if imports.empty:
        st.markdown("Nothing has been imported yet.")
        return
    names = ["Import", "When (UTC)", "By", "Files", "Records", "Withdrawn because"]
    st.dataframe(
        imports.fillna("").set_axis(names, axis=1),
        hide_index=True,
        column_config={names[1]: time_column()},
    )
    standing = imports[imports["withdrawn_because"].isna()]
    labels = {
        number: f"{number} · {files}"
        for number, files in zip(standing["batch_id"].tolist(), standing["source"], strict=True)
    }
    studies = corrections.studies_imported(clinic.registry, int(imports["batch_id"].min()))
    named = {number: studies[number] for number in labels if number in studies}
    clinic.log_view("Past imports", sorted({patient_id for patient_id, _ in named.values()}))
    for number, (patient_id, day) in named.items():
        labels[number] += f" · patient {patient_id}, {day}"
    import_id = forms.select_by_id("Withdraw a whole import", labels, "import to withdraw")
    if import_id is not None:
        with showing_refusals():
            _show_withdrawal(clinic, _preview(clinic, import_id))


def _preview(clinic: Clinic, import_id: int) -> Withdrawal:
    """What withdrawing this import would do.

    Each click draws the page, so it is kept, and worked out again only when the registry changes.
    """
    state = (import_id, facts_revision(clinic.registry))
    if st.session_state.get(_PREVIEW, (None, None))[0] != state:
        with st.spinner("Working out what it would take"):
            preview = corrections.preview_withdrawal(clinic.registry, clinic.actor, import_id)
        st.session_state[_PREVIEW] = (state, preview)
    kept: Withdrawal = st.session_state[_PREVIEW][1]
    return kept


def _show_withdrawal(clinic: Clinic, preview: Withdrawal) -> None:
    import_id = preview.import_id
    listed = sorted({each.patient_id for each in preview.records if each.patient_id})
    clinic.log_view(f"Withdrawal of import {import_id}", listed)
    with forms.on_page(f"withdrawal {import_id}") as form, st.container(border=True):
        first, *others = map(plain, withdrawal_words.summary(preview))
        st.markdown(" ".join([f"**{first}**", *others]))
        _show_records(preview)
        reason = form.text("Reason", required=True)
        # Keep the preview that was on screen when typing began. A refusal brings it up to date.
        read = form.remember("read", [preview])
        if not form.is_edited:
            read[0] = preview

        def withdraw() -> None:
            shown, read[0] = read[0], preview
            registry, actor = clinic.registry, clinic.actor
            if corrections.withdraw_import(registry, actor, import_id, reason, shown).reopened:
                waiting.apply_answers(registry, actor, clinic.today)
            forms.forget_choice("import to withdraw")

        form.submit("Withdraw", withdraw, f"Import {import_id} is withdrawn.")


def _show_records(preview: Withdrawal) -> None:
    rows = [
        {
            "What happens": withdrawal_words.EFFECT_LABELS[each.effect],
            "Patient": each.patient_id or "",
            "Date": as_shown(each.date or ""),
            "Record": as_shown(each.record),
            "Made": "by hand" if each.by_hand else "",
        }
        for each in preview.records
    ]
    if rows:
        st.dataframe(rows, hide_index=True, height=min(35 * len(rows) + 38, 283))
    if note := withdrawal_words.listing_note(preview):
        st.caption(note)


def show_saved_answers(clinic: Clinic) -> None:
    """List the answers to import questions saved for each source, with a button to forget them."""
    saved = saved_answers.saved_sources(clinic.registry)
    if not saved:
        st.markdown(
            "None yet. Name a source on the Upload page to save your answers about its files."
        )
    for name, answers in saved.items():
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.text(
                f"{name}\n"
                + "; ".join(f"{key.rstrip(':')} = {answer}" for key, answer in answers.items()),
                width="stretch",
            )
            forms.confirm_button(
                "Forget",
                f"Forget every answer saved for “{name}”? Its files will raise their questions "
                "again. What is stored does not change.",
                partial(saved_answers.save_answers, clinic.registry, clinic.actor, name, {}),
                "Answers forgotten.",
                key=f"forget {name}",
            )
