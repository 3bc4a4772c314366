"""The models behind the numbers, and how far each can be trusted."""

import streamlit as st

from liverrisk.ui import ct_models, image_models, risk_models, shipped_models
from liverrisk.ui.page import enter

clinic = enter()
st.title("Models", anchor=False)
risk, shipped, agreement, heads, ct = st.tabs(
    [
        "HCC risk",
        "Ultrasound: as shipped",
        "Ultrasound: in this registry",
        "Learn from this registry",
        "CT",
    ],
    key="models",
    on_change="rerun",
)
if risk.open:
    with risk:
        risk_models.show_evidence(clinic)
        risk_models.show_models(clinic)
if shipped.open:
    with shipped:
        shipped_models.show_figures()
if agreement.open:
    with agreement, st.spinner("Comparing scores"):
        image_models.show_agreement(clinic)
if heads.open:
    with heads:
        image_models.show_heads(clinic)
if ct.open:
    with ct:
        ct_models.show_ct_models(clinic)
