"""Everything about one patient as of a day. The page and the command line both show this."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache

import pandas as pd

from liverrisk.clinical.reference_ranges import Abnormal, abnormality
from liverrisk.clinical.scores.amap import AMAP
from liverrisk.clinical.scores.catalogue import all_scores
from liverrisk.clinical.scores.score import Score
from liverrisk.clinical.surveillance.afp import Population
from liverrisk.clinical.surveillance.plan import Plan, plan
from liverrisk.records.facts.labs import Lab, ReferenceRange
from liverrisk.records.history import History, histories
from liverrisk.records.policy import Policy
from liverrisk.records.scans.views import ALL_VIEWS, ViewGroup
from liverrisk.records.standing import Standing
from liverrisk.registry.database import Registry
from liverrisk.registry.facts import lab_results, loading
from liverrisk.registry.revision import Scope
from liverrisk.risk.visits import visit_dates
from liverrisk.stats.agreement import Repeatability
from liverrisk.ultrasound.heads.linear_model import HeadTarget
from liverrisk.ultrasound.studies import scores_by_view_group
from liverrisk.workflows.caching import cached_until_change, patient_revision
from liverrisk.workflows.models.risk_models import in_use
from liverrisk.workflows.patient.rank import rank_of
from liverrisk.workflows.patient.risk import Risk, risk_of
from liverrisk.workflows.patients import key_of
from liverrisk.workflows.policy import afp_population, policy_of
from liverrisk.workflows.ultrasound.agreement import SCORES, repeatability
from liverrisk.workflows.ultrasound.scores import active_heads, load_scored, score_version
from liverrisk.workflows.ultrasound.separation import Separation, separation
from liverrisk.workflows.without_hindsight import as_evidenced
from liverrisk.workflows.written_reports.reading import read_new_reports, text_rules_version

_SHOWN = ("file_name", "label", "preview", "lesions", "shape", "edge_angle_deg", "shows_liver")


@dataclass(frozen=True)
class Review:
    """One patient as of a day: their history, plan, published scores, risk and image scores."""

    history: History
    simulated: bool
    policy: Policy
    plan: Plan
    afp_population: Population | None
    scores: dict[str, Score]
    amap_by_visit: dict[date, Score]
    risk: Risk
    studies: pd.DataFrame
    """The image scores for each visit and view group, as `scores_by_view_group` gives them."""
    images: pd.DataFrame
    """The ultrasound images and their measurements, as in `Tables`."""
    held_labs: pd.DataFrame
    """Results that are held as implausible, and do not count until a person confirms them."""
    lab_ranges: dict[int, ReferenceRange]
    """The reference ranges that laboratories sent, by the result's fact id."""
    repeatability: dict[str, Repeatability | None]
    """How much repeated steatosis and fibrosis scores vary. `None` until that is known."""
    separation: Separation
    """How well the fibrosis index tells this clinic's cirrhotic livers from its others."""
    heads: frozenset[HeadTarget]
    """The tasks for which this registry uses an ultrasound model that it trained itself."""

    def abnormality(self, lab: Lab) -> Abnormal | None:
        """Whether one of the patient's results is outside its range."""
        return abnormality(lab, self.lab_ranges.get(lab.fact_id))

    def standing_of(self, score: str, view_group: str) -> Standing:
        """How well validated an image score is in a view group.

        As shipped, only steatosis in the liver/kidney view has biopsies behind it.
        """
        if self.simulated:
            return Standing.SIMULATED
        if score == "stage" or (score == "steatosis" and HeadTarget.STEATOSIS in self.heads):
            # A head is validated on whole studies.
            return Standing.VALIDATED_REGISTRY if view_group == ALL_VIEWS else Standing.MEASURED
        checked = score == "steatosis" and view_group == ViewGroup.LKC
        return Standing.VALIDATED_PUBLIC if checked else Standing.MEASURED


def review(registry: Registry, patient_id: str, day: date) -> Review:
    """Gather everything about one patient as of a day.

    A page asks again at every click, so what is the patient's own is kept until they change. What
    compares them with the clinic is kept apart, since that changes with everyone else.
    """
    key, revision = review_revision(registry, patient_id)
    own = _own_review(registry, key, day, revision)
    return replace(
        own,
        afp_population=afp_population(registry, day),
        risk=replace(own.risk, rank=rank_of(registry, own.history, own.scores["amap"])),
        repeatability=repeatability(registry, day) if len(own.studies) else own.repeatability,
        separation=separation(registry, day) if len(own.studies) else own.separation,
    )


def review_revision(registry: Registry, patient_id: str) -> tuple[int, object]:
    """The patient's key, and a value that changes when their own part of a review may have."""
    key = _key_of(registry, patient_id)
    return key, (patient_revision(registry, key), text_rules_version())


_key_of = cached_until_change(Scope.FACTS, most=32)(key_of)


@lru_cache(maxsize=32)
def _own_review(registry: Registry, key: int, day: date, _revision: object) -> Review:
    """A review without the AFP population, the rank, the repeatability or the separation."""
    read_new_reports(registry)
    model = in_use(registry)
    tables = load_scored(
        registry, [key], extras=[*_SHOWN, *(["embedding"] if model is not None else [])]
    )
    evidenced = as_evidenced(registry, tables) if model else tables
    tables = tables.until(pd.Timestamp(day))
    history, studies = next(histories(tables, day)), scores_by_view_group(tables.images)
    visits = visit_dates(tables)["date"].dt.date
    held = loading.held_labs(registry, key)
    policy = policy_of(registry)
    planned, scores = plan(history, policy), all_scores(history, policy)
    risk = risk_of(
        model,
        score_version(registry),
        history,
        planned,
        policy,
        tables=tables,
        evidenced=evidenced,
        studies=studies,
    )
    return Review(
        history=history,
        simulated=registry.simulated,
        policy=policy,
        plan=planned,
        afp_population=None,
        scores=scores,
        amap_by_visit={
            visit: score
            for visit in visits
            if (score := AMAP.apply(history.until(visit), policy)).result
        },
        risk=risk,
        studies=studies,
        images=tables.images,
        held_labs=held[held["date"] <= pd.Timestamp(day)],
        lab_ranges=lab_results.reference_ranges(registry, key),
        repeatability=dict.fromkeys(map(str, SCORES)),
        separation=Separation(),
        heads=frozenset(active_heads(registry)),
    )


def preview_images(registry: Registry, sha256s: Iterable[str]) -> dict[str, bytes]:
    """The bytes of ultrasound images' stored previews, by each preview's SHA-256."""
    return registry.files.get_many(sha256s)
