"""Cox models and forests for the event and for what competes with it, fused into one risk."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, softmax
from scipy.stats import t as student

from liverrisk.records.arrays import Floats
from liverrisk.risk.cox import Cox, choose_penalty
from liverrisk.risk.encoding import Encoding
from liverrisk.risk.forest import Forest
from liverrisk.risk.landmarks import GRID_YEARS, HALVES, Landmarks, Predictors, at_years
from liverrisk.stats.survival import CAUSE, COMPETING, censoring_weights

MODEL_NAMES = ("cox", "forest", "fused")
TREES_PER_HALF = {CAUSE: 3, COMPETING: 1}
_FOREST_SHARES = np.linspace(0, 1, 21)
_LEANING_TO_COX = 1.5
"""The log of the prior odds: a forest needs more events than a Cox model does."""
_TINY = 1e-6


@dataclass(frozen=True)
class Fusion:
    encoding: Encoding
    cox: Cox
    cox_competing: Cox
    forest: Forest | None = None
    forest_competing: Forest | None = None
    forest_share: float = 0.0

    @classmethod
    def fit(cls, landmarks: Landmarks, *, forests: bool = True, intervals: bool = True) -> "Fusion":
        """The penalties and the forest's share are chosen on patients left out of each fit."""
        landmarks = landmarks.censored_after(float(GRID_YEARS[-1]))
        encoding = Encoding.fit(landmarks)
        matrix = encoding.matrix(landmarks.predictors)

        def cox_for(cause: int) -> tuple[Cox, Floats]:
            penalty, left_out = choose_penalty(matrix, landmarks, cause, encoding.known_to_matter)
            return Cox.fit(matrix, landmarks, cause, penalty, refits=intervals), left_out

        (cox, by_cox), (competing, by_competing) = cox_for(CAUSE), cox_for(COMPETING)
        if not forests:
            return cls(encoding, cox, competing)
        (forest, by_forest), (rival, by_rival) = (
            Forest.fit(matrix, landmarks, *each) for each in TREES_PER_HALF.items()
        )
        left_out = incidence(by_cox, by_competing), incidence(by_forest, by_rival)
        return cls(encoding, cox, competing, forest, rival, _best_share(*left_out, landmarks))

    def risk(self, predictors: Predictors) -> dict[str, Floats]:
        """For each of `MODEL_NAMES` that it has, each row's incidence at `GRID_YEARS`."""
        matrix = self.encoding.matrix(predictors)
        return self._fused([part.cumulative_hazard(matrix) for part in self._parts])

    def interval(self, predictors: Predictors) -> tuple[Floats, Floats]:
        """95% limits of the fused risk: how far another cohort of this size could have moved it."""
        matrix = self.encoding.matrix(predictors)
        risk = np.clip(self.risk(predictors)["fused"], _TINY, 1 - _TINY)
        by_half = self._fused([part.by_half(matrix) for part in self._parts])["fused"]
        # The halves come in pairs, so there are half as many independent ones.
        margin = student.ppf(0.975, HALVES // 2) * by_half.std(axis=0) / (risk * (1 - risk))
        return expit(logit(risk) - margin), expit(logit(risk) + margin)

    @property
    def _parts(self) -> list[Cox | Forest]:
        parts = (self.cox, self.cox_competing, self.forest, self.forest_competing)
        return [part for part in parts if part]

    def _fused(self, hazards: list[Floats]) -> dict[str, Floats]:
        cox = incidence(*hazards[:2])
        if not self.forest:
            return {"cox": cox, "fused": cox}
        forest = incidence(*hazards[2:])
        return {"cox": cox, "forest": forest, "fused": cox + self.forest_share * (forest - cox)}


def incidence(cause: Floats, competing: Floats) -> Floats:
    """From two cumulative hazards, each taken as constant between grid times."""
    own, total = (np.diff(hazard, prepend=0) for hazard in (cause, cause + competing))
    event_in_step = -np.diff(np.exp(-(cause + competing)), prepend=1)
    share = np.divide(own, total, out=np.zeros_like(own), where=total > 0)
    return np.cumsum(event_in_step * share, axis=-1).astype(np.float32)


def _best_share(cox: Floats, forest: Floats, landmarks: Landmarks) -> float:
    """Shares are averaged by their likelihood: with few events, the best is mostly luck."""
    horizons = landmarks.horizons_years or [1]
    losses = np.zeros(len(_FOREST_SHARES))
    for horizon in horizons:
        weight = censoring_weights(landmarks.years, landmarks.event, horizon)
        is_case = (landmarks.event == CAUSE) & (landmarks.years <= horizon)
        risks = at_years(cox, horizon) + np.outer(_FOREST_SHARES, at_years(forest - cox, horizon))
        losses -= np.log(np.maximum(np.where(is_case, risks, 1 - risks), _TINY)) @ weight
    likelihood = softmax(
        -losses / len(horizons) / landmarks.repeats() - _LEANING_TO_COX * _FOREST_SHARES
    )
    return round(float(likelihood @ _FOREST_SHARES), 2)
