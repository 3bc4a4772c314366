"""The bottom of the patient page: the detail behind the figures, on request."""

import pandas as pd
import streamlit as st

from liverrisk.clinical.catalogue import all_scores
from liverrisk.clinical.score import Purpose, Score
from liverrisk.records.findings import Biopsy, Outcome, Report
from liverrisk.records.labs import Analyte, Lab, readable
from liverrisk.records.tumour import Treatment
from liverrisk.ui.markdown import plain
from liverrisk.ui.page import Clinic, done, refusals
from liverrisk.ui.record_forms import Record, kind_of, record_dialog
from liverrisk.workflows.corrections import remove, trail
from liverrisk.workflows.review import Review

_TABLES = {
    Lab: "labs",
    Report: "reports",
    Biopsy: "biopsies",
    Outcome: "outcomes",
    Treatment: "treatments",
}


def show_labs(review: Review) -> None:
    cells: dict[str, dict[str, str]] = {}
    for analyte in Analyte:
        for lab in review.history.results(analyte):
            column = cells.setdefault(f"{analyte.label} {analyte.unit}".strip(), {})
            value = f"{lab.comparator or ''}{readable(lab.value)}"
            column[str(lab.date)] = " / ".join(filter(None, [column.get(str(lab.date)), value]))
    if cells:
        st.dataframe(pd.DataFrame(cells).sort_index(ascending=False).fillna("").rename_axis("Date"))
    else:
        st.caption("No results yet.")


def show_scores(review: Review) -> None:
    history = review.history
    days = sorted({history.day, *(lab.date for lab in history.labs)}, reverse=True)
    day = st.selectbox("As of", days, key=f"scores {history.key}", width=200)
    scores = all_scores(history.until(day), review.policy).values()
    for purpose in Purpose:
        if fitting := [each for each in scores if each.rule.purpose is purpose and each.applies]:
            st.markdown(f"**{purpose}**")
            st.table(list(map(_score_row, fitting)), border="horizontal", hide_index=True)
    if others := [each for each in scores if not each.applies]:
        with st.expander("Scores that do not fit this patient"):
            st.table(list(map(_score_row, others)), border="horizontal", hide_index=True)


def _score_row(score: Score) -> dict[str, str]:
    rule, result = score.rule, score.result
    inputs = (f"{i.label} {i.value}" + (f" ({i.day})" if i.day else "") for i in score.inputs)
    about = f"{rule.population} Labs up to {rule.max_age_days} days old. {rule.source}."
    return {
        "Score": f"**{plain(rule.name)}**",
        "Result": plain(score.text_with_group),
        "Meaning": plain(result.meaning if result else score.reason),
        "Inputs": plain("; ".join(inputs)),
        "For whom": f":gray[{plain(about)}]",
    }


def show_records(clinic: Clinic, review: Review) -> None:
    history = review.history
    events: list[Record] = [
        *history.reports,
        *history.biopsies,
        *history.outcomes,
        *history.treatments,
    ]
    events.sort(key=lambda record: record.date, reverse=True)
    if events:
        st.table(
            [{"Date": str(each.date), "Record": plain(_text(each))} for each in events],
            border="horizontal",
            hide_index=True,
        )

    if not clinic.may_record:
        return
    records = {each.fact_id: each for each in (*events, *reversed(history.labs))}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        fact_id = st.selectbox(
            "Correct or remove a record or a lab result",
            list(records),
            None,
            lambda each: f"{records[each].date} · {_text(records[each])}",
            key=f"record {history.key}",
            filter_mode="contains",
        )
        if fact_id not in records:
            return
        record = records[fact_id]
        if st.button("Correct"):
            record_dialog(clinic, history.patient_id, kind_of(record), None, record)
        with st.popover("Remove"), st.form(f"remove {fact_id}", border=False), refusals():
            reason = st.text_input("Reason")
            if st.form_submit_button("Remove it"):
                remove(
                    clinic.registry, clinic.actor, _TABLES[type(record)], [record.fact_id], reason
                )
                done("Removed. It stays in the history.")


def show_history(clinic: Clinic, review: Review) -> None:
    entries = trail(clinic.registry, review.history.key)
    names = ["Recorded (UTC)", "By", "From", "Date", "Record", "Removed"]
    st.dataframe(
        entries.assign(date=entries["date"].dt.date).set_axis(names, axis=1),
        hide_index=True,
        placeholder="",
    )


def _text(record: Record) -> str:
    if isinstance(record, Outcome):
        return str(record.event)
    if isinstance(record, Report) and record.findings:
        return "; ".join([record.text, *record.findings.phrases])
    return f"{record.analyte.label} {record.text}" if isinstance(record, Lab) else record.text
