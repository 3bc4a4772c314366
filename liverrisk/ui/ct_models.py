"""On the Models page: the CT outlines' accuracy, and the LI-RADS assistant."""

import json

import streamlit as st

from liverrisk.ct.assistant import Order
from liverrisk.ct.assistant_training import PATIENTS_TO_USE, Agreement, AssistantCard
from liverrisk.settings import shipped
from liverrisk.ui.activation import show_activation
from liverrisk.ui.markdown import plain
from liverrisk.ui.page import Clinic, done, refusals
from liverrisk.workflows import lirads_assistant


def show_ct_models(clinic: Clinic) -> None:
    figures = json.loads((shipped("models") / "ct-evaluation.json").read_bytes())["outlines"]
    st.subheader("Outlines", anchor=False)
    st.markdown(
        f"On {len(figures['scans'])} held-out public scans, Dice was "
        f"**{figures['liver']['dice']:.2f}** for the liver and "
        f"**{figures['tumour']['global_dice']:.2f}** for all tumour together. That figure "
        "comes mostly from one large tumour, and small ones are often missed. "
        "Cirrhosis and the arterial phase are hardly represented. Vessels are not validated."
    )
    st.subheader("LI-RADS assistant", anchor=False)
    used = lirads_assistant.in_use(clinic.registry)
    st.markdown(
        f"The one in use is **{used.standing}**. It can be refitted to your readers' own answers, "
        f"and needs {PATIENTS_TO_USE} patients with and {PATIENTS_TO_USE} without each feature."
    )
    if clinic.may_administer and st.button("Train the assistant"):
        with refusals():
            lirads_assistant.train(clinic.registry, clinic.actor, clinic.today)
            done("A new candidate is ready.")
    for position, (stored, card) in enumerate(lirads_assistant.trained(clinic.registry)):
        if position and not stored.activated_by:
            continue
        with st.container(border=True):
            _show_card(stored.model_id, card)
            if card.objections:
                st.warning(plain(f"Not in use. {' '.join(card.objections)}"))
            else:
                show_activation(clinic, stored, lirads_assistant.activate)
            if (
                stored.activated_by
                and clinic.may_administer
                and (order := st.radio("Order of reading", Order, list(Order).index(used.order)))
                is not used.order
            ):
                lirads_assistant.set_order(clinic.registry, clinic.actor, order)
                done("The order has changed.")


def _show_card(model_id: int, card: AssistantCard) -> None:
    def row(name: str, own: Agreement) -> dict[str, str]:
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
    st.caption(
        f"Assistant {model_id}: {card.observations} observations in {card.patients} "
        f"{'simulated ' * card.simulated}patients, cross-validated by patient, with 95% intervals."
    )
