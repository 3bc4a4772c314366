"""Everything about one patient as of a day. The page and the command line both show this."""

from dataclasses import dataclass
from datetime import date
from functools import lru_cache

import pandas as pd

from liverrisk.clinical.afp import Population
from liverrisk.clinical.amap import AMAP
from liverrisk.clinical.catalogue import all_scores
from liverrisk.clinical.plan import Plan, plan
from liverrisk.clinical.score import Score
from liverrisk.records.history import History, histories
from liverrisk.records.policy import Policy
from liverrisk.records.standing import Standing
from liverrisk.records.views import ALL_VIEWS, ViewGroup
from liverrisk.registry import images, reading
from liverrisk.registry.database import Registry
from liverrisk.risk.visits import visit_dates
from liverrisk.stats.agreement import Repeatability
from liverrisk.ultrasound.heads import Task
from liverrisk.ultrasound.studies import by_view_group
from liverrisk.workflows.agreement import SCORES, repeatability
from liverrisk.workflows.heads import active_heads, load_scored, score_version
from liverrisk.workflows.patient_risk import Risk, risk_of
from liverrisk.workflows.patients import key_of
from liverrisk.workflows.policy import afp_population, policy_of
from liverrisk.workflows.risk_models import in_use

_SHOWN = ("preview", "lesions", "shape", "edge_angle_deg")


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
    """Kept until the registry changes, since a page asks again at every click."""
    return _review(registry, patient_id, day, (registry.latest_batch(), images.revision(registry)))


@lru_cache(maxsize=32)
def _review(registry: Registry, patient_id: str, day: date, state: object) -> Review:
    key, model = key_of(registry, patient_id), in_use(registry)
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
        risk_of(model, score_version(registry), history, planned, policy, tables, studies),
        studies,
        tables.images,
        held[held["date"] <= pd.Timestamp(day)],
        repeatability(registry, day) if len(studies) else dict.fromkeys(map(str, SCORES)),
        frozenset(active_heads(registry)),
    )


def preview_image(registry: Registry, sha256: str) -> bytes:
    return registry.files.get(sha256)
