"""Alpha-fetoprotein over time: when it is positive, how fast it rises, and what is usual."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from statistics import fmean, linear_regression

from liverrisk.records.labs import Lab

AFP_THRESHOLD_NG_ML = 20.0
"""AASLD 2023 and LI-RADS ultrasound v2024: at or above this, image with CT or MRI."""
PATIENTS_FOR_BAYES = 50
_Z_FOR_90_PERCENT_SPECIFICITY = 1.2816
_SLOPE_RESULTS, _SLOPE_SPAN_DAYS = 3, (28, 730)


def one_per_day(results: Sequence[Lab]) -> list[Lab]:
    """The day's highest measurement, so that a second sample never hides a positive one."""
    by_day: dict[date, Lab] = {}
    for lab in results:
        by_day[lab.date] = max(by_day.get(lab.date, lab), lab, key=_at_least)
    return list(by_day.values())


def why_positive(series: Sequence[Lab], floor_ng_ml: float) -> str | None:
    """For the last of a series, by LI-RADS ultrasound v2024. A limit counts for what it proves."""
    *earlier, last = series
    if last.comparator == "<":
        return None
    if last.value >= AFP_THRESHOLD_NG_ML:
        return f"AFP {last.text} on {last.date} is {AFP_THRESHOLD_NG_ML:g} or over"
    if last.value < floor_ng_ml or not earlier:
        return None
    floor = f"(local policy: from {floor_ng_ml:g} ng/mL)"
    if last.value >= 2 * _at_most(earlier[-1]):
        return f"AFP doubled, from {earlier[-1].text} to {last.text} on {last.date} {floor}"
    if len(earlier) > 1 and _rose(earlier[-2], earlier[-1]) and _rose(earlier[-1], last):
        return f"AFP rose twice, from {earlier[-2].text} to {last.text} on {last.date} {floor}"
    return None


def _at_least(lab: Lab) -> float:
    return 0 if lab.comparator == "<" else lab.value


def _at_most(lab: Lab) -> float:
    return math.inf if lab.comparator == ">" else lab.value


def _rose(before: Lab, after: Lab) -> bool:
    return _at_least(after) > _at_most(before)


@dataclass(frozen=True)
class Slope:
    ng_ml_per_year: float
    doubling_months: float | None
    """Only while it rises."""
    results: int


def slope(series: Sequence[Lab]) -> Slope | None:
    """Over the last three results within two years, going back no further than a "<" or ">"."""
    recent: list[Lab] = []
    for lab in reversed(series[-_SLOPE_RESULTS:]):
        too_old = (series[-1].date - lab.date).days > _SLOPE_SPAN_DAYS[1]
        if lab.comparator or lab.conflicting or lab.value <= 0 or too_old:
            break
        recent.append(lab)
    if not recent or (recent[0].date - recent[-1].date).days < _SLOPE_SPAN_DAYS[0]:
        return None
    years = [lab.date.toordinal() / 365.25 for lab in recent]
    linear = linear_regression(years, [lab.value for lab in recent]).slope
    doublings = linear_regression(years, [math.log2(lab.value) for lab in recent]).slope
    return Slope(linear, 12 / doublings if doublings > 1e-9 else None, len(recent))


@dataclass(frozen=True)
class Population:
    """ln AFP in patients without HCC, for the parametric empirical Bayes rule.

    McIntosh and Urban, Biostatistics 2003;4:27. No published values exist, so each clinic's are
    fitted. The threshold is drawn for the reader, and opens no alert.
    """

    mean: float
    within_variance: float
    between_variance: float
    patients: int = 0

    def expected(self, earlier_ng_ml: Sequence[float]) -> tuple[float, float]:
        """The mean and standard deviation of this patient's next ln AFP."""
        evidence = len(earlier_ng_ml) * self.between_variance
        trust = evidence / (self.within_variance + evidence)
        own = fmean(map(math.log, earlier_ng_ml)) if earlier_ng_ml else self.mean
        spread = math.sqrt(self.within_variance + self.between_variance * (1 - trust))
        return self.mean + trust * (own - self.mean), spread

    def thresholds(self, series: Sequence[Lab]) -> dict[date, float]:
        """For each result, the level that one in ten would pass by chance, given the earlier."""
        levels, earlier = {}, list[float]()
        for lab in series:
            centre, spread = self.expected(earlier)
            levels[lab.date] = math.exp(centre + _Z_FOR_90_PERCENT_SPECIFICITY * spread)
            if lab.value > 0:
                earlier.append(lab.value)
        return levels


def fit_population(patients: Sequence[tuple[int, float, float]]) -> Population | None:
    """By the method of moments, from each patient's count, mean and variance of ln AFP."""
    if len(patients) < PATIENTS_FOR_BAYES:
        return None
    counts, means, variances = zip(*patients, strict=True)
    within = fmean(variances, [count - 1 for count in counts])
    mean = fmean(means)
    of_means = sum((each - mean) ** 2 for each in means) / (len(means) - 1)
    between = of_means - within * fmean(1 / count for count in counts)
    return Population(mean, within, max(between, 0), len(patients)) if within > 0 else None
