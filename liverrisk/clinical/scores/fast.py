"""FAST: whether steatotic disease is steatohepatitis with fibrosis of stage F2 or more."""

import math

from liverrisk.clinical.scores.agile import logistic
from liverrisk.clinical.scores.score import Inputs, NotComputableError, Purpose, Result, Rule
from liverrisk.records.facts.labs import Analyte
from liverrisk.records.facts.patient import Aetiology

_UNLIKELY_UP_TO, _LIKELY_FROM = 0.35, 0.67


def fast(*, stiffness_kpa: float, cap_db_m: float, ast_u_l: float) -> float:
    """FAST, from 0 to 1. A stiffness of 8 kPa, CAP of 250 and AST of 40 score 0.356."""
    return logistic(-1.65 + 1.07 * math.log(stiffness_kpa) + 2.66e-8 * cap_db_m**3 - 63.3 / ast_u_l)


def _formula(inputs: Inputs) -> Result:
    inputs.require(Aetiology.MASLD in inputs.detail("aetiology"), "It is for MASLD.")
    inputs.age_years()
    stiffness, cap, ast = inputs.labs(Analyte.STIFFNESS, Analyte.CAP, Analyte.AST)
    results = inputs.history.results
    if results(Analyte.STIFFNESS)[-1].date != results(Analyte.CAP)[-1].date:
        raise NotComputableError("The latest stiffness and CAP are from different days.")
    score = fast(stiffness_kpa=stiffness, cap_db_m=cap, ast_u_l=ast)
    group, verdict = "indeterminate", "neither ruled in nor out"
    if score <= _UNLIKELY_UP_TO:
        group, verdict = "low", "unlikely"
    elif score >= _LIKELY_FROM:
        group, verdict = "high", "likely"
    limits = f"up to {_UNLIKELY_UP_TO}, from {_LIKELY_FROM}"
    return Result(score, group, f"Steatohepatitis with F2 or more {verdict} ({limits}).")


FAST = Rule(
    key="fast",
    name="FAST",
    purpose=Purpose.FIBROSIS,
    population="Adults with MASLD, by transient elastography.",
    source="Newsome, Lancet Gastroenterol Hepatol 2020;5:362",
    formula=_formula,
    decimals=3,
    cut_offs=(_UNLIKELY_UP_TO, _LIKELY_FROM),
)
