"""What has changed since last time: each measure's latest value beside the one before it."""

from dataclasses import dataclass
from datetime import date

import pandas as pd

from liverrisk.records.labs import Analyte, Lab
from liverrisk.records.views import ALL_VIEWS
from liverrisk.workflows.review import Review


@dataclass(frozen=True)
class ScoreChange:
    day: date
    value: float
    previous_day: date | None = None
    change: float | None = None
    """Over the view groups that both visits have, since the groups read differently."""


def latest_pair(review: Review, analyte: Analyte) -> tuple[Lab | None, Lab | None]:
    """The latest result and the previous day's. The highest, where a day's results conflict."""
    by_day: dict[date, Lab] = {}
    for lab in review.history.results(analyte):
        earlier = by_day.get(lab.date)
        if not (earlier and lab.conflicting and earlier.value > lab.value):
            by_day[lab.date] = lab
    *_, previous, latest = None, None, *by_day.values()
    return latest, previous


def image_score_change(review: Review, score: str) -> ScoreChange | None:
    table = review.studies.pivot(index="date", columns="view_group", values=score)
    if table.dropna(how="all").empty:
        return None
    table = table.dropna(subset=ALL_VIEWS)
    days = [day.date() for day in table.index]
    value = float(table[ALL_VIEWS].iloc[-1])
    if len(table) < 2:
        return ScoreChange(days[-1], value)
    change = table.drop(columns=ALL_VIEWS).diff().iloc[-1].mean()
    return ScoreChange(days[-1], value, days[-2], None if pd.isna(change) else float(change))
