"""The models behind the numbers, and how far each can be trusted."""

import json

import streamlit as st

from liverrisk.settings import shipped
from liverrisk.ui import risk_models
from liverrisk.ui.page import enter

clinic = enter()
st.title("Models", anchor=False)
st.header("HCC risk, learned from this registry", anchor=False)
risk_models.show_evidence(clinic)
risk_models.show_models(clinic)

st.header("Ultrasound, learned from public data", anchor=False)
figures = json.loads((shipped("models") / "evaluation.json").read_text(encoding="utf-8"))
byra = figures["steatosis_byra"]
measures = {
    **{
        f"Steatosis {grade}: AUC against biopsy, {byra['patients']} patients": auc
        for grade, auc in byra["auc"].items()
    },
    "Liver outline: Dice on held-out images": figures["liver_dice"]["held-out AUL"],
}
st.table(
    [
        {
            "Measure": name,
            "Result (95% interval)": "{value:.2f} ({low:.2f} to {high:.2f})".format(**estimate),
        }
        for name, estimate in measures.items()
    ],
    border="horizontal",
    hide_index=True,
)
st.markdown(
    "- Steatosis was checked against biopsy in the liver/kidney view of **one scanner**. On other "
    "scanners and views it may read too low or too high.\n"
    "- Fibrosis signs are measured, not validated: no open data pairs ultrasound with biopsy "
    "stages.\n"
    "- How much a score varies between two scans of an unchanged liver is not known."
)
