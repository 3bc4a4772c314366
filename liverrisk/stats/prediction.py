"""How well risks match what happened, with competing events and censoring.

Each measure is an array: its value, then its value in each resample of the patients. Rows are
pooled into narrow bins of risk first, so that a resample costs little however many rows there are.
Someone with a competing event is a non-case (Wolbers, Biostatistics 2014;15:526).
"""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit, logit

from liverrisk.records.arrays import Floats, Integers
from liverrisk.stats.bootstrap import Estimate
from liverrisk.stats.survival import CAUSE, COMPETING, censoring_weights

_RESAMPLES = 300
_RISK_BINS = 256
_FINE_BINS, _COARSE_BINS = (250, 500), (16, 48)
"""Of time and of risk: for the C-index, and for its resamples."""


def estimate(measure: Floats) -> Estimate | None:
    """`None` where the data cannot give the measure, or cannot in many resamples."""
    known = measure[1:][np.isfinite(measure[1:])]
    if not np.isfinite(measure[0]) or len(known) < 0.9 * _RESAMPLES:
        return None
    return Estimate(float(measure[0]), *np.percentile(known, [2.5, 97.5]).tolist())


class Outcomes:
    """Every model is judged on the same resamples, so a difference of two has an interval too."""

    def __init__(self, years: Floats, event: Integers, patient: Integers) -> None:
        self.years, self.event = years, event
        self._person, people = pd.factorize(patient)
        count = len(people)
        drawn = np.random.default_rng(0).multinomial(count, [1 / count] * count, _RESAMPLES)
        self._draws = np.column_stack([np.ones(count), drawn.T]).astype(np.float32)
        self._weights: dict[float, tuple[Floats, Floats]] = {}

    def concordance(self, risk: Floats, horizon_years: float, *, uno: bool = False) -> Floats:
        """Harrell's C for events up to the horizon; or Uno's, which corrects it for censoring."""
        weight = np.add(*self.weights(horizon_years)) if uno else np.ones(len(risk))
        value = self._concordance(risk, horizon_years, weight, _FINE_BINS, slice(1))
        rough = self._concordance(risk, horizon_years, weight, _COARSE_BINS, slice(None))
        return np.asarray(rough - rough[0] + value)

    def auc(self, risk: Floats, horizon_years: float) -> Floats:
        cases, others = self._by(_bins(risk, _RISK_BINS), horizon_years)
        return _ratio((cases * _below(others)).sum(axis=0), cases.sum(axis=0) * others.sum(axis=0))

    def brier(self, risk: Floats, horizon_years: float) -> Floats:
        case, other = self.weights(horizon_years)
        return self._mean(case * (1 - risk) ** 2 + other * risk**2)

    def observed(self, horizon_years: float) -> Floats:
        """It equals the Aalen-Johansen incidence."""
        return self._mean(self.weights(horizon_years)[0])

    def observed_over_expected(self, risk: Floats, horizon_years: float) -> Floats:
        return self.ratio(self.weights(horizon_years)[0], risk)

    def ratio(self, top: Floats, bottom: Floats) -> Floats:
        """Of two sums over the rows."""
        return _ratio(self._mean(top), self._mean(bottom))

    def calibration_slope(self, risk: Floats, horizon_years: float) -> Floats:
        """Of the outcome on the risk's logit. Under 1, the risks are too extreme."""
        group = _bins(risk, _RISK_BINS // 4)
        cases, others = self._by(group, horizon_years)
        logits = np.bincount(group, logit(np.clip(risk, 1e-4, 1 - 1e-4))) / np.bincount(group)
        design = np.column_stack([np.ones(len(logits)), logits])
        fitted = np.tile([0.0, 1.0], (cases.shape[1], 1))
        for _ in range(15):
            chance = expit(design @ fitted.T)
            spread = (cases + others) * chance * (1 - chance)
            curvature = (spread.T[:, None] * design.T) @ design + 1e-9 * np.eye(2)
            gradient = (cases - (cases + others) * chance).T @ design
            step = np.linalg.solve(curvature, gradient[..., None])[..., 0]
            fitted += step / np.maximum(np.abs(step).max(axis=1, keepdims=True) / 2, 1)
        return np.where((np.abs(step).max(axis=1) < 1e-3) & (len(logits) > 1), fitted[:, 1], np.nan)

    def calibration(self, risk: Floats, horizon_years: float, groups: int) -> tuple[Floats, Floats]:
        """For groups of equal size: the mean risk, and the measure of what was observed."""
        group = _bins(risk, groups)
        cases, others = self._by(group, horizon_years)
        return np.bincount(group, risk) / np.bincount(group), _ratio(cases, cases + others)

    def net_benefit(self, risk: Floats, horizon_years: float, threshold: float) -> Floats:
        case, other = self.weights(horizon_years)
        return self._mean((risk >= threshold) * (case - other * threshold / (1 - threshold)))

    def weights(self, horizon_years: float) -> tuple[Floats, Floats]:
        """Each row's, as a case and as a non-case."""
        if horizon_years not in self._weights:
            weight = censoring_weights(self.years, self.event, horizon_years)
            is_case = (self.event == CAUSE) & (self.years <= horizon_years)
            self._weights[horizon_years] = weight * is_case, weight * ~is_case
        return self._weights[horizon_years]

    def _mean(self, values: Floats) -> Floats:
        sums, rows = (np.bincount(self._person, each) for each in (values, None))
        return np.asarray(sums.astype(np.float32) @ self._draws / (rows.astype("f") @ self._draws))

    def _by(self, group: Integers, horizon_years: float) -> tuple[Floats, Floats]:
        case, other = self.weights(horizon_years)
        return self._totals(group, case, group.max() + 1), self._totals(
            group, other, group.max() + 1
        )

    def _totals(
        self, cell: Integers, weight: Floats, cells: int, draws: slice = slice(None)
    ) -> Floats:
        rows = np.flatnonzero(weight)
        entries = (weight[rows].astype(np.float32), (cell[rows], self._person[rows]))
        return np.asarray(
            sparse.csr_array(entries, (cells, len(self._draws))) @ self._draws[:, draws]
        )

    def _concordance(
        self,
        risk: Floats,
        horizon_years: float,
        weight: Floats,
        bins: tuple[int, int],
        draws: slice,
    ) -> Floats:
        is_case = (self.event == CAUSE) & (self.years <= horizon_years)
        if not is_case.any():
            return np.full(self._draws[0, draws].shape, np.nan)
        # A row is in the last period that it reached, and 0 is before the first case.
        starts = _edges(self.years[is_case], bins[0])
        period, rank = np.searchsorted(starts, self.years, side="right"), _bins(risk, bins[1])
        shape = (rank.max() + 1, len(starts) + 1)

        def table(weight: Floats) -> Floats:
            cell = np.ravel_multi_index((rank, period), shape)
            return self._totals(cell, weight, shape[0] * shape[1], draws).reshape(*shape, -1)

        reached = table(np.ones(len(risk)))[:, ::-1].cumsum(axis=1)[:, ::-1]
        outlasting = reached - table(is_case * 1.0)
        competing = table((self.event == COMPETING) * weight)
        kinds = (
            (table(is_case * weight**2), outlasting),
            (table(is_case * weight), competing.cumsum(axis=1) - competing),
        )
        agreed = sum((cases * _below(others)).sum(axis=(0, 1)) for cases, others in kinds)
        pairs = sum((cases.sum(axis=0) * others.sum(axis=0)).sum(axis=0) for cases, others in kinds)
        return _ratio(np.asarray(agreed), np.asarray(pairs))


def _edges(values: Floats, most: int) -> Floats:
    ordered = np.sort(values)
    distinct = np.unique(ordered)
    return (
        distinct
        if len(distinct) <= most
        else np.unique(ordered[np.arange(most) * len(values) // most])
    )


def _bins(values: Floats, most: int) -> Integers:
    """Of about equal size, none empty, and with equal values together."""
    return np.searchsorted(_edges(values, most), values, side="right") - 1


def _below(by_risk: Floats) -> Floats:
    """A tie counts as a half."""
    return np.asarray(by_risk.cumsum(axis=0) - by_risk / 2)


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return np.asarray(np.divide(top, bottom, out=np.full(top.shape, np.nan), where=bottom > 0))
