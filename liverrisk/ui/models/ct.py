"""On the Models page: the CT outlines' accuracy, and the LI-RADS assistant."""

import json

import streamlit as st

from liverrisk.ct.assistant import ReadingOrder
from liverrisk.ct.assistant_card import AssistantCard, ReaderAgreement
from liverrisk.ct.pass_marks import PATIENTS_TO_USE
from liverrisk.settings import shipped
from liverrisk.ui import forms
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import Clinic, finish_change, showing_refusals
from liverrisk.ui.models.activation import show_newest_and_active
from liverrisk.workflows.models import catalogue, lirads_assistant
from liverrisk.workflows.models.catalogue import LIRADS_ASSISTANT


def show_ct_models(clinic: Clinic) -> None:
    """Draw the CT tab: the outlines' accuracy, and the LI-RADS assistant's training and results."""
    figures = json.loads((shipped("models") / "ct-evaluation.json").read_bytes())["outlines"]
    overall = figures["overall"]
    found, listed = (
        sum(overall[f"lesions {size}"][count] for size in ("10 to 20 mm", "20 mm or more"))
        for count in ("found", "of")
    )
    st.subheader("Outlines", anchor=False)
    st.markdown(
        f"On {len(figures['scans'])} held-out patients' public scans, mean Dice was "
        f"**{overall['liver']['dice']:.2f}** for the liver, "
        f"**{overall['tumour']['dice']:.2f}** for tumour, "
        f"**{overall['vessels']['dice']:.2f}** for vessels and "
        f"**{overall['segments']['dice']:.2f}** for the segments. Of {listed} lesions of 10 mm or "
        f"more, {found} were found, and there were {overall['false_marks']} false marks. "
        "Cirrhosis and the arterial phase are hardly represented."
    )
    st.subheader("LI-RADS assistant", anchor=False)
    used = lirads_assistant.in_use(clinic.registry)
    st.markdown(
        f"The one in use is **{used.standing}**. It can be refitted to your readers' own answers, "
        f"and needs {PATIENTS_TO_USE} patients with and {PATIENTS_TO_USE} without each feature."
    )
    if clinic.may_administer and st.button("Train the assistant"):
        with showing_refusals():
            lirads_assistant.train(clinic.registry, clinic.actor, clinic.today)
            finish_change("A new candidate is ready.")
    show_newest_and_active(clinic, LIRADS_ASSISTANT, _show_card, border=True)
    if clinic.may_administer:
        _show_order(clinic, used.order)


def _show_order(clinic: Clinic, order: ReadingOrder) -> None:
    """Draw the form for the order of reading: whether the reader or the assistant answers first.

    It can be chosen only while an assistant that was trained in this registry is in use.
    """
    is_open = catalogue.id_in_use(clinic.registry, LIRADS_ASSISTANT) is not None
    with forms.on_page("order of reading") as form:
        if (before := form.seen(order if is_open else None)) is None:
            return
        chosen = form.select("Order of reading", list(ReadingOrder), before, required=True)
        form.submit(
            "Save the order",
            lambda: lirads_assistant.set_order(
                clinic.registry, clinic.actor, chosen or before, before
            ),
            "The order has changed.",
        )


def _show_card(model_id: int, card: AssistantCard) -> None:
    """Draw how well a trained assistant agrees with the readers, by feature and by order."""

    def row(name: str, own: ReaderAgreement) -> dict[str, str]:
        return {
            "Against your readers": name,
            "Patients with; without": f"{own.patients_with}; {own.patients_without}",
            "Sensitivity": own.sensitivity.text,
            "Specificity": own.specificity.text,
            "Kappa": own.kappa.text,
        }

    rows = [row(feature.label, own) for feature, own in card.features.items()]
    st.table(
        rows + ([row("LR-5", card.lr_5)] if card.lr_5 else []), border="horizontal", hide_index=True
    )
    orders = [
        {
            "Order": plain(order),
            "Read unaided": f"{own.left_to_the_reader:.0%}",
            "Same category as the reader": f"{own.same_category:.0%}",
        }
        for order, own in card.orders.items()
    ]
    st.table(orders, border="horizontal", hide_index=True)
    patients = "simulated patients" if card.simulated else "patients"
    st.caption(
        f"Assistant {model_id}: {card.observations} observations in {card.patients} "
        f"{patients}, cross-validated by patient, with 95% intervals."
    )
