"""Blood scores for fibrosis."""

import math

from liverrisk.clinical.score import Inputs, Purpose, Result, Rule
from liverrisk.records.labs import Analyte
from liverrisk.records.patient import Aetiology

_FIB4_RELIABLE_FROM_YEARS = 35
_MEANINGS = {
    "low": "Advanced fibrosis unlikely",
    "indeterminate": "Indeterminate",
    "high": "Advanced fibrosis likely",
}


def fib4(*, age_years: float, ast_u_l: float, alt_u_l: float, platelets_1e9_l: float) -> float:
    """Age 52, AST 25, ALT 25 and platelets 200 give 1.30."""
    return age_years * ast_u_l / (platelets_1e9_l * math.sqrt(alt_u_l))


def fib4_limits(*, viral: bool, age_years: int) -> tuple[float, float]:
    """Sterling 2006 for viral hepatitis; McPherson 2017 for steatotic disease from age 65."""
    return (1.45, 3.25) if viral else (2.0 if age_years >= 65 else 1.30, 2.67)


def band(score: float, limits: tuple[float, float]) -> str:
    return "low" if score < limits[0] else "high" if score > limits[1] else "indeterminate"


def _fib4(inputs: Inputs) -> Result:
    age_years = inputs.age_years()
    ast, alt, platelets = inputs.labs(Analyte.AST, Analyte.ALT, Analyte.PLATELETS)
    score = fib4(age_years=age_years, ast_u_l=ast, alt_u_l=alt, platelets_1e9_l=platelets)
    viral = inputs.patient.has(Aetiology.HBV, Aetiology.HCV, Aetiology.HCV_CURED)
    if age_years < _FIB4_RELIABLE_FROM_YEARS:
        return Result(score, meaning=f"Unreliable under age {_FIB4_RELIABLE_FROM_YEARS}.")
    if not viral and not inputs.patient.has(Aetiology.MASLD, Aetiology.ALCOHOL):
        return Result(score, meaning="Its cut-offs are for viral and steatotic liver disease only.")
    low, high = fib4_limits(viral=viral, age_years=age_years)
    group = band(score, (low, high))
    kind = "viral hepatitis" if viral else "steatotic disease"
    return Result(score, group, f"{_MEANINGS[group]} ({kind}: under {low}, over {high}).")


FIB4 = Rule(
    "fib4",
    "FIB-4",
    Purpose.FIBROSIS,
    "Adults with viral or steatotic liver disease. Misleading in acute hepatitis, after "
    "splenectomy, and with low platelets of another cause.",
    "Sterling, Hepatology 2006;43:1317",
    _fib4,
    decimals=2,
)
