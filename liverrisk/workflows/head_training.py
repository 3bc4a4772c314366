"""Train a head on this registry's labels, and choose which ones are in use."""

from datetime import date
from typing import Any

import cv2
import numpy as np
import pandas as pd

from liverrisk.records.access import Actor, Role
from liverrisk.records.arrays import Floats
from liverrisk.records.errors import RefusedError
from liverrisk.records.labs import Analyte
from liverrisk.records.progress import Progress, silent, tracked
from liverrisk.registry import images as stored_images
from liverrisk.registry import reading, trained_models
from liverrisk.registry.database import Registry
from liverrisk.registry.trained_models import StoredModel
from liverrisk.settings import shipped
from liverrisk.ultrasound.head_card import HEAD_CARD_JSON, HeadCard
from liverrisk.ultrasound.heads import HEAD_JSON, VECTORS, Task
from liverrisk.ultrasound.labels import labelled
from liverrisk.ultrasound.version import VIEWS_FILE, model_version
from liverrisk.workflows.scoring import score_waiting, stored_pane

_MOST_IMAGES = 4000
"""The latest that are labelled. More would add minutes, and nothing to a linear head."""


def train(
    registry: Registry, actor: Actor, task: Task, today: date, progress: Progress = silent
) -> tuple[int, HeadCard]:
    """Fit, validate and store a candidate. It is not used until someone activates it."""
    from liverrisk.ultrasound.head_training import train_head

    actor.require(Role.ADMINISTRATOR)
    score_waiting(registry, progress)
    analytes = (Analyte.STIFFNESS, Analyte.CAP)
    tables = reading.load(registry, model_version(), analytes=analytes, extras=[VECTORS[task]])
    images, labels = labelled(tables.until(pd.Timestamp(today)), task)
    head, card = train_head(
        task,
        images.tail(_MOST_IMAGES),
        labels.tail(_MOST_IMAGES),
        lambda used: _textures(registry, used, progress),
        HEAD_JSON.validate_json((shipped("models") / VIEWS_FILE).read_bytes()),
        simulated=registry.simulated,
        image_model_version=model_version(),
    )
    sha256 = registry.files.put_bytes(HEAD_JSON.dump_json(head))
    with registry.batch(actor, f"Head trained: {task}") as batch:
        return trained_models.add(
            batch, task, sha256, HEAD_CARD_JSON.dump_json(card).decode()
        ), card


def trained_heads(registry: Registry, task: Task) -> list[tuple[StoredModel, HeadCard]]:
    """Newest first."""
    return [
        (each, HEAD_CARD_JSON.validate_json(each.card_json))
        for each in trained_models.history(registry, task)
    ]


def objections_to(card: HeadCard) -> list[str]:
    outdated = card.image_model_version != model_version()
    return card.objections + ["The networks have changed since it was trained."] * outdated


def activate(registry: Registry, actor: Actor, task: Task, model_id: int | None) -> None:
    """`None` goes back to what is shipped."""
    for stored, card in trained_heads(registry, task):
        if stored.model_id == model_id and (objections := objections_to(card)):
            raise RefusedError(f"This head cannot be activated. {' '.join(objections)}")
    actor.require(Role.ADMINISTRATOR)
    with registry.batch(actor, f"Head in use changed: {task}") as batch:
        trained_models.activate(batch, task, model_id)


def _textures(registry: Registry, images: pd.DataFrame, progress: Progress) -> Floats:
    from liverrisk.ultrasound.texture import texture_features

    panes: list[tuple[str, int]] = list(zip(images["sha256"], images["pane"].tolist(), strict=True))
    features: dict[tuple[str, int], Any] = {}
    for sha256, number in tracked(
        list(dict.fromkeys(panes)), "Measuring classical texture", progress
    ):
        frame = stored_pane(registry, sha256, number).frames_rgb[0]
        outline = np.array(
            stored_images.outline(registry, sha256, number, model_version()), np.int32
        )
        liver = cv2.fillPoly(np.zeros(frame.shape[:2], np.uint8), [outline], 1) > 0
        features[sha256, number] = texture_features(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), liver)
    return np.array([features[pane] for pane in panes])
