"""The bottom of the patient page: the detail behind the figures, on request."""

import pandas as pd
import streamlit as st

from liverrisk.clinical.score import Purpose, Score
from liverrisk.records.labs import Analyte, readable
from liverrisk.ui.page import Clinic, done, plain, refusals
from liverrisk.workflows.corrections import remove
from liverrisk.workflows.review import Review


def show_labs(clinic: Clinic, review: Review) -> None:
    labs = review.history.labs
    if not labs:
        st.caption("No results yet.")
        return
    cells: dict[str, dict[str, str]] = {}
    for analyte in Analyte:
        for lab in review.history.results(analyte):
            column = cells.setdefault(f"{analyte.label} {analyte.unit}".strip(), {})
            value = f"{lab.comparator or ''}{readable(lab.value)}"
            column[str(lab.date)] = " / ".join(filter(None, [column.get(str(lab.date)), value]))
    st.dataframe(pd.DataFrame(cells).sort_index(ascending=False).fillna("").rename_axis("Date"))
    options = {
        lab.fact_id: f"{lab.date} · {lab.analyte.label} {lab.text}" for lab in reversed(labs)
    }
    removal_form(clinic, "labs", options, "result")


def show_scores(review: Review) -> None:
    for purpose in Purpose:
        scores = [score for score in review.scores.values() if score.rule.purpose is purpose]
        scores.sort(key=lambda score: (score.result is None, not score.applies))
        if scores:
            st.markdown(f"**{purpose}**")
            st.table(list(map(_score_row, scores)), border="horizontal", hide_index=True)


def _score_row(score: Score) -> dict[str, str]:
    rule, result = score.rule, score.result
    inputs = (f"{i.label} {i.value}" + (f" ({i.day})" if i.day else "") for i in score.inputs)
    about = f"{rule.population} Labs up to {rule.max_age_days} days old. {rule.source}."
    return {
        "Score": f"**{plain(rule.name)}**",
        "Result": plain(f"{score.text} {result.group or ''}" if result else score.text),
        "Meaning": plain(result.meaning if result else score.reason),
        "Inputs": plain("; ".join(inputs)),
        "For whom": f":gray[{plain(about)}]",
    }


def show_events(clinic: Clinic, review: Review) -> None:
    history = review.history
    entries = {
        "reports": {each.fact_id: (each.date, each.text) for each in history.reports},
        "biopsies": {each.fact_id: (each.date, each.text) for each in history.biopsies},
        "outcomes": {each.fact_id: (each.date, str(each.event)) for each in history.outcomes},
    }
    rows = sorted((entry for kind in entries.values() for entry in kind.values()), reverse=True)
    if not rows:
        st.caption("No reports or outcomes yet.")
        return
    st.dataframe(pd.DataFrame(rows, columns=["Date", "Record"]), hide_index=True)
    with st.container(horizontal=True):
        for table, noun in (("reports", "report"), ("biopsies", "biopsy"), ("outcomes", "outcome")):
            options = {
                fact: f"{day} · {text}" for fact, (day, text) in reversed(entries[table].items())
            }
            if options:
                removal_form(clinic, table, options, noun)


def removal_form(clinic: Clinic, table: str, options: dict[int, str], noun: str) -> None:
    with (
        st.popover(f"Remove a wrong {noun}"),
        st.form(f"remove {table} {max(options)}", border=False),
    ):
        fact_id = st.selectbox(noun.capitalize(), list(options), None, options.__getitem__)
        reason = st.text_input("Reason")
        if st.form_submit_button("Remove") and fact_id is not None:
            with refusals():
                remove(clinic.registry, clinic.actor, table, [fact_id], reason)
                done("Removed. It stays in the record's history.")
