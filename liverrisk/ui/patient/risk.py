"""A patient's risk of HCC on their page: the headline, and the Risk tab that explains it."""

import pandas as pd
import streamlit as st

from liverrisk.records.standing import CannotAssess
from liverrisk.reports import risk_words
from liverrisk.reports.charts.palette import MODEL_STYLES
from liverrisk.reports.charts.risk_curve import risk_curve
from liverrisk.reports.risk_words import percent, years_text
from liverrisk.risk.explanation import FactorEffect
from liverrisk.risk.landmarks import HORIZONS_YEARS
from liverrisk.risk.prediction import Prediction
from liverrisk.risk.steps import Tier
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import NO_TOOLBAR, Clinic
from liverrisk.ui.common.wording import as_shown
from liverrisk.workflows.models.monitoring import stored_risks
from liverrisk.workflows.models.risk_json import risk_sentences
from liverrisk.workflows.patient.review import Review


def show_risk(review: Review) -> None:
    """Draw the patient's predicted risk of HCC and its curve.

    With no prediction it says why, and gives any group's figure and last estimate.
    """
    st.subheader("Risk of HCC", anchor=False)
    risk = review.risk.in_units(review.policy.units)
    latest, amap = risk.latest, review.scores["amap"]
    group = amap.result.group if amap.result else None
    if isinstance(latest, CannotAssess):
        st.markdown(f"**No personal estimate.** {plain(latest.reason)}")
        for sentence in risk_sentences(risk):
            st.markdown(f":small[{plain(sentence)}]")
        return
    answer, *reasons = map(plain, risk_sentences(risk))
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
            f"{risk.standing.capitalize()}. The risk of HCC, {risk_words.assumption_text(latest)}. "
            f"Never a reason to stop surveillance. {no_images}"
        )
    )


def show_risk_detail(clinic: Clinic, review: Review) -> None:
    """Draw the risk at each horizon, the factors that move it, and what was predicted before."""
    risk, latest = review.risk.in_units(review.policy.units), review.risk.latest
    if isinstance(latest, Prediction):
        horizons, *others = st.columns(3, gap="medium")
        with horizons:
            _show_horizons(latest, risk.model_id)
            if latest.without_images is not None:
                _show_effects("Each view group, against a typical scan", risk.view_groups, latest)
        if latest.leaves_out_work_up:
            with others.pop(0):
                _show_effects("Against this clinic's typical patient", risk.factors, latest)
        # A figure that has stopped rising is no sign that nothing has changed.
        if risk.previous and risk.changes is not None and (risk.changes or not latest.is_over):
            with others.pop(0):
                _show_effects(f"Since {risk.previous[0]}", risk.changes, latest)
        if risk.factors or risk.changes or risk.view_groups:
            st.caption(
                "Each row is how far the model's answer moves when that factor alone is changed. "
                "The rows need not add up, and they do not say what treating a factor would do."
            )
    else:
        st.text(as_shown(latest.reason))
    if len(made := stored_risks(clinic.registry, review.history.key)):
        st.markdown("**As predicted at the time**")
        rows = [
            {
                "Visit": plain(f"{row['date']:%Y-%m-%d}"),
                "Predicted on": plain(f"{row['made_on']:%Y-%m-%d}"),
                "By": f"Model {row['model_id']}, from {risk_words.SOURCES[Tier(row['step'])]}",
                **{
                    years_text(years): "–" if pd.isna(row[str(years)]) else percent(row[str(years)])
                    for years in HORIZONS_YEARS
                },
            }
            for _, row in made.iterrows()
        ]
        st.table(rows, border="horizontal", hide_index=True)


def _show_horizons(latest: Prediction, model_id: int | None) -> None:
    title = f"Model {model_id}: {latest.step.label}" if latest.step else "aMAP, as published"
    st.markdown(f"**{title}**")
    rows = [
        {
            "Within": years_text(years),
            "Risk": risk_words.risk_text(latest, years),
            "95% range": risk_words.range_text(latest, years),
            **{
                MODEL_STYLES[name][0]: percent(latest.at(years, name))
                for name in latest.curves
                if name != latest.model
            },
        }
        for years in latest.horizons_years
    ]
    st.table(rows, border="horizontal", hide_index=True)


def _show_effects(title: str, effects: list[FactorEffect], latest: Prediction) -> None:
    st.markdown(f"**{plain(title)}**")
    has_values = any(each.value for each in effects)
    rows = [
        {
            "Factor": each.factor[0].upper() + each.factor[1:],
            **({"Value": plain(risk_words.factor_value_text(each))} if has_values else {}),
            f"In 100, at {latest.headline_years} y": plain(risk_words.points_text(each)),
        }
        for each in effects
    ]
    if rows:
        st.table(rows, border="horizontal", hide_index=True)
    else:
        st.caption("No factor moves it much.")
