"""Whether an image score has really changed since the last scan."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date

import pandas as pd

from liverrisk.records.views import ALL_VIEWS
from liverrisk.ultrasound.studies import members_of
from liverrisk.workflows.review import Review

FEWEST_IMAGES = 3
"""In a view group, for a repeatable score (Li et al.)."""


@dataclass(frozen=True)
class ImageScore:
    day: date
    value: float
    margin: float | None
    """Half its 95% interval, once this registry's repeatability is known."""
    previous_day: date | None = None
    change: float | None = None
    """Over the view groups that both visits have, since the groups read differently."""
    verdict: str = ""


def latest_image_score(review: Review, score: str) -> ImageScore | None:
    studies = review.studies.dropna(subset=score)
    if studies.empty:
        return None
    values = studies.pivot(index="date", columns="view_group", values=score)
    days, value = [day.date() for day in values.index], float(values[ALL_VIEWS].iloc[-1])
    margin = margin_of(review, score, values.index[-1], ALL_VIEWS)
    if len(days) == 1:
        return ImageScore(days[-1], value, margin)

    shared = values.iloc[-2:].drop(columns=ALL_VIEWS).dropna(axis=1).columns
    if shared.empty:
        return ImageScore(days[-1], value, margin, days[-2])
    change, spread = float(values[shared].diff().iloc[-1].mean()), review.repeatability[score]
    before, after = (
        _weights(members_of(review.images, score, day), shared) for day in values.index[-2:]
    )
    scanners = _scanners(review.images)
    if set(scanners.iloc[list(before)]) != set(scanners.iloc[list(after)]):
        verdict = "another scanner"
    elif spread is None:
        verdict = "repeatability unknown"
    else:
        limit = spread.margin([*before.values(), *after.values()])
        verdict = "a real change" if abs(change) > limit else "within noise"
    return ImageScore(days[-1], value, margin, days[-2], change, verdict)


def margin_of(review: Review, score: str, day: pd.Timestamp, view_group: str) -> float | None:
    if (spread := review.repeatability[score]) is None:
        return None
    members = members_of(review.images, score, day)
    groups = [group for group in members if view_group in (group, ALL_VIEWS)]
    return spread.margin(_weights(members, groups).values()) if groups else None


def _weights(members: Mapping[str, list[int]], groups: Collection[str]) -> dict[int, float]:
    """Each image's weight in the mean over these groups. One image may count in two."""
    weights: dict[int, float] = defaultdict(float)
    for group in groups:
        for image in members[group]:
            weights[image] += 1 / (len(members[group]) * len(groups))
    return weights


def _scanners(images: pd.DataFrame) -> pd.Series:
    return images["scanner"].astype(object).fillna("an unnamed scanner")


def scanner_changes(images: pd.DataFrame) -> dict[date, str]:
    """Each visit whose scanners are not those of the visit before. Pictures name none."""
    names = _scanners(images).groupby(images["date"]).agg(lambda each: ", ".join(sorted(set(each))))
    changed = names[1:][names[1:] != names.shift()[1:]]
    return dict(zip(pd.DatetimeIndex(changed.index).date, changed, strict=True))
