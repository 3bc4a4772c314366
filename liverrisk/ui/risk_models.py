"""Train the registry's own risk model, see how it did, and put it to use."""

from functools import partial

import streamlit as st

from liverrisk.registry.jobs import JobKind
from liverrisk.registry.trained_models import StoredModel
from liverrisk.reports import risk_card
from liverrisk.reports.validation_charts import calibration_plot, decision_curve
from liverrisk.risk.analyses import EVERYONE
from liverrisk.risk.card import Card
from liverrisk.risk.model_file import LARGEST_BYTES
from liverrisk.risk.performance import Evaluation
from liverrisk.risk.steps import EVENTS_TO_FIT, Step
from liverrisk.ui.activation import show_activation
from liverrisk.ui.jobs import show_job
from liverrisk.ui.markdown import plain
from liverrisk.ui.page import NO_TOOLBAR, Clinic, counted, download, refusals
from liverrisk.workflows import risk_models, risk_training, tracking

_JOBS = (JobKind.TRAIN_RISK, JobKind.IMPORT_RISK_MODEL)


def show_evidence(clinic: Clinic) -> None:
    with st.spinner("Counting patients with HCC"):
        evidence = risk_training.evidence(clinic.registry, clinic.today)
    for column, (step, events) in zip(st.columns(len(Step)), evidence.items(), strict=True):
        whom = "with HCC" + " after a scored scan" * (step is Step.IMAGES)
        column.progress(
            min(1.0, events / step.events_needed),
            f"**{step.label}**  \n{counted(events, 'patient')} {whom}; needs {step.events_needed}",
        )
    too_few, events = evidence[Step.CLINICAL] < EVENTS_TO_FIT, evidence[Step.CLINICAL]
    if show_job(clinic, *_JOBS) or not clinic.may_administer:
        return
    with st.container(horizontal=True):
        if st.button(
            "Train and validate"
            + ", for research only" * (events < Step.RECALIBRATED.events_needed),
            disabled=too_few,
            help=f"From {EVENTS_TO_FIT} patients with HCC, every step can be fitted for research.",
        ):
            risk_training.train_in_background(clinic.registry, clinic.actor)
            st.rerun()
        with st.popover("Validate another clinic's model", disabled=too_few):
            file = st.file_uploader("Its model file", max_upload_size=LARGEST_BYTES // 10**6)
            if st.button("Validate it here", disabled=not file) and file:
                with refusals():
                    risk_training.import_in_background(
                        clinic.registry, clinic.actor, file.getvalue()
                    )
                    st.rerun()


def show_models(clinic: Clinic) -> None:
    models = {each.model_id: each for each in risk_models.risk_models(clinic.registry)}
    if not any(each.activated_by for each in models.values()):
        st.info("No model is in use, so patients are shown the published aMAP risk.")
    if not models:
        return
    cards = {model_id: risk_models.card_of(each) for model_id, each in models.items()}
    titles = {
        model_id: f"Model {model_id} of {each.trained_at:%Y-%m-%d}: "
        + risk_card.state_of(cards[model_id], each.activated_by)
        for model_id, each in models.items()
    }
    # Keyed by the newest, so that a model that has just been trained is the one shown.
    chosen = st.selectbox(
        "Model", models, format_func=titles.__getitem__, key=f"risk model {max(models)}"
    )
    stored, card = models[chosen], cards[chosen]
    _show_verdict(clinic, stored, card)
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
        for heading, text in risk_card.method(card).items():
            method.markdown(f"**{heading}.** {plain(text)}")


def _show_verdict(clinic: Clinic, stored: StoredModel, card: Card) -> None:
    for column, step in zip(st.columns(len(Step), border=True), Step, strict=True):
        objections = card.objections[step]
        badge = ":orange-badge[Research only]" if objections else ":green-badge[Passes]"
        column.markdown(f"{badge} {step.label}")
        if objections:
            column.caption(plain(" ".join(objections)))
    if cautions := risk_card.cautions(card):
        st.warning(plain(" ".join(cautions)))
    left, right = st.columns([3, 2], vertical_alignment="bottom")
    if card.steps:
        earlier = risk_models.previous_model(clinic.registry) if stored.activated_by else None
        with left:
            show_activation(
                clinic,
                stored,
                risk_models.activate,
                {f"Roll back to model {earlier}": earlier} if earlier else None,
            )
    with right.container(horizontal=True, horizontal_alignment="right"):
        name = f"risk-model-{stored.model_id}"
        download(
            "Model card",
            partial(risk_card.card_pdf, stored.model_id, card, stored.activated_by),
            f"{name}.pdf",
        )
        download(
            "Model file",
            partial(risk_models.export_model, clinic.registry, stored.model_id),
            f"{name}.safetensors",
        )


def _show_validation(card: Card) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        analysis = card.analyses[st.selectbox("Visits", card.analyses, width=300) or EVERYONE]
        imaged = st.toggle(
            "With and without images",
            Step.IMAGES in card.steps,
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
    tracked = tracking.track(clinic.registry, model_id, clinic.today)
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
    horizons = list(next(iter(evaluation.models.values())).horizons)
    if len(horizons) == 1:
        return None
    return st.segmented_control(
        "Years", horizons, default=evaluation.years, key=f"{key} {horizons}"
    )


def _show_evaluation(
    evaluation: Evaluation, years: int | None, key: str, *, simulated: bool
) -> None:
    st.table(risk_card.measures(evaluation, years), border="horizontal", hide_index=True)
    st.caption(
        f"{risk_card.counts(evaluation, simulated=simulated)}. Brackets are 95% intervals. C and "
        "AUC: 0.5 is chance and 1 is perfect. Brier: lower is better. The last two: ideally 1."
    )
    if evaluation.thresholds:
        for column, draw in zip(st.columns(2), (calibration_plot, decision_curve), strict=True):
            column.plotly_chart(draw(evaluation), config=NO_TOOLBAR, key=f"{key}-{draw.__name__}")
