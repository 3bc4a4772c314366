"""Follow-up in which other events compete with the one of interest."""

import numpy as np

from liverrisk.records.arrays import Floats, Integers

CENSORED, CAUSE, COMPETING = 0, 1, 2


def cumulative_incidence(years: Floats, event: Integers, horizon_years: float) -> float:
    """The Aalen-Johansen share with the event of interest by the horizon."""
    times, index = np.unique(years, return_inverse=True)
    at_risk = np.bincount(index)[::-1].cumsum()[::-1]
    cause = np.bincount(index, event == CAUSE) / at_risk
    either = np.bincount(index, event != CENSORED) / at_risk
    free_before = np.concatenate([[1], np.cumprod(1 - either)[:-1]])
    return float((free_before * cause)[times <= horizon_years].sum())


def censoring_weights(years: Floats, event: Integers, horizon_years: float) -> Floats:
    """How many rows each stands for at the horizon: none if it was censored before then.

    The inverse of the Kaplan-Meier chance of still being followed. At a tie, events come first.
    """
    times, index = np.unique(years, return_inverse=True)
    censored, leaving = np.bincount(index, event == CENSORED), np.bincount(index)
    could_be = leaving[::-1].cumsum()[::-1] - (leaving - censored)
    followed = np.concatenate([[1], np.cumprod(1 - censored / np.maximum(could_be, 1))])
    chance = followed[np.searchsorted(times, np.minimum(years, horizon_years))]
    return np.where((event == CENSORED) & (years < horizon_years), 0, 1 / chance)
