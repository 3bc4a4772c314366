"""Cox models and forests for the event and for what competes with it, fused into one risk."""

import json
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import safetensors.numpy

from liverrisk.records.arrays import Floats
from liverrisk.risk.cox import Cox
from liverrisk.risk.encoding import Encoding
from liverrisk.risk.forest import Forest
from liverrisk.risk.landmarks import Landmarks, Predictors
from liverrisk.stats.survival import CAUSE, COMPETING

MODEL_NAMES = ("cox", "forest", "fused")


@dataclass(frozen=True)
class Fusion:
    encoding: Encoding
    cox: Cox
    cox_competing: Cox
    forest: Forest
    forest_competing: Forest

    @classmethod
    def fit(cls, landmarks: Landmarks) -> "Fusion":
        encoding = Encoding.fit(landmarks)
        matrix = encoding.matrix(landmarks.predictors)
        return cls(
            encoding,
            Cox.fit(matrix, landmarks, CAUSE),
            Cox.fit(matrix, landmarks, COMPETING),
            Forest.fit(matrix, landmarks, CAUSE),
            Forest.fit(matrix, landmarks, COMPETING),
        )

    def risk(self, predictors: Predictors) -> dict[str, Floats]:
        """For each of `MODEL_NAMES`, each row's cumulative incidence at `GRID_YEARS`.

        The fusion is the plain mean, which leaves no weight to overfit.
        """
        matrix = self.encoding.matrix(predictors)
        cox, forest = (
            incidence(cause.cumulative_hazard(matrix), competing.cumulative_hazard(matrix))
            for cause, competing in (
                (self.cox, self.cox_competing),
                (self.forest, self.forest_competing),
            )
        )
        return {"cox": cox, "forest": forest, "fused": (cox + forest) / 2}


def incidence(cause: Floats, competing: Floats) -> Floats:
    """From two cumulative hazards, each taken as constant between grid times."""
    own, total = (np.diff(hazard, prepend=0) for hazard in (cause, cause + competing))
    event_in_step = -np.diff(np.exp(-(cause + competing)), prepend=1)
    share = np.divide(own, total, out=np.zeros_like(own), where=total > 0)
    return np.cumsum(event_in_step * share, axis=1)


def to_bytes(models: dict[str, Fusion]) -> bytes:
    """Safetensors, so that a stored model outlives the libraries that fitted it."""
    arrays = {}
    for label, model in models.items():
        for part in fields(model):
            for name, value in vars(getattr(model, part.name)).items():
                text = isinstance(value, list)
                array = np.frombuffer(json.dumps(value).encode(), np.uint8) if text else value
                arrays[f"{label}/{part.name}/{name}"] = np.ascontiguousarray(array)
    return safetensors.numpy.save(arrays)


def from_bytes(data: bytes) -> dict[str, Fusion]:
    nested: dict[str, dict[str, dict[str, Any]]] = {}
    for path, array in safetensors.numpy.load(data).items():
        label, part, name = path.split("/")
        value = json.loads(array.tobytes()) if name == "names" else array
        nested.setdefault(label, {}).setdefault(part, {})[name] = value
    kinds: dict[str, Any] = {part.name: part.type for part in fields(Fusion)}
    return {
        label: Fusion(**{part: kinds[part](**values) for part, values in parts.items()})
        for label, parts in nested.items()
    }
