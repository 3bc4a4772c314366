"""How several models did on the same visits."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from scipy.stats import gamma

from liverrisk.records.arrays import Floats
from liverrisk.risk.landmarks import Landmarks, at_years
from liverrisk.stats.bootstrap import Estimate
from liverrisk.stats.prediction import Outcomes, estimate

_EVENTS_PER_GROUP = 20
_THRESHOLDS, _FEW_CASES = 12, 10


@dataclass(frozen=True)
class AtHorizon:
    """Here and below, `None` is a measure that these visits cannot give."""

    auc: Estimate | None
    brier: Estimate | None
    observed_over_expected: Estimate | None
    calibration_slope: Estimate | None


@dataclass(frozen=True)
class Performance:
    c_index: Estimate | None
    uno_c: Estimate | None
    gain_over: dict[str, Estimate | None]
    """In Harrell's C, over `amap` and over `fused`."""
    horizons: dict[int, AtHorizon]
    calibration: list[tuple[float, Estimate | None]] = field(default_factory=list)
    """Predicted and observed, in groups of equal size."""
    net_benefit: list[Estimate | None] = field(default_factory=list)


@dataclass(frozen=True)
class Evaluation:
    patients: int
    events: int
    """Patients with HCC."""
    visits: int
    years: int
    """The horizon at which risks are ranked and plotted."""
    observed: Estimate | None
    thresholds: list[float]
    """Of each model's `net_benefit`."""
    models: dict[str, Performance]


def evaluate(
    risks: Mapping[str, Floats],
    landmarks: Landmarks,
    horizons_years: list[int],
    *,
    scores: Mapping[str, Floats] | None = None,
    plots: bool = False,
) -> Evaluation:
    """`risks` are curves. A model that is in `scores` is ranked by that score instead."""
    outcomes, years = (
        Outcomes(landmarks.years, landmarks.event, landmarks.patient),
        headline(horizons_years),
    )
    observed, scores, longest = outcomes.observed(years), scores or {}, max(horizons_years)
    ranks = {name: scores.get(name, at_years(curves, years)) for name, curves in risks.items()}
    harrell = {name: outcomes.concordance(rank, longest) for name, rank in ranks.items()}
    highest = float(np.clip(3 * observed[0], 0.03, 0.9))
    thresholds = (np.arange(1, _THRESHOLDS + 1) * highest / _THRESHOLDS).tolist() if plots else []
    groups = int(np.clip(landmarks.patients_with() // _EVENTS_PER_GROUP, 3, 10))

    def at(name: str, horizon: int) -> AtHorizon:
        risk = at_years(risks[name], horizon)
        return AtHorizon(
            estimate(outcomes.auc(scores.get(name, risk), horizon)),
            estimate(outcomes.brier(risk, horizon)),
            _observed_over_expected(outcomes, landmarks, risk, horizon),
            estimate(outcomes.calibration_slope(risk, horizon)),
        )

    def performance(name: str) -> Performance:
        risk = at_years(risks[name], years)
        points = zip(*outcomes.calibration(risk, years, groups), strict=True) if plots else ()
        return Performance(
            estimate(harrell[name]),
            estimate(outcomes.concordance(ranks[name], longest, uno=True)),
            {
                other: estimate(harrell[name] - harrell[other])
                for other in ("amap", "fused")
                if other in harrell and other != name
            },
            {horizon: at(name, horizon) for horizon in (horizons_years if plots else [years])},
            [(float(predicted), estimate(seen)) for predicted, seen in points],
            [estimate(outcomes.net_benefit(risk, years, threshold)) for threshold in thresholds],
        )

    return Evaluation(
        landmarks.patients,
        landmarks.patients_with(),
        len(landmarks),
        years,
        estimate(observed),
        thresholds,
        {name: performance(name) for name in risks},
    )


def _observed_over_expected(
    outcomes: Outcomes, landmarks: Landmarks, risk: Floats, horizon: int
) -> Estimate | None:
    """Resampling a handful of cases gives too narrow an interval, so those get Poisson's."""
    ratio = estimate(outcomes.observed_over_expected(risk, horizon))
    case, other = outcomes.weights(horizon)
    cases = len(np.unique(landmarks.patient[case > 0]))
    if ratio is None or cases >= _FEW_CASES:
        return ratio
    expected = (
        cases / ratio.value if cases else risk.mean() * len(np.unique(landmarks.patient[other > 0]))
    )
    low, high = gamma.ppf([0.025, 0.975], [max(cases, 1e-9), cases + 1]) / expected
    return Estimate(ratio.value, float(low), float(high))


def headline(horizons_years: list[int]) -> int:
    return min(3, max(horizons_years))
