"""Train the registry's own HCC model, or validate another clinic's on it."""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import lru_cache

import pandas as pd

from liverrisk.records.access import Actor, Role
from liverrisk.records.errors import RefusedError
from liverrisk.records.progress import Progress, silent, tracked
from liverrisk.records.tables import Tables
from liverrisk.registry import images, jobs, trained_models
from liverrisk.registry.database import Registry
from liverrisk.risk import model_file, training
from liverrisk.risk.card import CARD_JSON, Card
from liverrisk.risk.hcc import HccModel
from liverrisk.risk.steps import Step
from liverrisk.risk.training_set import TrainingSet
from liverrisk.risk.visits import ANALYTES
from liverrisk.ultrasound.studies import by_view_group
from liverrisk.ultrasound.version import model_version
from liverrisk.workflows.heads import load_scored, score_version
from liverrisk.workflows.patients import directory
from liverrisk.workflows.risk_models import TASK
from liverrisk.workflows.scoring import score_waiting

_PATIENTS_AT_ONCE = 500


def evidence(registry: Registry, today: date) -> dict[Step, int]:
    """For each step, the patients with HCC that it could learn from."""
    waiting = len(images.unscored(registry, model_version()))
    return _evidence(registry, today, (registry.latest_batch(), bool(waiting)))


@lru_cache(maxsize=1)
def _evidence(registry: Registry, today: date, state: object) -> dict[Step, int]:
    visits = TrainingSet.of(_in_parts(registry, today, silent, extras=()))
    return {step: visits.outcomes[visits.rows_for(step)].patients_with() for step in Step}


def train_risk(
    registry: Registry, actor: Actor, today: date, progress: Progress = silent
) -> tuple[int, Card]:
    """Fit, validate and store a candidate. It is not used until someone activates it."""
    actor.require(Role.ADMINISTRATOR)
    score_waiting(registry, progress)
    version = score_version(registry)
    model = training.train(
        TrainingSet.of(_in_parts(registry, today, progress)),
        today,
        simulated=registry.simulated,
        image_model_version=version,
        progress=progress,
    )
    return _store(registry, actor, "Risk model trained", model)


def import_model(
    registry: Registry, actor: Actor, data: bytes, today: date, progress: Progress = silent
) -> tuple[int, Card]:
    """Validate an exported model on this registry's patients, and store it as a candidate."""
    actor.require(Role.ADMINISTRATOR)
    model = _foreign(registry, data)
    score_waiting(registry, progress)
    visits = TrainingSet.of(_in_parts(registry, today, progress), model.card.required)
    model = training.validate_imported(model, visits, today, score_version(registry))
    return _store(registry, actor, "Risk model imported", model)


def train_in_background(registry: Registry, actor: Actor) -> None:
    actor.require(Role.ADMINISTRATOR)
    jobs.submit(registry, jobs.JobKind.TRAIN_RISK, actor.name)


def import_in_background(registry: Registry, actor: Actor, data: bytes) -> None:
    actor.require(Role.ADMINISTRATOR)
    _foreign(registry, data)
    jobs.submit(
        registry, jobs.JobKind.IMPORT_RISK_MODEL, actor.name, registry.files.put_bytes(data)
    )


def _foreign(registry: Registry, data: bytes) -> HccModel:
    model = model_file.from_bytes(data)
    if model.card.simulated != registry.simulated:
        raise RefusedError(
            "A model trained on simulated outcomes cannot score real patients."
            if model.card.simulated
            else "A model of real patients cannot be validated in the demo."
        )
    if model.card.origin is None:
        raise RefusedError("This file does not say where it was fitted. Export it again there.")
    return model


def _store(registry: Registry, actor: Actor, source: str, model: HccModel) -> tuple[int, Card]:
    sha256 = registry.files.put_bytes(model_file.to_bytes(model))
    with registry.batch(actor, source) as batch:
        model_id = trained_models.add(batch, TASK, sha256, CARD_JSON.dump_json(model.card).decode())
    return model_id, model.card


def _in_parts(
    registry: Registry, today: date, progress: Progress, extras: Sequence[str] = ("embedding",)
) -> Iterator[tuple[Tables, pd.DataFrame]]:
    keys = sorted(directory(registry)["patient_key"].tolist())
    for start in tracked(range(0, len(keys) or 1, _PATIENTS_AT_ONCE), "Reading visits", progress):
        own = keys[start : start + _PATIENTS_AT_ONCE]
        tables = load_scored(registry, own, analytes=ANALYTES, extras=extras).until(
            pd.Timestamp(today)
        )
        yield tables, by_view_group(tables.images)
