"""Incidence over time and tests between groups, with competing events and delayed entry."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import chi2, gamma

from liverrisk.records.arrays import Floats, Integers, Mask
from liverrisk.stats.bootstrap import Estimate
from liverrisk.stats.survival import CAUSE, COMPETING


@dataclass(frozen=True)
class Followed:
    """Each patient is at risk after `entry`, up to and including `years`."""

    entry: Floats
    years: Floats
    event: Integers

    def __getitem__(self, rows: Mask) -> "Followed":
        return Followed(self.entry[rows], self.years[rows], self.event[rows])

    def at_risk(self, times: Floats) -> Integers:
        entered = np.searchsorted(np.sort(self.entry), np.maximum(times, 1e-12))
        return np.asarray(entered - np.searchsorted(np.sort(self.years), times))

    def counts(self, times: Floats) -> tuple[Floats, Floats, Floats]:
        """At times that include every event's: at risk, the event, and those that compete."""
        own, other = (
            np.bincount(
                np.searchsorted(times, self.years[self.event == kind]), minlength=len(times)
            )
            for kind in (CAUSE, COMPETING)
        )
        return self.at_risk(times) * 1.0, own * 1.0, other * 1.0

    @property
    def event_times(self) -> Floats:
        return np.unique(self.years[self.event > 0])

    def rate_per_100_years(self) -> Estimate:
        """With an exact Poisson interval."""
        events, hundreds = int((self.event == CAUSE).sum()), (self.years - self.entry).sum() / 100
        low, high = gamma.ppf([0.025, 0.975], [max(events, 1e-9), events + 1]) / hundreds
        return Estimate(float(events / hundreds), float(low), float(high))


@dataclass(frozen=True)
class Curve:
    """A step function from 0, with 95% limits. They are NaN before the first event."""

    years: Floats
    value: Floats
    low: Floats
    high: Floats

    def at(self, years: float) -> Estimate:
        step = np.searchsorted(self.years, years, side="right") - 1
        return Estimate(*(float(each[step]) for each in (self.value, self.low, self.high)))


def aalen_johansen(followed: Followed) -> Curve:
    """With no competing event it is one minus Kaplan-Meier, and its variance is Greenwood's."""
    times = followed.event_times
    at_risk, own, other = followed.counts(times)
    before = _before(np.cumprod(1 - (own + other) / at_risk), 1)
    value = np.cumsum(before * own / at_risk)
    greenwood = _share(own + other, at_risk * (at_risk - own - other))
    mixed = before * own / at_risk**2
    variance = (
        value**2 * greenwood.cumsum() - 2 * value * (value * greenwood).cumsum()
        + (value**2 * greenwood).cumsum()
        + (before * mixed * (at_risk - own) / at_risk).cumsum()
        - 2 * (value * mixed.cumsum() - (value * mixed).cumsum())
    )  # fmt: skip
    with np.errstate(all="ignore"):
        free = 1 - value
        power = np.exp(1.959964 * np.sqrt(np.maximum(variance, 0)) / (free * -np.log(free)))
        low, high = (
            np.where((value > 0) & (free > 1e-12), 1 - free**each, np.nan)
            for each in (1 / power, power)
        )
    return Curve(
        np.append(0, times), np.append(0, value), np.append(np.nan, low), np.append(np.nan, high)
    )


def log_rank(followed: Followed, group: Integers) -> float | None:
    """The p-value for equal hazards of the event. `None` if the data cannot give one."""
    at_risk, own, _ = _by_group(followed, group)
    total, events = at_risk.sum(axis=0), own.sum(axis=0)
    share = at_risk / total
    weight = events * _share(total - events, total - 1)
    return _p_value(
        (own - events * share).sum(axis=1), np.diag(share @ weight) - (share * weight) @ share.T
    )


def gray(followed: Followed, group: Integers) -> float | None:
    """The p-value for equal cumulative incidence, by Gray's test. It has no delayed entry."""
    at_risk, own, other = _by_group(followed, group)
    free = np.cumprod(1 - _share(own + other, at_risk), axis=1)
    free_before = _before(free, 1)
    incidence_before = _before(np.cumsum(free_before * _share(own, at_risk), axis=1), 0)
    size, events = _share(at_risk, free_before), own.sum(axis=0)
    total, remaining = size.sum(axis=0), size * (1 - incidence_before)
    score = (own - events * _share(remaining, remaining.sum(axis=0))).sum(axis=1)

    pooled = np.cumsum(events / total)
    contrast = size[:, None] * (np.eye(len(size))[..., None] - size / total)
    built_up = np.cumsum(contrast * _share(events / total, 1 - _before(pooled, 0)), axis=2)
    to_come, odds = built_up[..., -1:] - built_up, _share(1 - pooled, free)
    of_event = _share(free_before * events / total, at_risk) * (
        1 - _share(events - 1, total * free_before - 1)
    )
    of_other = _share(free_before**2 * other, at_risk**2) * (1 - _share(other - 1, at_risk - 1))
    variance = sum(
        np.einsum("ikt,jkt,kt->ij", term, term, weight)
        for term, weight in (
            (contrast + (1 - odds) * to_come, of_event),
            (odds * to_come, of_other),
        )
    )
    return _p_value(score, np.asarray(variance))


def _by_group(followed: Followed, group: Integers) -> Floats:
    times = followed.event_times
    return np.stack([followed[group == each].counts(times) for each in np.unique(group)], axis=1)


def _p_value(score: Floats, variance: Floats) -> float | None:
    freedom = np.linalg.matrix_rank(variance[1:, 1:], tol=1e-9) if len(score) > 1 else 0
    if not freedom:
        return None
    return float(chi2.sf(score[1:] @ np.linalg.pinv(variance[1:, 1:]) @ score[1:], freedom))


def _before(values: Floats, first: float) -> Floats:
    return np.insert(values, 0, first, axis=-1)[..., :-1]


def _share(top: Floats, bottom: Floats) -> Floats:
    return np.asarray(
        np.divide(top, bottom, out=np.zeros(np.broadcast(top, bottom).shape), where=bottom > 0)
    )
