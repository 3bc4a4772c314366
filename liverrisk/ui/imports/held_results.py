"""On the Imports page: the implausible lab results that are held until a person confirms them."""

import pandas as pd
import streamlit as st

from liverrisk.ui.common.long_lists import MOST_SHOWN, show_how_many_more
from liverrisk.ui.common.page import Clinic, finish_change, showing_refusals
from liverrisk.ui.common.wording import as_shown
from liverrisk.workflows.patient import corrections


def show_held_labs(clinic: Clinic, held: pd.DataFrame) -> None:
    """List the held lab results, each with why it is held and buttons to confirm or remove it."""
    st.caption("These count for nothing until they are confirmed. A wrong unit is the usual cause.")
    clinic.log_view("Held results", held["patient_id"].head(MOST_SHOWN))
    for lab in held.head(MOST_SHOWN).to_dict("records"):
        with (
            st.container(border=True, horizontal=True, vertical_alignment="center"),
            showing_refusals(),
        ):
            written = f"{lab['raw_value']} {lab['raw_unit']}"
            st.text(
                as_shown(
                    f"{lab['patient_id']} · {lab['date']:%Y-%m-%d} · written as "
                    f"{written}\n{lab['held_because']}"
                ),
                width="stretch",
            )
            if st.button("It is right", key=f"confirm {lab['fact_id']}"):
                corrections.confirm_labs(clinic.registry, clinic.actor, [lab["fact_id"]])
                finish_change("Result confirmed.")
            if st.button("Remove", key=f"reject {lab['fact_id']}"):
                corrections.remove(
                    clinic.registry, clinic.actor, "labs", [lab["fact_id"]], "Implausible"
                )
                finish_change("Result removed.")
    show_how_many_more(len(held))
