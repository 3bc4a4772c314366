"""HCC risk scores for hepatitis B: PAGE-B and mPAGE-B on treatment, REACH-B without."""

import math
from bisect import bisect_right

from liverrisk.clinical.score import Inputs, NotComputableError, Purpose, Result, Rule
from liverrisk.records.labs import Analyte
from liverrisk.records.patient import Aetiology

_DECADES = (30, 40, 50, 60, 70)
_PAGE_B_RATES = {"low": "0%", "intermediate": "3 to 4%", "high": "16 to 17%"}
_MPAGE_B_RATES = {"low": "0%", "intermediate": "6.1%", "high": "18.7%"}
_DNA_BANDS_COPIES_ML = (300, 1e4, 1e5, 1e6)
_COPIES_PER_IU = (5.0, 5.8)
"""The range over assays. A score is given only when both ends agree."""
_REACH_B_BASELINE = {3: 0.99853, 5: 0.99650, 10: 0.99080}


def page_b(*, age_years: int, male: bool, platelets_1e9_l: float) -> int:
    """A man of 65 with platelets of 90 scores 23."""
    platelets = (9, 6, 0)[bisect_right((100, 200), platelets_1e9_l)]
    return 2 * bisect_right(_DECADES, age_years) + 6 * male + platelets


def page_b_group(points: int) -> str:
    return "low" if points <= 9 else "intermediate" if points <= 17 else "high"


def mpage_b(*, age_years: int, male: bool, platelets_1e9_l: float, albumin_g_l: float) -> int:
    """A man of 59 with platelets of 150 and albumin of 40 scores 12."""
    age = (0, 3, 5, 7, 9, 11)[bisect_right(_DECADES, age_years)]
    platelets = (5, 4, 3, 2, 0)[bisect_right((100, 150, 200, 250), platelets_1e9_l)]
    return age + 2 * male + platelets + 3 - bisect_right((30, 35, 40), albumin_g_l)


def mpage_b_group(points: int) -> str:
    return "low" if points <= 8 else "intermediate" if points <= 12 else "high"


def reach_b(
    *, age_years: int, male: bool, alt_u_l: float, hbeag_positive: bool, hbv_dna_copies_ml: float
) -> int:
    """The top DNA band scores less than the one below it, as in the paper."""
    dna = (0, 0, 3, 5, 4)[bisect_right(_DNA_BANDS_COPIES_ML, hbv_dna_copies_ml)]
    age = min((age_years - 30) // 5, 6)
    return 2 * male + age + bisect_right((15, 45), alt_u_l) + 2 * hbeag_positive + dna


def reach_b_risk(points: int, horizon_years: int) -> float:
    """Reproduces the paper's table of risk by points: 10 points is 2.0% in five years."""
    hazard_ratio = math.exp(0.09859 * (30 + 5 * points) - 6.12796)
    return float(1 - _REACH_B_BASELINE[horizon_years] ** hazard_ratio)


def _require_treated(inputs: Inputs) -> str:
    """Returns a caution if treatment is not recorded."""
    inputs.require(Aetiology.HBV in inputs.detail("aetiology"), "It is for hepatitis B.")
    inputs.require(inputs.patient.antiviral is not False, "It is for patients on antivirals.")
    return "" if inputs.patient.antiviral else " Holds only on antivirals, which are not recorded."


def _page_b(inputs: Inputs) -> Result:
    caution = _require_treated(inputs)
    age_years, male = inputs.age_years(youngest=16), inputs.male()
    (platelets,) = inputs.labs(Analyte.PLATELETS)
    points = page_b(age_years=age_years, male=male, platelets_1e9_l=platelets)
    group = page_b_group(points)
    return Result(points, group, f"{_PAGE_B_RATES[group]} had HCC within 5 years.{caution}")


def _mpage_b(inputs: Inputs) -> Result:
    caution = _require_treated(inputs)
    age_years, male = inputs.age_years(), inputs.male()
    platelets, albumin = inputs.labs(Analyte.PLATELETS, Analyte.ALBUMIN)
    points = mpage_b(age_years=age_years, male=male, platelets_1e9_l=platelets, albumin_g_l=albumin)
    group = mpage_b_group(points)
    meaning = f"{_MPAGE_B_RATES[group]} had HCC within 5 years in an external cohort.{caution}"
    return Result(points, group, meaning)


def _reach_b(inputs: Inputs) -> Result:
    inputs.require(Aetiology.HBV in inputs.detail("aetiology"), "It is for hepatitis B.")
    inputs.require(not inputs.patient.antiviral, "It is for untreated patients.")
    inputs.require(not inputs.detail("cirrhosis"), "It is for patients without cirrhosis.")
    inputs.detail("antiviral")
    age_years, male, hbeag = inputs.age_years(30, 65), inputs.male(), inputs.detail("hbeag")
    (alt,), (dna,) = inputs.labs(Analyte.ALT), inputs.results(Analyte.HBV_DNA)
    copies = [dna.value * factor for factor in _COPIES_PER_IU]
    copies += {"<": [0.0], ">": [math.inf], None: []}[dna.comparator]
    possible = {
        reach_b(
            age_years=age_years,
            male=male,
            alt_u_l=alt,
            hbeag_positive=hbeag,
            hbv_dna_copies_ml=each,
        )
        for each in copies
    }
    if len(possible) > 1:
        raise NotComputableError(f"HBV DNA of {dna.text} could fall in more than one of its bands.")
    points = possible.pop()
    return Result(
        points, meaning=f"{reach_b_risk(points, 5):.1%} in 5 years, from the points table."
    )


PAGE_B = Rule(
    "page_b",
    "PAGE-B",
    Purpose.FUTURE_HCC,
    "Hepatitis B on entecavir or tenofovir; derived in white adults at the start of treatment.",
    "Papatheodoridis, J Hepatol 2016;64:800",
    _page_b,
)
MPAGE_B = Rule(
    "mpage_b",
    "mPAGE-B",
    Purpose.FUTURE_HCC,
    "Hepatitis B on antivirals; derived in Asian adults.",
    "Kim, J Hepatol 2018;69:1066",
    _mpage_b,
)
REACH_B = Rule(
    "reach_b",
    "REACH-B",
    Purpose.FUTURE_HCC,
    "Untreated hepatitis B without cirrhosis, ages 30 to 65; derived in Asian adults.",
    "Yang, Lancet Oncol 2011;12:568",
    _reach_b,
)
