"""Image scores as this registry reads them: with its own activated heads, where it has any.

Heads work on stored features, so activating one re-scores every past visit at once, and a trend
is never a mixture of two.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import pandas as pd

from liverrisk.records.imaging import Measurement
from liverrisk.records.labs import Analyte
from liverrisk.records.tables import Tables
from liverrisk.records.views import Viewpoint
from liverrisk.registry import reading, trained_models
from liverrisk.registry.database import Registry
from liverrisk.registry.trained_models import StoredModel
from liverrisk.ultrasound.head_card import HEAD_CARD_JSON
from liverrisk.ultrasound.heads import HEAD_JSON, VECTORS, LinearHead, Task
from liverrisk.ultrasound.studies import read_with
from liverrisk.ultrasound.version import model_version


def active_heads(registry: Registry) -> dict[Task, LinearHead]:
    """One that was trained on the features of other networks is set aside."""
    return {Task(stored.task): _load(registry, stored) for stored in _in_use(registry)}


def score_version(registry: Registry) -> str:
    """It changes whenever the image scores that a risk model learned from would."""
    changing = (each for each in _in_use(registry) if each.task in (Task.STEATOSIS, Task.VIEWS))
    return "+".join([model_version(), *(str(each.model_id) for each in changing)])


def load_scored(
    registry: Registry,
    patient_keys: Sequence[int] | None = None,
    *,
    analytes: Sequence[Analyte] = tuple(Analyte),
    extras: Sequence[str] = (),
) -> Tables:
    """`extras` names further columns of the measurements, such as `embedding`."""
    heads = active_heads(registry)
    needed = {VECTORS[task] for task in heads} - set(extras)
    tables = reading.load(
        registry, model_version(), patient_keys, analytes=analytes, extras=[*extras, *needed]
    )
    return replace(tables, images=read_with(heads, tables.images).drop(columns=list(needed)))


def as_read_here(heads: Mapping[Task, LinearHead], measured: Measurement) -> Measurement:
    """What a preview shows, so that it agrees with the patient's page once it is saved."""
    if not heads or measured.steatosis is None:
        return measured
    row = read_with(
        heads, pd.DataFrame([vars(measured)]).assign(viewpoint=None, view_source=None)
    ).iloc[0]
    return replace(
        measured,
        steatosis=row["steatosis"],
        suggested_viewpoint=row["viewpoint"] and Viewpoint(row["viewpoint"]),
    )


def _in_use(registry: Registry) -> list[StoredModel]:
    return [
        stored
        for stored in trained_models.active(registry, *Task)
        if HEAD_CARD_JSON.validate_json(stored.card_json).image_model_version == model_version()
    ]


@lru_cache(maxsize=len(Task))
def _load(registry: Registry, stored: StoredModel) -> LinearHead:
    return HEAD_JSON.validate_json(registry.files.get(stored.sha256))
