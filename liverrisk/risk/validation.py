"""Cross-validation by patient, with all fitting inside the folds."""

from dataclasses import dataclass

import numpy as np

from liverrisk.records.arrays import Floats
from liverrisk.records.progress import Progress, silent, tracked
from liverrisk.risk.fusion import MODEL_NAMES, Fusion
from liverrisk.risk.landmarks import GRID_YEARS, STEPS_PER_YEAR, Landmarks
from liverrisk.stats.bootstrap import Estimate
from liverrisk.stats.folds import FOLDS, folds_by_patient
from liverrisk.stats.survival import concordance, cumulative_incidence


@dataclass(frozen=True)
class Performance:
    c_index: Estimate
    observed_over_expected: float | None = None
    """At the horizon. `None` for a score that is not a probability."""


def out_of_fold(
    landmarks: Landmarks, stage: str = "Validating", progress: Progress = silent
) -> dict[str, Floats]:
    """Each row's risk curves, from models that never saw that patient."""
    fold = folds_by_patient(landmarks.event, landmarks.patient)
    risks = {name: np.zeros((len(landmarks), len(GRID_YEARS))) for name in MODEL_NAMES}
    for number in tracked(range(FOLDS), stage, progress):
        held_out = fold == number
        model = Fusion.fit(landmarks[~held_out])
        for name, curves in model.risk(landmarks.predictors[held_out]).items():
            risks[name][held_out] = curves
    return risks


def of_curves(curves: Floats, landmarks: Landmarks, horizon_years: int) -> Performance:
    risk = curves[:, horizon_years * STEPS_PER_YEAR - 1]
    observed = cumulative_incidence(landmarks.years, landmarks.event, horizon_years)
    return Performance(of_score(risk, landmarks).c_index, float(observed / risk.mean()))


def of_score(score: Floats, landmarks: Landmarks) -> Performance:
    return Performance(
        concordance(score, landmarks.years, landmarks.event, landmarks.patient, GRID_YEARS[-1])
    )
