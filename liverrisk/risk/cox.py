"""A cause-specific Cox model, fitted by lifelines and kept as plain arrays."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from liverrisk.records.arrays import Floats
from liverrisk.risk.landmarks import GRID_YEARS, Landmarks

_STEPS_PER_YEAR = 12
# The ridge penalty is fixed rather than tuned, since few clinics have the events to tune it.
_PRIOR_SD_OF_LOG_HAZARD_RATIO = 0.3


@dataclass(frozen=True)
class Cox:
    coefficients: Floats
    baseline: Floats
    """Cumulative hazard at `GRID_YEARS` when every input is zero."""

    @classmethod
    def fit(cls, matrix: Floats, landmarks: Landmarks, cause: int) -> "Cox":
        from lifelines import CoxPHFitter  # Slow to import, and needed only to fit.

        steps, happened = landmarks.in_steps(cause, _STEPS_PER_YEAR)
        coefficients = np.zeros(matrix.shape[1])
        if not happened.any():
            return cls(coefficients, np.zeros(len(GRID_YEARS)))
        at_risk = steps > 0
        varies = matrix[at_risk].std(axis=0) > 0.02
        table = pd.DataFrame(matrix[at_risk][:, varies].astype(float)).add_prefix("x")
        # A patient's visits repeat one event, so the prior counts that many times too.
        repeats = happened.sum() / landmarks.patients_with(cause)
        penalty = repeats / _PRIOR_SD_OF_LOG_HAZARD_RATIO**2 / len(table)
        fitted = CoxPHFitter(penalizer=penalty).fit(
            table.assign(steps=steps[at_risk], happened=happened[at_risk]), "steps", "happened"
        )
        coefficients[varies] = fitted.params_.to_numpy()
        at_zero = fitted.predict_cumulative_hazard(table.iloc[:1] * 0).iloc[:, 0]
        on_grid = at_zero.reindex(GRID_YEARS * _STEPS_PER_YEAR, method="ffill").fillna(0)
        return cls(coefficients, on_grid.to_numpy())

    def cumulative_hazard(self, matrix: Floats) -> Floats:
        return np.outer(np.exp(matrix @ self.coefficients), self.baseline)
