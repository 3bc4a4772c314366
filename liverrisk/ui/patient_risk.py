"""A patient's risk: the answer, and on request what it rests on."""

import pandas as pd
import streamlit as st

from liverrisk.records.standing import CannotAssess
from liverrisk.reports import risk_words
from liverrisk.reports.risk_curve import risk_curve
from liverrisk.reports.risk_words import percent, years_text
from liverrisk.risk.explanation import Effect
from liverrisk.risk.follow_up import ASSUMPTION
from liverrisk.risk.hcc import Prediction
from liverrisk.risk.landmarks import HORIZONS_YEARS
from liverrisk.risk.steps import Step
from liverrisk.ui.markdown import plain
from liverrisk.ui.page import NO_TOOLBAR, Clinic
from liverrisk.workflows.review import Review
from liverrisk.workflows.risk_documents import in_words
from liverrisk.workflows.tracking import predicted_for


def show_risk(review: Review) -> None:
    st.subheader("Risk of HCC", anchor=False)
    risk, latest, amap = review.risk, review.risk.latest, review.scores["amap"]
    group = amap.result.group if amap.result else None
    if isinstance(latest, CannotAssess):
        if amap.result:
            st.markdown(
                plain(
                    f"aMAP {group} risk: {amap.result.meaning} That is a published group rate, "
                    "not this patient's own risk, and never a reason to stop surveillance."
                )
            )
        elif amap.reason != latest.reason:
            st.markdown(plain(f"No aMAP. {amap.reason}"))
        st.caption(plain(latest.reason))
        return
    answer, *reasons = map(plain, in_words(risk))
    st.markdown("  \n".join([f"**{answer}**", *(f":small[{line}]" for line in reasons)]))
    st.plotly_chart(
        risk_curve(latest, group),
        config=NO_TOOLBAR,
        key="risk-curve",
        alt="Risk of HCC over five years",
    )
    no_images = (
        f"From {risk_words.SOURCES[latest.step]}. {latest.why_not_higher}"
        if latest.why_not_higher
        else ""
    )
    st.caption(
        plain(
            f"{risk.standing.capitalize()}; {ASSUMPTION}. Never a reason to stop "
            f"surveillance. {no_images}"
        )
    )


def show_risk_detail(clinic: Clinic, review: Review) -> None:
    risk, latest = review.risk, review.risk.latest
    if isinstance(latest, Prediction):
        horizons, factors, changes = st.columns(3, gap="medium")
        with horizons:
            _show_horizons(latest, risk.model_id)
        with factors:
            _show_effects("Against this clinic's typical patient", risk.factors, latest)
        if risk.previous and risk.changes is not None:
            with changes:
                _show_effects(f"Since {risk.previous[0]}", risk.changes, latest)
        st.caption(
            "Each row is how far the model's answer moves when that factor alone is changed. The "
            "rows need not add up, and they do not say what treating a factor would do."
        )
    else:
        st.text(latest.reason)
    if len(made := predicted_for(clinic.registry, review.history.key)):
        st.markdown("**As predicted at the time**")
        rows = [
            {
                "Visit": f"{row['date']:%Y-%m-%d}",
                "Predicted on": f"{row['made_on']:%Y-%m-%d}",
                "By": f"Model {row['model_id']}, from {risk_words.SOURCES[Step(row['step'])]}",
                **{
                    years_text(years): "–" if pd.isna(row[str(years)]) else percent(row[str(years)])
                    for years in HORIZONS_YEARS
                },
            }
            for _, row in made.iterrows()
        ]
        st.table(rows, border="horizontal", hide_index=True)


def _show_horizons(latest: Prediction, model_id: int | None) -> None:
    st.markdown(f"**Model {model_id}: {latest.step.label}**")
    rows = [
        {
            "Within": years_text(years),
            "Risk": percent(latest.at(years)),
            "95% interval": " to ".join(map(percent, latest.interval(years))),
        }
        for years in latest.horizons_years
    ]
    st.table(rows, border="horizontal", hide_index=True)


def _show_effects(title: str, effects: list[Effect], latest: Prediction) -> None:
    st.markdown(f"**{title}**")
    rows = [
        {
            "Factor": each.factor[0].upper() + each.factor[1:],
            "Value": plain(risk_words.values(each)),
            f"In 100, at {latest.headline_years} y": plain(risk_words.points(each)),
        }
        for each in effects
    ]
    if rows:
        st.table(rows, border="horizontal", hide_index=True)
    else:
        st.caption("No factor moves it much.")
