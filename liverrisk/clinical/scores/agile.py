"""Agile 3+ and Agile 4: liver stiffness with blood tests, for fibrosis in steatotic disease."""

import math
from dataclasses import dataclass

from liverrisk.clinical.scores.score import Inputs, Purpose, Result, Rule
from liverrisk.records.facts.labs import Analyte
from liverrisk.records.facts.patient import Aetiology

_ADVANCED_LIMITS, _CIRRHOSIS_LIMITS = (0.451, 0.679), (0.251, 0.565)
_SOURCE = "Sanyal, J Hepatol 2023;78:247"
_POPULATION = "Adults with MASLD, by transient elastography."


@dataclass(frozen=True, kw_only=True)
class AgileInputs:
    """What the two scores are worked out from."""

    stiffness_kpa: float
    ast_u_l: float
    alt_u_l: float
    platelets_1e9_l: float
    diabetes: bool
    male: bool
    age_years: int


def agile_3_plus(given: AgileInputs) -> float:
    """Agile 3+, from 0 to 1, for fibrosis of stage F3 or more.

    A diabetic man of 55 with 12 kPa, AST 40, ALT 50 and platelets of 180 scores 0.784.
    """
    return logistic(
        -3.92368
        + 2.29714 * math.log(given.stiffness_kpa)
        - 0.00902 * given.platelets_1e9_l
        - 0.98633 * given.alt_u_l / given.ast_u_l
        + 1.08636 * given.diabetes
        - 0.38581 * given.male
        + 0.03018 * given.age_years
    )


def agile_4(given: AgileInputs) -> float:
    """Agile 4, from 0 to 1, for cirrhosis. The man in `agile_3_plus` scores 0.212."""
    return logistic(
        7.50139
        - 15.42498 / math.sqrt(given.stiffness_kpa)
        - 0.01378 * given.platelets_1e9_l
        - 1.41149 * given.alt_u_l / given.ast_u_l
        - 0.53281 * given.male
        + 0.41741 * given.diabetes
    )


def logistic(logit: float) -> float:
    """The probability that has these log odds."""
    return (1 + math.tanh(logit / 2)) / 2  # This form cannot overflow.


def _given(inputs: Inputs) -> AgileInputs:
    inputs.require(Aetiology.MASLD in inputs.detail("aetiology"), "It is for MASLD.")
    stiffness, ast, alt, platelets = inputs.labs(
        Analyte.STIFFNESS, Analyte.AST, Analyte.ALT, Analyte.PLATELETS
    )
    return AgileInputs(
        stiffness_kpa=stiffness,
        ast_u_l=ast,
        alt_u_l=alt,
        platelets_1e9_l=platelets,
        diabetes=inputs.detail("diabetes"),
        male=inputs.male(),
        age_years=inputs.age_years(),
    )


def _result(score: float, limits: tuple[float, float], condition: str) -> Result:
    low, high = limits
    group = "low" if score < low else "high" if score >= high else "indeterminate"
    verdict = {"low": "unlikely", "high": "likely"}.get(group, "neither ruled in nor out")
    return Result(score, group, f"{condition} {verdict} (under {low}, from {high}).")


AGILE_3_PLUS = Rule(
    key="agile_3_plus",
    name="Agile 3+",
    purpose=Purpose.FIBROSIS,
    population=_POPULATION,
    source=_SOURCE,
    formula=lambda inputs: _result(
        agile_3_plus(_given(inputs)), _ADVANCED_LIMITS, "Advanced fibrosis"
    ),
    decimals=3,
    cut_offs=_ADVANCED_LIMITS,
)
AGILE_4 = Rule(
    key="agile_4",
    name="Agile 4",
    purpose=Purpose.FIBROSIS,
    population=_POPULATION,
    source=_SOURCE,
    formula=lambda inputs: _result(agile_4(_given(inputs)), _CIRRHOSIS_LIMITS, "Cirrhosis"),
    decimals=3,
    cut_offs=_CIRRHOSIS_LIMITS,
)
