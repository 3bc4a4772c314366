"""Train the registry's own HCC model, and choose which one is in use."""

from dataclasses import dataclass
from datetime import date
from functools import lru_cache

import pandas as pd

from liverrisk.records.errors import RefusedError
from liverrisk.records.progress import Progress, silent
from liverrisk.registry import trained_models
from liverrisk.registry.database import Registry
from liverrisk.registry.trained_models import StoredModel
from liverrisk.risk import fusion, hcc
from liverrisk.risk.card import CARD_JSON, Card
from liverrisk.risk.visits import ANALYTES
from liverrisk.ultrasound.studies import by_view_group
from liverrisk.workflows.corrections import stated
from liverrisk.workflows.heads import load_scored, score_version
from liverrisk.workflows.scoring import score_waiting

TASK = "risk"


@dataclass(frozen=True)
class Evidence:
    """What there is to learn from."""

    patients: int
    events: int
    events_with_images: int


def evidence(registry: Registry, today: date) -> Evidence:
    training = _training_set(registry, today, embeddings=False)
    clinical, imaged = (training.landmarks(images=images)[0] for images in (False, True))
    return Evidence(clinical.patients, clinical.patients_with(), imaged.patients_with())


def train_risk(
    registry: Registry, actor: str, today: date, progress: Progress = silent
) -> tuple[int, Card]:
    """Fit, validate and store a candidate. It is not used until someone activates it."""
    score_waiting(registry, progress)
    model = hcc.train(
        _training_set(registry, today, embeddings=True),
        simulated=registry.simulated,
        image_model_version=score_version(registry),
        progress=progress,
    )
    sha256 = registry.files.put_bytes(fusion.to_bytes(model.fusions))
    with registry.batch(actor, "Risk model trained") as batch:
        model_id = trained_models.add(batch, TASK, sha256, CARD_JSON.dump_json(model.card).decode())
    return model_id, model.card


def risk_models(registry: Registry) -> list[tuple[StoredModel, Card]]:
    """Newest first."""
    return [
        (each, CARD_JSON.validate_json(each.card_json))
        for each in trained_models.history(registry, TASK)
    ]


def activate(registry: Registry, name: str, model_id: int | None) -> None:
    """`None` goes back to the published score alone."""
    if model_id is not None:
        card = {stored.model_id: card for stored, card in risk_models(registry)}[model_id]
        if card.objections:
            raise RefusedError(f"This model cannot be activated. {' '.join(card.objections)}")
    with registry.batch(stated(name, "your name"), "Risk model in use changed") as batch:
        trained_models.activate(batch, TASK, model_id)


def active_model(registry: Registry) -> hcc.HccModel | None:
    stored = next(iter(trained_models.active(registry, TASK)), None)
    model = _load(registry, stored) if stored else None
    if model and model.card.simulated and not registry.simulated:
        raise RefusedError("A model trained on simulated outcomes cannot score real patients.")
    return model


@lru_cache(maxsize=2)
def _load(registry: Registry, stored: StoredModel) -> hcc.HccModel:
    fusions = fusion.from_bytes(registry.files.get(stored.sha256))
    return hcc.HccModel(CARD_JSON.validate_json(stored.card_json), fusions)


def _training_set(registry: Registry, today: date, *, embeddings: bool) -> hcc.TrainingSet:
    tables = load_scored(registry, analytes=ANALYTES, extras=["embedding"] * embeddings)
    tables = tables.until(pd.Timestamp(today))
    return hcc.TrainingSet.of(tables, by_view_group(tables.images))
