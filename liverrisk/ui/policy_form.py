"""The choices that guidelines leave to a clinic."""

import streamlit as st

from liverrisk.clinical.afp import AFP_THRESHOLD_NG_ML
from liverrisk.records.policy import Guideline, Policy
from liverrisk.ui.page import Clinic, as_last_drawn, day_input, done, refusals
from liverrisk.workflows.policy import policy_of, set_policy


def show_policy(clinic: Clinic) -> None:
    current = policy_of(clinic.registry)
    seen = as_last_drawn("policy", current)
    with st.form("policy", border=False), refusals():
        left, right = st.columns(2, gap="large")
        policy = Policy(
            guideline=Guideline(
                left.radio(
                    "Guideline",
                    list(Guideline),
                    list(Guideline).index(current.guideline),
                    captions=[
                        "Ultrasound and AFP, with recall by LI-RADS ultrasound v2024.",
                        "Ultrasound alone. A positive AFP still opens an alert.",
                    ],
                )
                or current.guideline
            ),
            afp_floor_ng_ml=left.number_input(
                "AFP floor (ng/mL), a local policy",
                0.0,
                AFP_THRESHOLD_NG_ML,
                current.afp_floor_ng_ml,
                1.0,
                help=(
                    "A doubling, or two rises in a row, opens an alert only from this level. 0 "
                    "applies the rule literally, which flags many stable patients."
                ),
            ),
            go_live=day_input(
                "Go-live date",
                current.go_live,
                clinic.today,
                right,
                help="Older unread scans and long-lapsed recalls move to a list of their own.",
            ),
            ast_upper_limit_u_l=left.number_input(
                "Your laboratory's upper limit of AST (U/L), for APRI",
                10.0,
                100.0,
                current.ast_upper_limit_u_l,
                1.0,
            ),
            clinic_name=right.text_input("Clinic's name, for letters", current.clinic_name),
            clinic_contact=right.text_area("Its address and phone number", current.clinic_contact),
        )
        if st.form_submit_button("Save settings", type="primary"):
            set_policy(clinic.registry, clinic.actor, policy, clinic.today, seen)
            done("Settings saved.")
