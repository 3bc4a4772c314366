"""Train a head on this registry's labels.

A head is a small linear model on the features that the shipped ultrasound networks give.
"""

from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from liverrisk.records.access import Actor, Role
from liverrisk.records.facts.labs import Analyte
from liverrisk.records.progress import Progress, ignore_progress, with_progress
from liverrisk.records.scans.arrays import Floats
from liverrisk.records.scans.ultrasound import ImageId
from liverrisk.records.tables import joined
from liverrisk.registry.database import Registry
from liverrisk.registry.facts import images, loading
from liverrisk.settings import shipped
from liverrisk.ultrasound.heads.card import HeadCard
from liverrisk.ultrasound.heads.labels import labelled_images
from liverrisk.ultrasound.heads.linear_model import HEAD_JSON, VECTORS, HeadTarget
from liverrisk.ultrasound.version import VIEWS_FILE, model_version
from liverrisk.workers.pool import in_worker
from liverrisk.workers.worker import TRAINING, ParentCall
from liverrisk.workflows.loading_in_parts import keys_in_parts
from liverrisk.workflows.models import catalogue
from liverrisk.workflows.models.catalogue import ULTRASOUND_HEADS
from liverrisk.workflows.ultrasound.scoring import score_waiting, stored_pane

_MOST_IMAGES = 4000
"""Only the latest labelled images are used. More would add minutes, and nothing to a linear
head."""


def train(
    registry: Registry,
    actor: Actor,
    task: HeadTarget,
    today: date,
    progress: Progress = ignore_progress,
) -> tuple[int, HeadCard]:
    """Fit, validate and store a head for this task, and return its id and validation card.

    It is not used until someone activates it.
    """
    from liverrisk.ultrasound.heads.training import train_head

    actor.require(Role.ADMINISTRATOR)
    score_waiting(registry, progress)
    examples, labels = _latest_examples(registry, task, today, progress)
    head, card = in_worker(
        TRAINING,
        train_head,
        task,
        examples,
        labels,
        ParentCall[[pd.DataFrame], Floats](
            lambda used: _measure_textures(registry, used, progress)
        ),
        HEAD_JSON.validate_json((shipped("models") / VIEWS_FILE).read_bytes()),
        simulated=registry.simulated,
        image_model_version=model_version(),
    )
    return catalogue.store(registry, actor, ULTRASOUND_HEADS[task], head, card), card


def _latest_examples(
    registry: Registry, task: HeadTarget, today: date, progress: Progress
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The latest labelled images with their shipped scores, and their labels row for row."""
    examples = labels = pd.DataFrame()
    analytes, extras = (Analyte.STIFFNESS, Analyte.CAP), VECTORS[task]
    for keys in with_progress(keys_in_parts(registry, None, extras), "Finding labels", progress):
        part = loading.load(registry, model_version(), keys, analytes=analytes, extras=extras)
        found, answers = labelled_images(part.until(pd.Timestamp(today)), task)
        examples, labels = joined([found, examples]), joined([answers, labels])
        # Recorded cirrhosis answers one question, and must not crowd out biopsies and stiffness.
        ranked = examples.assign(answers_several=labels.notna().sum(axis=1) > 1)
        latest = ranked.sort_values(["answers_several", "date", "fact_id"]).index[-_MOST_IMAGES:]
        examples, labels = examples.loc[latest], labels.loc[latest]
    return examples, labels


def _measure_textures(registry: Registry, examples: pd.DataFrame, progress: Progress) -> Floats:
    from liverrisk.ultrasound.texture import pane_texture

    panes: list[tuple[str, int]] = list(
        zip(examples["sha256"], examples["pane"].tolist(), strict=True)
    )
    features: dict[tuple[str, int], Any] = {}
    for sha256, number in with_progress(
        list(dict.fromkeys(panes)), "Measuring classical texture", progress
    ):
        features[sha256, number] = images.texture(
            registry, ImageId(sha256, number), model_version()
        ) or pane_texture(
            stored_pane(registry, sha256, number),
            images.outline(registry, sha256, number, model_version()),
        )
    return np.array([features[pane] for pane in panes])
