"""Percentile intervals from resampling whole patients."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from liverrisk.records.arrays import Floats

_RESAMPLES = 500


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float
    """`low` and `high` bound a 95% interval."""

    @property
    def text(self) -> str:
        return f"{self.value:.2f} ({self.low:.2f} to {self.high:.2f})"


def bootstrap(statistic: Callable[[Floats], float], patients: int) -> Estimate:
    """`statistic` is given how many times each patient was drawn. It may return NaN."""
    rng = np.random.default_rng(0)
    draws = rng.multinomial(patients, np.full(patients, 1 / patients), _RESAMPLES)
    low, high = np.nanpercentile([statistic(counts) for counts in draws], [2.5, 97.5])
    return Estimate(float(statistic(np.ones(patients, int))), float(low), float(high))
