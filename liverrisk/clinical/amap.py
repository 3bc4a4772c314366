"""aMAP: the risk of HCC in chronic liver disease, from age, sex, ALBI and platelets."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from liverrisk.clinical.score import Inputs, Purpose, Result, Rule
from liverrisk.records.arrays import Floats
from liverrisk.records.labs import Analyte
from liverrisk.records.patient import Aetiology

Value = TypeVar("Value", float, Floats)
MEDIUM_FROM, HIGH_FROM = 50, 60


@dataclass(frozen=True)
class GroupRate:
    """HCC within five years in the derivation cohort, with its 95% interval.

    Only a group's rate is ever shown: the paper's personal formula could not be confirmed.
    """

    rate: float
    low: float
    high: float


FIVE_YEAR_RATES = {
    "low": GroupRate(0.008, 0.003, 0.013),
    "medium": GroupRate(0.042, 0.026, 0.057),
    "high": GroupRate(0.199, 0.128, 0.265),
}


def albi(*, bilirubin_umol_l: Value, albumin_g_l: Value) -> Value:
    """Johnson, J Clin Oncol 2015;33:550. Bilirubin 10 and albumin 40 give -2.74."""
    score: Value = 0.66 * np.log10(bilirubin_umol_l) - 0.085 * albumin_g_l
    return score


def amap(
    *,
    age_years: Value,
    male: Value,
    bilirubin_umol_l: Value,
    albumin_g_l: Value,
    platelets_1e9_l: Value,
) -> Value:
    """A man of 50 with bilirubin 15, albumin 42 and platelets 200 scores 53.8."""
    liver = albi(bilirubin_umol_l=bilirubin_umol_l, albumin_g_l=albumin_g_l)
    predictor = 0.06 * age_years + 0.89 * male + 0.48 * liver - 0.01 * platelets_1e9_l
    return (predictor + 7.4) / 14.77 * 100


def amap_group(score: float) -> str:
    return "high" if score >= HIGH_FROM else "medium" if score >= MEDIUM_FROM else "low"


def _formula(inputs: Inputs) -> Result:
    patient = inputs.patient
    untreated = patient.has(Aetiology.HBV, Aetiology.HCV) and patient.antiviral is False
    inputs.require(not untreated, "It was not derived or validated in untreated viral hepatitis.")
    age_years, male = inputs.age_years(), inputs.male()
    bilirubin, albumin, platelets = inputs.labs(
        Analyte.BILIRUBIN, Analyte.ALBUMIN, Analyte.PLATELETS
    )
    score = amap(
        age_years=float(age_years),
        male=float(male),
        bilirubin_umol_l=bilirubin,
        albumin_g_l=albumin,
        platelets_1e9_l=platelets,
    )
    group = amap_group(score)
    rate = FIVE_YEAR_RATES[group].rate
    return Result(float(score), group, f"{rate:.1%} of this group had HCC within 5 years.")


AMAP = Rule(
    "amap",
    "aMAP",
    Purpose.FUTURE_HCC,
    "Adults with chronic liver disease (treated hepatitis B, treated or cured hepatitis C, or "
    "non-viral), with or without cirrhosis.",
    "Fan, J Hepatol 2020;73:1368",
    _formula,
    decimals=1,
)
