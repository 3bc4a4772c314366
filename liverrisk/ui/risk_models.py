"""Train the registry's own risk model, see how it did, and put it to use."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from liverrisk.registry.trained_models import StoredModel
from liverrisk.risk.card import EVENTS_TO_FIT, EVENTS_TO_USE, EVENTS_TO_USE_IMAGES, Card, Evaluation
from liverrisk.risk.visits import LABELS
from liverrisk.ui.page import Clinic, done, plain, progress_bar, refusals
from liverrisk.workflows import risk_training

_NAMES = {"amap": "aMAP", "cox": "Cox", "forest": "Forest", "fused": "Fused"}


def show_evidence(clinic: Clinic) -> None:
    evidence = risk_training.evidence(clinic.registry, clinic.today)
    steps = (
        (evidence.events, EVENTS_TO_USE, "a model on clinical data"),
        (
            evidence.events_with_images,
            EVENTS_TO_USE_IMAGES,
            "one that adds images (each needs a scored scan beforehand)",
        ),
    )
    for column, (have, need, what) in zip(st.columns(2), steps, strict=True):
        column.progress(
            min(1.0, have / need), f"{have} patients with HCC; {need} are needed for {what}"
        )
    explanation = f"From {EVENTS_TO_FIT} patients with HCC, a model can be fitted for research."
    if st.button("Train and validate", disabled=evidence.events < EVENTS_TO_FIT, help=explanation):
        with refusals(), progress_bar() as progress:
            risk_training.train_risk(clinic.registry, clinic.actor, clinic.today, progress)
            done("A new candidate is ready.")


def show_models(clinic: Clinic) -> None:
    models = risk_training.risk_models(clinic.registry)
    if not any(stored.activated_by for stored, _ in models):
        st.info("No model is in use, so patients are shown the published aMAP risk.")
    for position, (stored, card) in enumerate(models):
        state = (
            "in use"
            if stored.activated_by
            else "for research only"
            if card.objections
            else "passed"
        )
        title = f"Model {stored.model_id}, trained {stored.trained_at:%Y-%m-%d}: {state}"
        with st.expander(title, expanded=position == 0 or bool(stored.activated_by)):
            _show_card(card)
            if not card.objections:
                show_activation(stored, partial(risk_training.activate, clinic.registry))


def _show_card(card: Card) -> None:
    left, right = st.columns(2)
    with left:
        _show_evaluation("On clinical data", card.clinical, card)
        if card.objections:
            st.warning(plain(" ".join(card.objections)))
    with right:
        if card.with_images and card.clinical_on_imaged:
            _show_evaluation("With images", card.with_images, card)
            st.caption(
                "Without images, the fusion's C on these visits is "
                f"{card.clinical_on_imaged.c_index.value:.3f}."
            )
        if card.image_objections:
            st.info(plain(f"Images are not used. {' '.join(card.image_objections)}"))
    inputs = ", ".join(dict.fromkeys(LABELS[name] for name in card.covariates))
    left_out = "; ".join(
        f"{count:,} {reason}" for reason, count in card.visits_left_out.items() if count
    )
    st.caption(
        plain(
            f"Five-fold cross-validation by patient. Inputs: {inputs}. Visits left out: "
            f"{left_out or 'none'}."
        )
    )


def _show_evaluation(title: str, evaluation: Evaluation, card: Card) -> None:
    kind = "simulated patients" if card.simulated else "patients"
    st.markdown(
        f"**{title}**: {evaluation.patients:,} {kind}, {evaluation.events:,} with HCC, "
        f"{evaluation.visits:,} visits"
    )
    rows = [
        {
            "Model": _NAMES[name],
            "C-index (95% interval)": "{value:.3f} ({low:.2f} to {high:.2f})".format(
                **vars(each.c_index)
            ),
            f"Observed / predicted at {card.calibrated_at_years} y": "–"
            if each.observed_over_expected is None
            else f"{each.observed_over_expected:.2f}",
        }
        for name, each in evaluation.models.items()
    ]
    st.table(rows, border="horizontal", hide_index=True)


def show_activation(stored: StoredModel, activate: Callable[[str, int | None], None]) -> None:
    if stored.activated_by:
        st.text(f"Activated by {stored.activated_by}.")
    with (
        st.form(f"activate {stored.model_id}", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        name = st.text_input("Your name", width=260)
        pressed = st.form_submit_button(
            "Stop using it" if stored.activated_by else "Use this model"
        )
    if pressed:
        with refusals():
            activate(name, None if stored.activated_by else stored.model_id)
            done("The model in use has changed.")
