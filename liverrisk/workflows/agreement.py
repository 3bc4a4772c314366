"""How the image scores agree with themselves, across scanners, and with this registry's tests."""

from dataclasses import dataclass
from datetime import date
from functools import lru_cache

import pandas as pd

from liverrisk.records.arrays import Floats
from liverrisk.records.labs import Analyte
from liverrisk.records.views import ALL_VIEWS
from liverrisk.registry import images
from liverrisk.registry.database import Registry
from liverrisk.stats.agreement import Repeatability
from liverrisk.stats.bootstrap import Estimate
from liverrisk.stats.diagnostic import auc, roc_points
from liverrisk.ultrasound import labels, repeats
from liverrisk.ultrasound.head_card import PATIENTS_EACH_SIDE
from liverrisk.ultrasound.heads import Task
from liverrisk.ultrasound.studies import by_view_group
from liverrisk.workflows.heads import load_scored, score_version

SCORES = (Task.STEATOSIS, Task.FIBROSIS)
_RECENT_STUDIES = 150


@dataclass(frozen=True)
class Curve:
    name: str
    patients: int
    auc: Estimate
    points: tuple[Floats, Floats]


@dataclass(frozen=True)
class Agreement:
    repeats: pd.DataFrame
    scanners: pd.DataFrame
    curves: list[Curve]


def repeatability(registry: Registry, day: date) -> dict[str, Repeatability | None]:
    """For each score, from the latest studies up to that day."""
    return {score: repeats.repeatability(pairs) for score, pairs in _pairs(registry, day).items()}


def agreement(registry: Registry, today: date) -> dict[str, Agreement]:
    tables = load_scored(registry, analytes=(Analyte.STIFFNESS, Analyte.CAP)).until(
        pd.Timestamp(today)
    )
    # The shipped score is judged: a head would be judged here on the labels that it learned from.
    shipped = tables.images.assign(steatosis=tables.images["shipped_steatosis"])
    overall = by_view_group(shipped).query(
        "view_group == @ALL_VIEWS", local_dict={"ALL_VIEWS": ALL_VIEWS}
    )
    result = {}
    for score in SCORES:
        curves, studies = [], overall.dropna(subset=score)
        for reference, answers in labels.references(tables, score).items():
            rows, known = labels.with_images(studies, labels.nearest_studies(studies, *answers))
            for question, column in known.items():
                values, positive = (
                    rows[score][column.notna()].to_numpy(),
                    column.dropna().to_numpy() == 1,
                )
                if min(positive.sum(), (~positive).sum()) >= PATIENTS_EACH_SIDE:
                    name = f"{question} by {reference}"
                    curves.append(
                        Curve(
                            name, len(values), auc(values, positive), roc_points(values, positive)
                        )
                    )
        result[str(score)] = Agreement(
            _pairs(registry, today)[score], repeats.scanner_pairs(tables.images, score), curves
        )
    return result


def _pairs(registry: Registry, day: date) -> dict[str, pd.DataFrame]:
    return _cached_pairs(registry, day, score_version(registry), images.revision(registry))


@lru_cache(maxsize=2)
def _cached_pairs(
    registry: Registry, day: date, version: str, revision: object
) -> dict[str, pd.DataFrame]:
    recent = images.recently_scanned(registry, day, _RECENT_STUDIES)
    rows = load_scored(
        registry, recent["patient_key"].tolist(), analytes=(), extras=["view_features"]
    ).images
    rows = rows.merge(recent, on=["patient_key", "date"])
    return {str(score): repeats.acquisition_pairs(rows, score) for score in SCORES}
