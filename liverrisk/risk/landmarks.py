"""The table that every survival model here is fitted on: one row per prediction time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from liverrisk.records.arrays import Floats, Integers, Mask
from liverrisk.stats.survival import CAUSE, CENSORED

HORIZONS_YEARS = (1, 3, 5)
STEPS_PER_YEAR = 4
GRID_YEARS = np.arange(1, HORIZONS_YEARS[-1] * STEPS_PER_YEAR + 1) / STEPS_PER_YEAR
"""Risk curves are given at these times. A forest on daily times would be 70 times the size."""

_FOLLOWED_FOR_HORIZON = 20


@dataclass(frozen=True)
class Predictors:
    covariates: pd.DataFrame
    """Numeric, and NaN where unknown."""
    embeddings: Floats | None = None

    def __getitem__(self, rows: Mask | Integers) -> "Predictors":
        embeddings = None if self.embeddings is None else self.embeddings[rows]
        return Predictors(self.covariates.iloc[rows], embeddings)


@dataclass(frozen=True)
class Landmarks:
    predictors: Predictors
    patient: Integers
    years: Floats
    """From this row's date to the event, or to the last verified follow-up."""
    event: Integers
    """`CENSORED`, `CAUSE` or `COMPETING`."""

    def __len__(self) -> int:
        return len(self.patient)

    def __getitem__(self, rows: Mask | Integers) -> "Landmarks":
        return Landmarks(
            self.predictors[rows], self.patient[rows], self.years[rows], self.event[rows]
        )

    @property
    def patients(self) -> int:
        return len(np.unique(self.patient))

    def patients_with(self, event: int = CAUSE) -> int:
        """Within the longest horizon of at least one of their rows."""
        in_time = (self.event == event) & (self.years <= GRID_YEARS[-1])
        return len(np.unique(self.patient[in_time]))

    @property
    def horizons_years(self) -> list[int]:
        """Those that enough patients were followed beyond."""
        return [
            horizon
            for horizon in HORIZONS_YEARS
            if len(np.unique(self.patient[self.years >= horizon])) >= _FOLLOWED_FOR_HORIZON
        ]

    def in_steps(self, cause: int, steps_per_year: int) -> tuple[Integers, Mask]:
        """Whole steps at risk, up to the longest horizon, and whether `cause` ended them."""
        last = int(GRID_YEARS[-1] * steps_per_year)
        exact = self.years * steps_per_year
        steps = np.where(self.event == CENSORED, np.round(exact), np.maximum(np.ceil(exact), 1))
        return np.minimum(steps, last).astype(int), (self.event == cause) & (steps <= last)
