"""ASAP: whether HCC is present now, in hepatitis B. It says nothing about the years ahead."""

import math

from liverrisk.clinical.scores.agile import logistic
from liverrisk.clinical.scores.markers import MARKERS_DAYS, against_cut_off, markers
from liverrisk.clinical.scores.score import Inputs, Purpose, Result, Rule
from liverrisk.records.facts.labs import Analyte
from liverrisk.records.facts.patient import Aetiology

_CUT_OFF = 0.5256


def asap(*, age_years: int, female: bool, afp_ng_ml: float, pivka_ii_mau_ml: float) -> float:
    """The ASAP score, from 0 to 1. DCP in ng/mL is never a substitute for PIVKA-II."""
    return logistic(
        -7.5771177
        + 0.04666357 * age_years
        - 0.57611693 * female
        + 0.42243533 * math.log(afp_ng_ml)
        + 1.1051891 * math.log(pivka_ii_mau_ml)
    )


def _formula(inputs: Inputs) -> Result:
    inputs.require(Aetiology.HBV in inputs.detail("aetiology"), "It is for hepatitis B.")
    age_years, male = inputs.age_years(), inputs.male()
    afp, pivka = results = markers(inputs, Analyte.AFP, Analyte.PIVKA_II)
    score = asap(
        age_years=age_years, female=not male, afp_ng_ml=afp.value, pivka_ii_mau_ml=pivka.value
    )
    caution = " Warfarin raises PIVKA-II." if inputs.patient.anticoagulants else ""
    return against_cut_off(score, _CUT_OFF, results, caution)


ASAP = Rule(
    key="asap",
    name="ASAP",
    purpose=Purpose.HCC_NOW,
    population="Hepatitis B; derived in China. From case-control data, so the score overstates the "
    "chance of HCC in a surveillance clinic.",
    source="Yang, Clin Chem 2019;65:1543",
    formula=_formula,
    decimals=3,
    cut_offs=(_CUT_OFF,),
    max_age_days=MARKERS_DAYS,
)
