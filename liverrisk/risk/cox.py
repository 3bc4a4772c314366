"""A ridge-penalised cause-specific Cox model, with Efron's handling of ties.

Choosing the penalty inside every fold and refitting for intervals takes over a thousand fits,
which is too many for lifelines. The tests hold this solver to lifelines and to R.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from liverrisk.records.arrays import Floats, Mask
from liverrisk.risk.landmarks import GRID_YEARS, Landmarks
from liverrisk.stats.folds import folds_by_patient

_PRIOR_SDS = (0.04, 0.08, 0.16, 0.32, 0.64)
"""The penalties to choose from, as the spread of log hazard ratios per standard deviation."""
_PRIOR_SD_IF_KNOWN_TO_MATTER = 1.0
_INNER_FOLDS = 4


@dataclass(frozen=True)
class Cox:
    """The first row of each array is the model. Any others are refits on halves of the patients."""

    coefficients: Floats
    baseline: Floats
    """Cumulative hazard at `GRID_YEARS` when every input is zero."""

    @classmethod
    def fit(
        cls, matrix: Floats, landmarks: Landmarks, cause: int, penalty: Floats, *, refits: bool
    ) -> "Cox":
        years, happened = landmarks.years, landmarks.event == cause
        fits = [Likelihood(matrix, years, happened).maximised(penalty, np.zeros(len(penalty)))]
        for half in landmarks.halves() if refits else ():
            likelihood = Likelihood(matrix[half], years[half], happened[half])
            fits.append(likelihood.maximised(penalty / 2, fits[0][0]))
        return cls(*map(np.array, zip(*fits, strict=True)))

    def cumulative_hazard(self, matrix: Floats) -> Floats:
        return np.outer(np.exp(matrix @ self.coefficients[0]), self.baseline[0])

    def by_half(self, matrix: Floats) -> Floats:
        return np.asarray(
            np.exp(self.coefficients[1:] @ matrix.T)[..., None] * self.baseline[1:, None]
        )


def choose_penalty(
    matrix: Floats, landmarks: Landmarks, cause: int, known_to_matter: Mask
) -> tuple[Floats, Floats]:
    """By cross-validation by patient; with each row's cumulative hazard when it was left out."""
    years, happened = landmarks.years, landmarks.event == cause
    repeats = landmarks.repeats(cause)
    penalties = [
        repeats / np.where(known_to_matter, _PRIOR_SD_IF_KNOWN_TO_MATTER, sd) ** 2
        for sd in _PRIOR_SDS
    ]
    fold = folds_by_patient(landmarks.event, landmarks.patient, _INNER_FOLDS)
    fit, fits = np.zeros(len(penalties)), {}
    for number in np.unique(fold):
        trained, tested = (
            Likelihood(matrix[rows], years[rows], happened[rows])
            for rows in (fold != number, fold == number)
        )
        coefficients = np.zeros(matrix.shape[1])
        for choice, penalty in enumerate(penalties):
            coefficients, _ = fits[number, choice] = trained.maximised(penalty, coefficients)
            fit[choice] += tested.logarithm(coefficients)
    best, left_out = int(fit.argmax()), np.zeros((len(matrix), len(GRID_YEARS)))
    for number in np.unique(fold):
        coefficients, baseline = fits[number, best]
        left_out[fold == number] = np.outer(np.exp(matrix[fold == number] @ coefficients), baseline)
    return penalties[best], left_out


class Likelihood:
    """Cox's partial likelihood of some rows."""

    def __init__(self, matrix: Floats, years: Floats, happened: Mask) -> None:
        order = np.argsort(years, kind="stable")
        self._matrix, self._happened = matrix[order].astype(float), happened[order]
        self._times, tied = np.unique(years[happened], return_counts=True)
        self._reached = np.searchsorted(self._times, years[order], side="right")
        self._time_of_event = np.arange(len(tied)).repeat(tied)
        place_in_tie = np.arange(tied.sum()) - (tied.cumsum() - tied).repeat(tied)
        self._share_gone = place_in_tie / tied.repeat(tied)
        self._first_rows = np.searchsorted(self._reached, np.arange(len(tied) + 2))

    def logarithm(self, coefficients: Floats) -> float:
        logs = self._matrix @ coefficients
        at_risk = self._at_each_event(np.exp(logs), np.ones((len(logs), 1)))
        return float(logs[self._happened].sum() - np.log(at_risk).sum())

    def maximised(self, penalty: Floats, start: Floats) -> tuple[Floats, Floats]:
        """Coefficients by Newton's method, and the baseline cumulative hazard at `GRID_YEARS`."""
        matrix, coefficients, times = self._matrix, start, len(self._times)
        for _ in range(100):
            ratio = np.exp(matrix @ coefficients)
            at_risk = self._at_each_event(ratio, np.ones((len(ratio), 1)))
            means = self._at_each_event(ratio, matrix) / at_risk
            hazard, spared = (
                np.bincount(self._time_of_event + 1, share / at_risk[:, 0], times + 1)
                for share in (1, self._share_gone)
            )
            cumulative = hazard.cumsum()
            expected = ratio * (cumulative[self._reached] - self._happened * spared[self._reached])
            gradient = (self._happened - expected) @ matrix - penalty * coefficients
            rooted = matrix * np.sqrt(expected)[:, None]
            step = np.linalg.solve(rooted.T @ rooted - means.T @ means + np.diag(penalty), gradient)
            if (largest := np.abs(step).max(initial=0)) < 1e-4:
                on_grid = np.searchsorted(self._times, GRID_YEARS, side="right")
                return coefficients, cumulative[on_grid]
            # No row's hazard may leap, or the next step would be taken from nonsense.
            leap = max(largest, np.abs(matrix @ step).max() / 4)
            coefficients = coefficients + step / max(leap, 1)
        raise ArithmeticError("The Cox model did not converge.")

    def _at_each_event(self, ratio: Floats, columns: Floats) -> Floats:
        """The sum of `columns` over those at risk, each weighted by its hazard ratio."""

        def by_time(weight: Floats) -> Floats:
            grouping = sparse.csr_array((weight, np.arange(len(weight)), self._first_rows))
            return np.asarray(grouping @ columns)[1:]

        at_risk = by_time(ratio)[::-1].cumsum(axis=0)[::-1][self._time_of_event]
        tied = by_time(ratio * self._happened)[self._time_of_event]
        return np.asarray(at_risk - self._share_gone[:, None] * tied)
