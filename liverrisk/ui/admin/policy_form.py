"""The Administration page's Clinic tab: the choices that guidelines leave to a clinic."""

import streamlit as st

from liverrisk.clinical.surveillance.afp import AFP_THRESHOLD_NG_ML
from liverrisk.records.conventions import DateOrder, Paper, Units
from liverrisk.records.policy import Guideline, Policy
from liverrisk.ui import forms
from liverrisk.ui.common.page import Clinic
from liverrisk.workflows.policy import policy_of, set_policy


def show_policy(clinic: Clinic) -> None:
    """Draw the form for the clinic's guideline, limits, dates, letterhead and conventions."""
    with forms.on_page("clinic settings") as form:
        seen = form.seen(policy_of(clinic.registry))
        left, right = st.columns(2, gap="large")
        with left:
            guideline = form.choice("Guideline", list(Guideline), seen.guideline, required=True)
            st.caption(
                f"{Guideline.AASLD}: ultrasound and AFP, with recall by LI-RADS ultrasound v2024. "
                f"{Guideline.EASL}: ultrasound alone, though a positive AFP still opens an alert."
            )
            afp_floor_ng_ml = form.number(
                "AFP floor (ng/mL), a local policy",
                seen.afp_floor_ng_ml,
                low=0,
                high=AFP_THRESHOLD_NG_ML,
                required=True,
                help=(
                    "A doubling, or two rises in a row, opens an alert only from this level. 0 "
                    "applies the rule literally, which flags many stable patients."
                ),
            )
            ast_upper_limit_u_l = form.number(
                "Your laboratory's upper limit of AST (U/L), for APRI",
                seen.ast_upper_limit_u_l,
                low=10,
                high=100,
            )
            with st.container(horizontal=True, gap="medium"):
                units = form.choice("Units", list(Units), seen.units, required=True)
                date_order = form.choice("Dates", list(DateOrder), seen.date_order, required=True)
                paper = form.choice("Paper", list(Paper), seen.paper, required=True)
            st.caption(
                "US units are mg/dL for bilirubin and creatinine, g/dL for albumin, and ×10³/µL "
                "for platelets. These three change only how things are shown."
            )
        with right:
            go_live = form.day(
                "Go-live date",
                seen.go_live,
                latest=clinic.today,
                help="Older unread scans, lapsed recalls and cancers move to a list of their own.",
            )
            outcomes_complete_to = form.day(
                "Outcomes are complete up to",
                seen.outcomes_complete_to,
                latest=clinic.today,
                help=(
                    "Give a date only if every HCC, transplant and death up to it is recorded, "
                    "even in patients who stopped coming, as after linkage to a cancer registry. "
                    "The risk model and cohorts then follow everyone to that day, and no further."
                ),
            )
            name = form.text("Clinic's name, for letters", seen.clinic_name)
            contact = form.text("Its address and phone number", seen.clinic_contact, multiline=True)

        def save() -> None:
            assert guideline is not None
            assert afp_floor_ng_ml is not None
            assert units is not None
            assert date_order is not None
            assert paper is not None
            policy = Policy(
                guideline=guideline,
                afp_floor_ng_ml=afp_floor_ng_ml,
                go_live=go_live,
                outcomes_complete_to=outcomes_complete_to,
                ast_upper_limit_u_l=ast_upper_limit_u_l,
                clinic_name=name,
                clinic_contact=contact,
                units=units,
                date_order=date_order,
                paper=paper,
            )
            set_policy(clinic.registry, clinic.actor, policy, clinic.today, seen)

        form.submit("Save settings", save, "Settings saved.")
