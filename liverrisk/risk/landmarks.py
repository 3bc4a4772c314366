"""The table that every survival model here is fitted on: one row per prediction time."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from liverrisk.records.arrays import Floats, Integers, Mask
from liverrisk.stats.survival import CAUSE, CENSORED

HORIZONS_YEARS = (1, 3, 5)
STEPS_PER_YEAR = 4
GRID_YEARS = np.arange(1, HORIZONS_YEARS[-1] * STEPS_PER_YEAR + 1) / STEPS_PER_YEAR
"""Risk curves are given at these times. A forest on daily times would be far larger."""

PUBLISHED_SCORE, UNTREATED = "published_score", "untreated"
"""Covariates of these names are known to matter, so Cox models hardly shrink them."""
HALVES = 40
FOLLOWED_FOR_HORIZON = 20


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

    def repeats(self, event: int = CAUSE) -> float:
        """A patient's visits repeat one event, so a likelihood over rows counts it this often."""
        in_time = (self.event == event) & (self.years <= GRID_YEARS[-1])
        return max(int(in_time.sum()), 1) / max(self.patients_with(event), 1)

    @property
    def horizons_years(self) -> list[int]:
        """Those that enough patients were followed beyond."""
        return [
            horizon
            for horizon in HORIZONS_YEARS
            if len(np.unique(self.patient[self.years >= horizon])) >= FOLLOWED_FOR_HORIZON
        ]

    def censored_after(self, years: Floats | float) -> "Landmarks":
        """As if nothing were known beyond that time from each row's date."""
        event = np.where(self.years > years, CENSORED, self.event)
        return replace(self, years=np.minimum(self.years, years), event=event)

    def in_steps(self, cause: int) -> tuple[Integers, Mask]:
        """Whole grid steps at risk, up to the longest horizon, and whether `cause` ended them."""
        exact = self.years * STEPS_PER_YEAR
        steps = np.where(self.event == CENSORED, np.round(exact), np.maximum(np.ceil(exact), 1))
        in_time = steps <= len(GRID_YEARS)
        return np.minimum(steps, len(GRID_YEARS)).astype(int), (self.event == cause) & in_time

    def halves(self) -> Mask:
        """`HALVES` x rows. Models refitted on random halves of the patients vary as much as
        models fitted on new cohorts of the whole size would, which gives a risk its interval."""
        people, person = np.unique(self.patient, return_inverse=True)
        rng = np.random.default_rng(0)
        first = np.array([rng.permutation(len(people)) % 2 == 0 for _ in range(HALVES // 2)])
        return np.vstack([first, ~first])[:, person]


def at_years(curves: Floats, years: float) -> Floats:
    """From curves on `GRID_YEARS`, which is their last axis."""
    return curves[..., round(years * STEPS_PER_YEAR) - 1]
