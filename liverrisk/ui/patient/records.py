"""The patient page's Scores, Records and History tabs."""

from functools import partial

import pandas as pd
import streamlit as st

from liverrisk.clinical.scores.catalogue import all_scores
from liverrisk.clinical.scores.score import Purpose, Score
from liverrisk.records.conventions import Units
from liverrisk.records.facts.actions import Action
from liverrisk.records.facts.endoscopies import Endoscopy
from liverrisk.records.facts.findings import Biopsy, Outcome, Report
from liverrisk.records.facts.labs import (
    Lab,
)
from liverrisk.records.facts.tumour import Treatment
from liverrisk.records.history import History
from liverrisk.ui import forms
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import Clinic
from liverrisk.ui.common.wording import as_shown
from liverrisk.ui.forms import Form
from liverrisk.ui.patient.record_forms import Record, kind_of, record_dialog
from liverrisk.workflows.patient.corrections import change_history_of, remove
from liverrisk.workflows.patient.review import Review
from liverrisk.workflows.written_reports.queue import reports_of

_HISTORY_ROWS_PER_PAGE = 30
_TABLES = {
    Lab: "labs",
    Report: "reports",
    Biopsy: "biopsies",
    Endoscopy: "endoscopies",
    Outcome: "outcomes",
    Treatment: "treatments",
    Action: "actions",
}


def show_scores(review: Review) -> None:
    """Draw every clinical score as of a chosen day, with its inputs, meaning and source."""
    history = review.history
    days = sorted({history.day, *(lab.date for lab in history.labs)}, reverse=True)
    day = st.selectbox("As of", days, format_func=as_shown, key=f"scores {history.key}", width=200)
    row = partial(_score_row, review.policy.units)
    scores = all_scores(history.until(day), review.policy).values()
    for purpose in Purpose:
        if fitting := [each for each in scores if each.rule.purpose is purpose and each.applies]:
            st.markdown(f"**{purpose}**")
            st.table(list(map(row, fitting)), border="horizontal", hide_index=True)
    if others := [each for each in scores if not each.applies]:
        with st.expander("Scores that do not fit this patient"):
            st.table(list(map(row, others)), border="horizontal", hide_index=True)


def _score_row(units: Units, score: Score) -> dict[str, str]:
    rule, result = score.rule, score.result
    inputs = (
        f"{i.label} {i.value_in(units)}" + (f" ({i.day})" if i.day else "") for i in score.inputs
    )
    about = f"{rule.population} Labs up to {rule.max_age_days} days old. {rule.source}."
    return {
        "Score": f"**{plain(rule.name)}**",
        "Result": plain(score.text_with_group),
        "Meaning": plain(result.meaning if result else score.reason),
        "Inputs": plain("; ".join(inputs)),
        "For whom": f":gray[{plain(about)}]",
    }


def show_records(clinic: Clinic, review: Review) -> None:
    """List reports, procedures, outcomes and treatments. A clinician can correct or remove them.

    Lab results are not listed, but are corrected and removed here too.
    """
    history, units = review.history, review.policy.units
    events: list[Record] = [
        *history.reports,
        *history.biopsies,
        *history.endoscopies,
        *history.outcomes,
        *history.treatments,
        *history.comments,
    ]
    events.sort(key=lambda record: record.date, reverse=True)
    if events:
        st.table(
            [{"Date": plain(each.date), "Record": plain(_text(each, units))} for each in events],
            border="horizontal",
            hide_index=True,
        )

    if not clinic.may_record:
        return
    records = {each.fact_id: each for each in (*events, *reversed(history.labs_to_show))}
    labels = {fact_id: f"{each.date} · {_text(each, units)}" for fact_id, each in records.items()}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        fact_id = forms.select_by_id(
            "Correct or remove a record or a lab result", labels, f"record {history.key}"
        )
        if fact_id is None:
            return
        record = records[fact_id]
        # Keyed by the record, so that a click can never land on another that took its place.
        if st.button("Correct", key=f"correct {fact_id}"):
            forms.forget_choice(f"record {history.key}")
            record_dialog(clinic, history.patient_id, kind_of(record), None, record)
        if st.button("Remove", key=f"remove {fact_id}"):
            forms.forget_choice(f"record {history.key}")
            forms.dialog("Remove a record", _remove, clinic, history, record)


def _remove(form: Form, clinic: Clinic, history: History, record: Record) -> None:
    patient_id = history.patient_id
    written_ids = {each.report.fact_id for each in reports_of(clinic.registry, history.key)}
    what = plain(f"{record.date} · {_text(record, clinic.units)}")
    st.markdown(f"Patient **{plain(patient_id)}**: {what}")
    if record.fact_id in written_ids:
        st.warning(
            "The report's text goes too, and importing it again will not bring it back. If only "
            "its category is wrong, use Correct."
        )
    reason = form.text("Reason", required=True)
    table = _TABLES[type(record)]
    form.submit(
        "Remove it",
        partial(remove, clinic.registry, clinic.actor, table, [record.fact_id], reason),
        "Removed. It stays in the history.",
    )


def show_history(clinic: Clinic, review: Review) -> None:
    """List what has been recorded about the patient, by whom and when, and what was removed."""
    entries = change_history_of(clinic.registry, review.history.key)
    most = _HISTORY_ROWS_PER_PAGE
    place, pages = st.container(key="history"), -(-len(entries) // most)
    page = st.pagination(pages, key=f"history {review.history.key} {pages}") if pages > 1 else 1
    rows = [
        {
            "Date": "" if pd.isna(each.date) else plain(f"{each.date:%Y-%m-%d}"),
            "Record": plain(each.record),
            "Recorded (UTC)": plain(f"{each.recorded_at:%Y-%m-%d %H:%M} by {each.actor}"),
            "From": plain(each.source),
            "Removed": plain(each.removed),
        }
        for each in entries[(page - 1) * most : page * most].itertuples()
    ]
    place.table(rows, border="horizontal", hide_index=True)


def _text(record: Record, units: Units) -> str:
    match record:
        case Report(findings=findings) if findings:
            return "; ".join([record.text, *findings.phrases])
        case Lab():
            return f"{record.analyte.label} {record.text_in(units)}"
        case Action():
            return f"Comment by {record.actor}: {record.text}"
    return record.text
