"""The clinic's audit, in all, over time and by cause."""

import pandas as pd
import streamlit as st

from liverrisk.clinical.audit import WAITS, Measure
from liverrisk.records.cohort import Selection
from liverrisk.reports.cohort_charts import audit_bars
from liverrisk.ui.cohort_parts import offer_table, show_figure, show_patients, show_table
from liverrisk.ui.page import Clinic, counted
from liverrisk.workflows import audit, cohort


def show_audit(clinic: Clinic, selection: Selection) -> None:
    patients = cohort.select(clinic.registry, selection).everyone
    with st.spinner("Reading every patient's history"):
        rows = audit.audit_rows(clinic.registry, patients, clinic.today)
    audited = rows["patient_id"].nunique()
    st.markdown(
        f"**{counted(audited, 'patient')}**, each from enrolment. :gray[Left out: "
        f"{len(patients) - audited:,} research records and patients with nothing to audit.]"
    )
    if not audited:
        return
    overall = audit.summary(rows)
    figures, charts = st.columns([2, 3], gap="large")
    with figures:
        results = [
            _result(Measure(measure), value)
            for measure, value in zip(overall["measure"], overall["value"], strict=True)
        ]
        show_table(
            pd.DataFrame(
                {
                    "Over all years": overall["measure"],
                    "Result": results,
                    "Patients": overall["patients"].map("{:,}".format),
                }
            )
        )
        st.caption(
            "Waits are medians that count those still waiting. Stages are shares of those staged."
        )
        parts = [
            audit.summary(rows, by).rename(columns={by: "within"}).astype({"within": str})
            for by in ("year", "cause")
        ]
        offer_table(clinic, pd.concat([overall.assign(within="all"), *parts]), "audit")
    with charts:
        measure = Measure(st.selectbox("Over time and by cause", overall["measure"].tolist()))
        own, listed = rows[rows["measure"] == measure], audit.behind(rows, measure)
        label = "Under 80% covered in a year" if measure is Measure.COVERED else str(measure)
        for by in ("year", "cause"):
            figure = audit_bars(audit.summary(own, by), by, days=measure in WAITS)
            if clicked := show_figure(clinic, figure, f"audit-{by} {measure}", clickable=True):
                listed, label = listed[listed[by].astype(str) == clicked], f"{label}, {clicked}"
    show_patients(clinic, {label: listed}, "audit")


def _result(measure: Measure, value: float) -> str:
    if measure not in WAITS:
        return f"{value:.0%}"
    return "Over half have none on record" if pd.isna(value) else f"{value:.0f}"
