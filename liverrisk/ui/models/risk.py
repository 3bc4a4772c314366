"""The Models page's HCC risk tab: train the registry's own model, see how it did, and use it."""

from functools import partial

import streamlit as st

from liverrisk.records.jobs import JobKind
from liverrisk.reports import risk_card
from liverrisk.reports.charts.validation import calibration_plot, decision_curve
from liverrisk.reports.pdf.model_card import card_pdf
from liverrisk.risk.card import Card
from liverrisk.risk.hcc import HccModel
from liverrisk.risk.model_file import LARGEST_BYTES
from liverrisk.risk.steps import EVENTS_TO_FIT, Tier
from liverrisk.risk.validation.analyses import EVERYONE
from liverrisk.risk.validation.performance import Evaluation
from liverrisk.ui import forms
from liverrisk.ui.common.job_progress import show_job
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import (
    NO_TOOLBAR,
    Clinic,
    counted,
    download,
    progress_bar,
    showing_refusals,
)
from liverrisk.ui.models.activation import show_activation
from liverrisk.workflows.models import catalogue, monitoring, risk_models, risk_training
from liverrisk.workflows.models.catalogue import RISK_MODEL, TrainedModel
from liverrisk.workflows.models.risk_evidence import hcc_counts
from liverrisk.workflows.policy import policy_of
from liverrisk.workflows.without_hindsight import censoring_of

_JOBS = (JobKind.TRAIN_RISK, JobKind.IMPORT_RISK_MODEL)
_WHOM = {
    Tier.RECALIBRATED: " to whom aMAP applied",
    Tier.CLINICAL: "",
    Tier.IMAGES: " after a scored scan",
}


def show_distance_to_each_model(clinic: Clinic) -> dict[Tier, int]:
    """Show how many patients with HCC the registry has, against what each model needs.

    Returns those counts.
    """
    with progress_bar() as progress:
        evidence = hcc_counts(clinic.registry, clinic.today, progress)
    for column, (step, events) in zip(st.columns(len(Tier)), evidence.items(), strict=True):
        column.progress(
            min(1.0, events / step.events_needed),
            f"**{step.label}**  \n{counted(events, 'patient')} with HCC{_WHOM[step]}; needs "
            f"{step.events_needed}",
        )
    censoring = censoring_of(clinic.registry, clinic.today)
    st.caption(f"Only cancers within follow-up count. {plain(censoring.text)}")
    return evidence


