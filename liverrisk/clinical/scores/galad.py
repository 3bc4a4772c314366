"""GALAD: whether HCC is present now. It says nothing about the years ahead."""

import math

from liverrisk.clinical.scores.markers import MARKERS_DAYS, against_cut_off, markers
from liverrisk.clinical.scores.score import Inputs, Purpose, Result, Rule
from liverrisk.records.facts.labs import Analyte

CUT_OFF = -0.63


def galad(
    *, age_years: int, male: bool, afp_ng_ml: float, afp_l3_percent: float, dcp_ng_ml: float
) -> float:
    """The GALAD score, which is higher the likelier it is that HCC is present.

    A man of 50 with AFP 6, AFP-L3 5% and DCP 7 scores -0.77. PIVKA-II is never a substitute.
    """
    by_markers = 2.34 * math.log10(afp_ng_ml) + 0.04 * afp_l3_percent + 1.33 * math.log10(dcp_ng_ml)
    return -10.08 + 0.09 * age_years + (1.67 if male else 0) + by_markers


def _formula(inputs: Inputs) -> Result:
    age_years, male = inputs.age_years(), inputs.male()
    afp, l3, dcp = results = markers(inputs, Analyte.AFP, Analyte.AFP_L3, Analyte.DCP)
    score = galad(
        age_years=age_years,
        male=male,
        afp_ng_ml=afp.value,
        afp_l3_percent=l3.value,
        dcp_ng_ml=dcp.value,
    )
    caution = " Warfarin raises DCP." if inputs.patient.anticoagulants else ""
    return against_cut_off(score, CUT_OFF, results, caution)


GALAD = Rule(
    key="galad",
    name="GALAD",
    purpose=Purpose.HCC_NOW,
    population="Chronic liver disease, with µTASWako assays; not in pregnancy. From "
    "case-control data, so it is given as a score and not as a probability.",
    source="Johnson, Cancer Epidemiol Biomarkers Prev 2014;23:144",
    formula=_formula,
    decimals=2,
    cut_offs=(CUT_OFF,),
    max_age_days=MARKERS_DAYS,
)
