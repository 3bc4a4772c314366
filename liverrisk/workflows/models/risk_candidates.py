"""Train a candidate risk model when evidence has grown, and say when one would be better.

A candidate is only ever stored. Putting it to use is a person's act.
"""

import math
import time
from dataclasses import dataclass
from datetime import date
from itertools import count

from liverrisk.records.jobs import JobKind
from liverrisk.registry import jobs
from liverrisk.registry.database import Registry
from liverrisk.registry.revision import Revision, Scope
from liverrisk.risk.card import Card
from liverrisk.risk.hcc import HccModel
from liverrisk.risk.steps import Tier
from liverrisk.risk.validation.analyses import EVERYONE
from liverrisk.workflows.caching import cached_until_change, facts_revision
from liverrisk.workflows.models import catalogue
from liverrisk.workflows.models.catalogue import RISK_MODEL, TrainedModel
from liverrisk.workflows.models.head_candidates import ASKER, request_heads
from liverrisk.workflows.models.risk_evidence import hcc_counts
from liverrisk.workflows.ultrasound.scores import score_version

QUIET_SECONDS = 20
"""An import can be many saves, so evidence is counted only after this long without a change."""
LONGEST_WAIT_SECONDS = 600
"""A busy feed or the archive may leave no such pause, so it is counted after this long anyway."""
_REST_PER_SECOND_OF_COUNTING = 50
_GROWTH = 1.25
_C_ALLOWANCE = 0.02


@dataclass
class EvidenceWatch:
    """Decides when to count cancers and labels, which reads every patient once a day."""

    registry: Registry
    _seen: tuple[Revision, date] | None = None
    _seen_since: float = 0
    _counted: tuple[Revision, date] | None = None
    _uncounted_since: float | None = None
    _rests_until: float = 0

    def check(self, now: float, today: date) -> None:
        """Ask for any candidate that is due, if the registry is quiet. `now` is in seconds."""
        revision = (facts_revision(self.registry), today)
        if revision != self._seen or self.registry.is_being_written():
            self._seen, self._seen_since = revision, now
        if revision == self._counted:
            return
        if self._uncounted_since is None:
            self._uncounted_since = now
        due_at = min(self._seen_since + QUIET_SECONDS, self._uncounted_since + LONGEST_WAIT_SECONDS)
        if now < max(due_at, self._rests_until):
            return
        # Noted first, so that a count that fails is not tried again until something changes.
        self._counted, self._uncounted_since, began = revision, None, time.monotonic()
        request_heads(self.registry, today)
        request_candidate(self.registry, today)
        self._rests_until = now + _REST_PER_SECOND_OF_COUNTING * (time.monotonic() - began)


def request_candidate(registry: Registry, today: date) -> None:
    """Queue a training job if there is more evidence than any model here was trained on.

    The job's subject names that amount of evidence. Each amount is tried once, even if it fails.
    A model that has lost its step with images is trained again, whatever the evidence.
    """
    counts, version = hcc_counts(registry, today), score_version(registry)
    running = jobs.latest(registry, JobKind.TRAIN_RISK)
    if running and not running.finished:
        return
    rungs = {step: _rung(step, cancers) for step, cancers in counts.items()}
    models = catalogue.list_models(registry, RISK_MODEL)
    cards = [each.card for each in models if each.card.origin is None]
    has_grown = any(
        rung > max((_rung(step, _cancers(card, step, version)) for card in cards), default=0)
        for step, rung in rungs.items()
    )
    subject = " ".join([*map(str, rungs.values()), version])
    is_retrained = any(card.image_model_version == version for card in cards) or jobs.latest(
        registry, JobKind.TRAIN_RISK, subject=retraining_subject(version)
    )
    if model_without_its_images(registry) and not is_retrained:
        has_grown, subject = True, retraining_subject(version)
    if has_grown and not jobs.latest(registry, JobKind.TRAIN_RISK, subject=subject):
        jobs.submit(registry, JobKind.TRAIN_RISK, ASKER, subject)


def model_without_its_images(registry: Registry) -> TrainedModel[HccModel, Card] | None:
    """The risk model in use, if it learned from image scores that have since changed."""
    used = catalogue.in_use(registry, RISK_MODEL)
    if not used or Tier.IMAGES not in used.card.steps:
        return None
    return None if used.card.image_model_version == score_version(registry) else used


def retraining_subject(version: str) -> str:
    """The subject of the job that trains the risk model again, for this `score_version`."""
    return f"again {version}"


@cached_until_change(Scope.SETTINGS_AND_MODELS)
def better_model_notice(registry: Registry) -> str | None:
    """A sentence for administrators, if the newest model would be better than what is in use.

    There is none for a model that somebody has tried already, and put away.
    """
    models = catalogue.list_models(registry, RISK_MODEL)
    if not models or models[0].objections or catalogue.was_ever_used(registry, models[0]):
        return None
    newest, used = models[0], next((each.card for each in models if each.activated_by), None)
    if reason := _why_better(newest.card, used, score_version(registry)):
        return f"Risk model {newest.model_id} would be better than the one in use: {reason}."
    return None


def _why_better(new: Card, used: Card | None, version: str) -> str | None:
    """Why a model that passed is better than the one `used`, which is `None` for the published."""
    step, order = _best_step(new, version), list(Tier)
    if step is None:
        return None
    if used is None or (used_step := _best_step(used, version)) is None:
        return f"it has learned from {_cancers(new, step, version)} patients with HCC here"
    if step is not used_step:
        is_higher = order.index(step) > order.index(used_step)
        return f"it passes a further step, {step.label}" if is_higher else None
    now, before = _cancers(new, step, version), _cancers(used, step, version)
    if now >= _GROWTH * before and (step is Tier.RECALIBRATED or not _ranks_worse(new, used)):
        return f"it has learned from {now} patients with HCC, against {before}"
    return None


def _ranks_worse(new: Card, used: Card) -> bool:
    """Whether a model gains clearly less over aMAP, which allows for their different patients."""
    ours, theirs = (each.evaluation.models["fused"].gain_over.get("amap") for each in (new, used))
    return bool(ours and theirs and ours.value < theirs.value - _C_ALLOWANCE)


def _best_step(card: Card, version: str) -> Tier | None:
    usable = (s for s in card.steps if s is not Tier.IMAGES or card.image_model_version == version)
    return max(usable, key=list(Tier).index, default=None)


def _cancers(card: Card, step: Tier, version: str) -> int:
    """The patients with HCC on whom a step was judged; none if its image scores are out of date."""
    everyone = card.analyses[EVERYONE]
    if step is Tier.IMAGES:
        is_current = card.image_model_version == version
        return everyone.imaged.events if everyone.imaged and is_current else 0
    if step is Tier.RECALIBRATED and card.recalibration:
        return card.recalibration.observed
    return everyone.clinical.events if everyone.clinical else 0


def cancers_for_next_model(step: Tier, cancers: int) -> int:
    """How many patients with HCC a step will have when a candidate is next trained for it."""
    return next(each for each in count(cancers + 1) if _rung(step, each) > _rung(step, cancers))


def _rung(step: Tier, cancers: int) -> int:
    """0 with too few cancers for a step, then 1, and one more each time they grow by a quarter."""
    if cancers < step.events_needed:
        return 0
    return 1 + math.floor(math.log(cancers / step.events_needed, _GROWTH))
