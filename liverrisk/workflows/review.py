"""Everything about one patient as of a day. The page and the command line both show this."""

from dataclasses import dataclass
from datetime import date

import pandas as pd

from liverrisk.clinical.afp import Population
from liverrisk.clinical.amap import AMAP
from liverrisk.clinical.catalogue import all_scores
from liverrisk.clinical.plan import Plan, plan
from liverrisk.clinical.score import YEAR_DAYS, Score
from liverrisk.clinical.steps import Kind
from liverrisk.records.history import History, histories
from liverrisk.records.policy import Policy
from liverrisk.records.standing import CannotAssess, Standing
from liverrisk.records.tables import Tables
from liverrisk.records.views import ALL_VIEWS, ViewGroup
from liverrisk.registry import reading
from liverrisk.registry.database import Registry
from liverrisk.risk.card import EVENTS_TO_USE
from liverrisk.risk.hcc import HccModel, Prediction
from liverrisk.risk.visits import known_on, visit_dates
from liverrisk.stats.agreement import Repeatability
from liverrisk.ultrasound.heads import Task
from liverrisk.ultrasound.studies import by_view_group
from liverrisk.workflows.agreement import SCORES, repeatability
from liverrisk.workflows.heads import active_heads, load_scored, score_version
from liverrisk.workflows.patients import key_of
from liverrisk.workflows.policy import afp_population, policy_of
from liverrisk.workflows.risk_training import active_model

_SHOWN = ("preview", "lesions", "shape", "edge_angle_deg")
NO_MODEL = CannotAssess(
    "This registry has no risk model in use. One is trained on the clinic's own labs, images and "
    f"outcomes, and needs {EVENTS_TO_USE} patients who developed HCC during follow-up."
)


@dataclass(frozen=True)
class Risk:
    """From the registry's own model, which is applied afresh to each past visit."""

    standing: Standing
    latest: Prediction | CannotAssess
    by_visit: dict[date, Prediction]
    horizons_years: list[int]

    @property
    def headline_years(self) -> int:
        return min(3, max(self.horizons_years, default=3))

    @property
    def day(self) -> date | None:
        """The visit that `latest` counts from."""
        return max(self.by_visit) if isinstance(self.latest, Prediction) else None


@dataclass(frozen=True)
class Review:
    history: History
    simulated: bool
    policy: Policy
    plan: Plan
    afp_population: Population | None
    scores: dict[str, Score]
    amap_by_visit: dict[date, Score]
    risk: Risk
    studies: pd.DataFrame
    """As from `by_view_group`."""
    images: pd.DataFrame
    """As in `Tables`."""
    held_labs: pd.DataFrame
    repeatability: dict[str, Repeatability | None]
    """For steatosis and fibrosis."""
    heads: frozenset[Task]
    """Those of this registry's own that are in use."""

    def standing_of(self, score: str, view_group: str) -> Standing:
        """As shipped, only steatosis in the liver/kidney view has biopsies behind it."""
        if self.simulated:
            return Standing.SIMULATED
        if score == "stage" or (score == "steatosis" and Task.STEATOSIS in self.heads):
            # A head is validated on whole studies.
            return Standing.VALIDATED_REGISTRY if view_group == ALL_VIEWS else Standing.MEASURED
        checked = score == "steatosis" and view_group == ViewGroup.LKC
        return Standing.VALIDATED_PUBLIC if checked else Standing.MEASURED


def review(registry: Registry, patient_id: str, day: date) -> Review:
    key, model = key_of(registry, patient_id), active_model(registry)
    tables = load_scored(registry, [key], extras=[*_SHOWN, *["embedding"] * (model is not None)])
    tables = tables.until(pd.Timestamp(day))
    history, studies = next(histories(tables, day)), by_view_group(tables.images)
    visits = visit_dates(tables)["date"].dt.date
    held = reading.held_labs(registry, key)
    policy = policy_of(registry)
    planned = plan(history, policy)
    return Review(
        history,
        registry.simulated,
        policy,
        planned,
        afp_population(registry, day),
        all_scores(history, policy),
        {
            visit: score
            for visit in visits
            if (score := AMAP.apply(history.until(visit), policy)).result
        },
        _risk(model, score_version(registry), history, planned, tables, studies),
        studies,
        tables.images,
        held[held["date"] <= pd.Timestamp(day)],
        repeatability(registry, day) if len(studies) else dict.fromkeys(map(str, SCORES)),
        frozenset(active_heads(registry)),
    )


def preview_image(registry: Registry, sha256: str) -> bytes:
    return registry.files.get(sha256)


def _risk(
    model: HccModel | None,
    version: str,
    history: History,
    planned: Plan,
    tables: Tables,
    studies: pd.DataFrame,
) -> Risk:
    if model is None:
        return Risk(Standing.PUBLISHED, NO_MODEL, {}, [])
    days, end = visit_dates(tables), history.end_of_risk
    if end:
        days = days[days["date"] < pd.Timestamp(end.date)]
    predictions = model.predict(known_on(days, tables, studies), version) if len(days) else []
    visits = dict(zip(days["date"].dt.date, predictions, strict=True))

    latest: Prediction | CannotAssess
    if end:
        latest = CannotAssess(f"It does not apply after {end.event} ({end.date}).")
    elif planned.in_work_up:
        latest = CannotAssess(
            "A positive result is being followed up. The question is cancer now, not later."
        )
        opened = min(
            step.result_day or history.day for step in planned.steps if step.kind is Kind.POSITIVE
        )
        visits = {day: each for day, each in visits.items() if day < opened}
    elif not visits or (history.day - max(visits)).days > YEAR_DAYS:
        latest = CannotAssess("There has been no visit with labs in the past year.")
    elif lacking := model.lacking(
        known_on(days.tail(1).assign(date=pd.Timestamp(history.day)), tables, studies)
    ):
        latest = lacking
    else:
        latest = visits[max(visits)]
    return Risk(
        Standing.SIMULATED if model.card.simulated else Standing.VALIDATED_REGISTRY,
        latest,
        {day: each for day, each in visits.items() if isinstance(each, Prediction)},
        model.card.horizons_years,
    )
