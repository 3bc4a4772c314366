"""Child-Pugh and ALBI."""

from liverrisk.clinical.amap import albi
from liverrisk.clinical.score import Inputs, Purpose, Result, Rule
from liverrisk.records.labs import Analyte
from liverrisk.records.patient import Severity

FUNCTION_LABS_DAYS = 90
"""Liver function can change within weeks."""


def child_pugh(
    *,
    bilirubin_umol_l: float,
    albumin_g_l: float,
    inr: float,
    ascites: Severity,
    encephalopathy: Severity,
) -> int:
    """From 5 to 15. Sources put INR's upper limit at 2.2 or at 2.3; this uses 2.3."""
    grades = list(Severity)
    return (
        5
        + (bilirubin_umol_l >= 34.2) + (bilirubin_umol_l > 51.3)
        + (albumin_g_l <= 35) + (albumin_g_l < 28)
        + (inr >= 1.7) + (inr > 2.3)
        + grades.index(ascites) + grades.index(encephalopathy)
    )  # fmt: skip


def child_pugh_class(points: int) -> str:
    return "A" if points <= 6 else "B" if points <= 9 else "C"


def albi_grade(score: float) -> int:
    return 1 if score <= -2.60 else 2 if score <= -1.39 else 3


def inr_caution(inputs: Inputs) -> str:
    return " Anticoagulants may be raising the INR." if inputs.patient.anticoagulants else ""


def _child_pugh(inputs: Inputs) -> Result:
    inputs.require(inputs.detail("cirrhosis"), "It is for patients with cirrhosis.")
    bilirubin, albumin, inr = inputs.labs(Analyte.BILIRUBIN, Analyte.ALBUMIN, Analyte.INR)
    points = child_pugh(
        bilirubin_umol_l=bilirubin,
        albumin_g_l=albumin,
        inr=inr,
        ascites=inputs.detail("ascites"),
        encephalopathy=inputs.detail("encephalopathy"),
    )
    return Result(
        points, child_pugh_class(points), f"A is 5 to 6, B 7 to 9, C 10 to 15.{inr_caution(inputs)}"
    )


def _albi(inputs: Inputs) -> Result:
    bilirubin, albumin = inputs.labs(Analyte.BILIRUBIN, Analyte.ALBUMIN)
    score = float(albi(bilirubin_umol_l=bilirubin, albumin_g_l=albumin))
    return Result(
        score, f"grade {albi_grade(score)}", "Grade 1 is the best function, and 3 the worst."
    )


CHILD_PUGH = Rule(
    "child_pugh",
    "Child-Pugh",
    Purpose.FUNCTION,
    "Cirrhosis.",
    "Pugh, Br J Surg 1973;60:646",
    _child_pugh,
    max_age_days=FUNCTION_LABS_DAYS,
)
ALBI = Rule(
    "albi",
    "ALBI",
    Purpose.FUNCTION,
    "Chronic liver disease; derived in patients with HCC.",
    "Johnson, J Clin Oncol 2015;33:550",
    _albi,
    decimals=2,
    max_age_days=FUNCTION_LABS_DAYS,
)