def show_evidence(clinic: Clinic) -> None:
    """Show how far the registry is from each step of the model.

    An administrator also gets buttons to train a model, or to validate another clinic's.
    """
    events = show_distance_to_each_model(clinic)[Tier.CLINICAL]
    if show_job(clinic, *_JOBS) or not clinic.may_administer:
        return
    with st.container(horizontal=True):
        if st.button(
            "Train and validate",
            disabled=events < Tier.RECALIBRATED.events_needed,
            help="A candidate is also trained by itself whenever the evidence has grown. It is "
            "used only once an administrator activates it.",
        ):
            risk_training.train_in_background(clinic.registry, clinic.actor)
            st.rerun()
        with st.popover("Validate another clinic's model", disabled=events < EVENTS_TO_FIT):
            file = st.file_uploader("Its model file", max_upload_size=LARGEST_BYTES // 10**6)
            if st.button("Validate it here", disabled=not file) and file:
                with showing_refusals():
                    risk_training.import_in_background(
                        clinic.registry, clinic.actor, file.getvalue()
                    )
                    st.rerun()


def show_models(clinic: Clinic) -> None:
    """Let the user choose a trained risk model, and show its verdict, validation and method."""
    models = {each.model_id: each for each in catalogue.list_models(clinic.registry, RISK_MODEL)}
    if not any(each.activated_by for each in models.values()):
        st.info("No model is in use, so patients are shown their risk from the published aMAP.")
    if not models:
        return
    titles = {
        model_id: f"Model {model_id} of {each.trained_at:%Y-%m-%d}: "
        + risk_card.state_of(each.card, each.activated_by)
        for model_id, each in models.items()
    }
    # Keyed by the newest, so that a model that has just been trained is the one shown.
    chosen = forms.select_by_id("Model", titles, f"risk model {max(models)}", max(models))
    if chosen is None:
        return
    card = models[chosen].card
    _show_verdict(clinic, models[chosen])
    validation, later, method = st.tabs(
        ["Validation", "Outcomes since", "Method"], key="risk-detail", on_change="rerun"
    )
    if validation.open:
        with validation:
            _show_validation(card)
    if later.open:
        with later:
            _show_tracking(clinic, chosen)
    if method.open:
        for heading, text in risk_card.method_paragraphs(card).items():
            method.markdown(f"**{heading}.** {plain(text)}")


def _show_verdict(clinic: Clinic, stored: TrainedModel[HccModel, Card]) -> None:
    """Say which of a model's steps pass validation, with buttons to activate and download it."""
    card = stored.card
    for column, step in zip(st.columns(len(Tier), border=True), Tier, strict=True):
        objections = card.objections[step]
        badge = ":orange-badge[Research only]" if objections else ":green-badge[Passes]"
        column.markdown(f"{badge} {step.label}")
        if objections:
            column.caption(plain(" ".join(objections)))
    if level := risk_card.level_text(card):
        st.markdown(plain(level))
    if cautions := risk_card.cautions(card):
        st.warning(plain(" ".join(cautions)))
    left, right = st.columns([3, 2], vertical_alignment="bottom")
    earlier_id = catalogue.previous_id(clinic.registry, RISK_MODEL) if stored.activated_by else None
    with left:
        show_activation(clinic, stored, earlier_id)
    with right.container(horizontal=True, horizontal_alignment="right"):
        name = f"risk-model-{stored.model_id}"
        download(
            "Model card",
            lambda: card_pdf(
                stored.model_id, card, stored.activated_by, policy_of(clinic.registry)
            ),
            f"{name}.pdf",
        )
        download(
            "Model file",
            partial(risk_models.export_model, clinic.registry, stored.model_id),
            f"{name}.safetensors",
        )


def _show_validation(card: Card) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        visits = st.selectbox("Visits", card.analyses, key="validated visits", width=300)
        analysis = card.analyses[visits or EVERYONE]
        imaged = st.toggle(
            "With and without images",
            Tier.IMAGES in card.steps,
            disabled=analysis.imaged is None,
            help="On the visits that have images.",
        )
        evaluation = (imaged and analysis.imaged) or analysis.clinical
        years = _choose_horizon(evaluation, "validation") if evaluation else None
    if evaluation is None:
        st.info(risk_card.TOO_FEW)
    else:
        _show_evaluation(evaluation, years, "validation", simulated=card.simulated)


def _show_tracking(clinic: Clinic, model_id: int) -> None:
    """Compare the risks that a model gave at the time with the outcomes since."""
    tracked = monitoring.track(clinic.registry, model_id, clinic.today)
    st.markdown(f"{counted(tracked.predictions, 'risk')} kept as predicted at the time.")
    if tracked.evaluation is None:
        st.caption(
            "They are compared with outcomes here once 20 patients have had a year's follow-up."
        )
        return
    if tracked.drifted:
        st.error("Its risks have proved clearly too high or too low. Train again, or roll back.")
    years = _choose_horizon(tracked.evaluation, "tracking")
    _show_evaluation(tracked.evaluation, years, "tracking", simulated=clinic.registry.simulated)


def _choose_horizon(evaluation: Evaluation, key: str) -> int | None:
    """Draw a choice of horizon, and return its years. `None` means the evaluation's default."""
    horizons = list(next(iter(evaluation.models.values())).horizons)
    if len(horizons) == 1:
        return None
    return st.segmented_control(
        "Years", horizons, default=evaluation.years, key=f"{key} {horizons}"
    )


def _show_evaluation(
    evaluation: Evaluation, years: int | None, key: str, *, simulated: bool
) -> None:
    st.table(risk_card.measures_table(evaluation, years), border="horizontal", hide_index=True)
    st.caption(
        f"{risk_card.cohort_size_text(evaluation, simulated=simulated)}. Brackets are 95% "
        "intervals. C and AUC: 0.5 is chance and 1 is perfect. Brier: lower is better. The last "
        "two: ideally 1."
    )
    if evaluation.thresholds:
        for column, draw in zip(st.columns(2), (calibration_plot, decision_curve), strict=True):
            column.plotly_chart(draw(evaluation), config=NO_TOOLBAR, key=f"{key}-{draw.__name__}")
