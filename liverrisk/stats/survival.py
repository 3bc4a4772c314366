"""Concordance and cumulative incidence when other events compete with the one of interest."""

import numpy as np
import pandas as pd
from scipy import sparse

from liverrisk.records.arrays import Floats, Integers
from liverrisk.stats.bootstrap import Estimate, bootstrap

CENSORED, CAUSE, COMPETING = 0, 1, 2
_PAIRS_AT_ONCE = 4_000_000


def concordance(
    risk: Floats, years: Floats, event: Integers, patient: Integers, horizon_years: float
) -> Estimate:
    """Harrell's C for events up to the horizon, with an interval bootstrapped by patient.

    Someone with a competing event stays in the comparison as a non-case (Wolbers, Epidemiology
    2009;20:555). A patient's visits are never compared with one another.
    """
    person, people = pd.factorize(patient)
    cases = np.flatnonzero((event == CAUSE) & (years <= horizon_years))
    case_person, case_people = pd.factorize(person[cases])
    free_until = np.where(event == COMPETING, np.inf, years)
    rows_to_people = sparse.csr_array(
        (np.ones(len(person), np.float32), (np.arange(len(person)), person))
    )
    pairs, agreed = np.zeros((2, len(case_people), len(people)), np.float32)
    step = max(1, _PAIRS_AT_ONCE // len(risk))
    for start in range(0, len(cases), step):
        rows, owners = cases[start : start + step, None], case_person[start : start + step]
        outlasts = (free_until > years[rows]) | ((free_until == years[rows]) & (event != CAUSE))
        credit = (risk[rows] > risk) + np.float32(0.5) * (risk[rows] == risk)
        np.add.at(pairs, owners, outlasts.astype(np.float32) @ rows_to_people)
        np.add.at(agreed, owners, (outlasts * credit) @ rows_to_people)
    for counts in (pairs, agreed):
        counts[np.arange(len(case_people)), case_people] = 0

    def statistic(drawn: Floats) -> float:
        weights = drawn.astype(np.float32)
        total = weights[case_people] @ pairs @ weights
        return float(weights[case_people] @ agreed @ weights / total) if total else np.nan

    return bootstrap(statistic, len(people))


def cumulative_incidence(years: Floats, event: Integers, horizon_years: float) -> float:
    """The Aalen-Johansen share with the event of interest by the horizon."""
    times, index = np.unique(years, return_inverse=True)
    at_risk = np.bincount(index)[::-1].cumsum()[::-1]
    cause = np.bincount(index, event == CAUSE) / at_risk
    either = np.bincount(index, event != CENSORED) / at_risk
    free_before = np.concatenate([[1], np.cumprod(1 - either)[:-1]])
    return float((free_before * cause)[times <= horizon_years].sum())
