"""A small linear model on features that are already measured, kept as JSON."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd
from pydantic import TypeAdapter
from scipy.special import expit, softmax

from liverrisk.records.arrays import Floats

STAGES = ["≥F1", "≥F2", "≥F3", "F4"]
GRADES = ["≥S1", "≥S2", "S3"]


class Task(StrEnum):
    STEATOSIS = "steatosis"
    FIBROSIS = "fibrosis"
    CONTOUR = "contour"
    VIEWS = "views"


@dataclass(frozen=True)
class LinearHead:
    outputs: list[str]
    weights: list[list[float]]
    biases: list[float]
    exclusive: bool = False
    """The outputs are alternatives, rather than each a yes or no."""

    def confidences(self, features: Floats) -> Floats:
        logits = features @ np.array(self.weights).T + self.biases
        return np.asarray(softmax(logits, axis=-1) if self.exclusive else expit(logits))


HEAD_JSON = TypeAdapter(LinearHead)
VECTORS = {
    Task.STEATOSIS: "embedding",
    Task.FIBROSIS: "embedding",
    Task.CONTOUR: "surface_profile",
    Task.VIEWS: "view_features",
}
_SCORES = {Task.STEATOSIS: ["steatosis"], Task.FIBROSIS: ["fibrosis"]}


def usable_for(task: Task, images: pd.DataFrame) -> pd.Series:
    return images[[VECTORS[task], *_SCORES.get(task, [])]].notna().all(axis=1)


def features_for(task: Task, images: pd.DataFrame) -> Floats:
    """A stored vector and then, for the two graded tasks, the shipped score."""
    return np.hstack(
        [np.stack(images[VECTORS[task]].tolist()), images[_SCORES.get(task, [])]]
    ).astype(float)
