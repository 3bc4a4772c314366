"""Whether an image score has really changed since the last scan."""

from dataclasses import dataclass
from datetime import date

import pandas as pd

from liverrisk.records.views import ALL_VIEWS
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
    values, counts = (
        studies.pivot(index="date", columns="view_group", values=name) for name in (score, "images")
    )
    days, value = [day.date() for day in values.index], float(values[ALL_VIEWS].iloc[-1])
    margin = margin_of(review, score, values.index[-1], ALL_VIEWS)
    if len(days) == 1:
        return ImageScore(days[-1], value, margin)

    shared = values.iloc[-2:].drop(columns=ALL_VIEWS).dropna(axis=1).columns
    if shared.empty:
        return ImageScore(days[-1], value, margin, days[-2])
    change, spread = float(values[shared].diff().iloc[-1].mean()), review.repeatability[score]
    if days[-1] in scanner_changes(review.images):
        verdict = "another scanner"
    elif spread is None:
        verdict = "repeatability unknown"
    else:
        limit = spread.limit(*counts[shared].to_numpy()[-2:])
        verdict = "a real change" if abs(change) > limit else "within noise"
    return ImageScore(days[-1], value, margin, days[-2], change, verdict)


def margin_of(review: Review, score: str, day: pd.Timestamp, view_group: str) -> float | None:
    study = review.studies[review.studies["date"] == day].set_index("view_group")
    spread = review.repeatability[score]
    if spread is None or pd.isna(study[score].get(view_group)):
        return None
    if view_group != ALL_VIEWS:
        return spread.margin([study["images"][view_group]])
    unplaced = study["unplaced"][ALL_VIEWS]
    return spread.margin([*study["images"].drop(ALL_VIEWS), *([unplaced] if unplaced else [])])


def scanner_changes(images: pd.DataFrame) -> dict[date, str]:
    """Each visit whose scanners are not those of the visit before. Pictures name none."""
    names = (
        images["scanner"]
        .astype(object)
        .fillna("an unnamed scanner")
        .groupby(images["date"])
        .agg(lambda each: ", ".join(sorted(set(each))))
    )
    changed = names[1:][names[1:] != names.shift()[1:]]
    return dict(zip(pd.DatetimeIndex(changed.index).date, changed, strict=True))
