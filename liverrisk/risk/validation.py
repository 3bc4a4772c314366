"""Risks for patients whom the model never saw, with all fitting and choosing inside the folds."""

import numpy as np

from liverrisk.records.arrays import Floats
from liverrisk.records.progress import Progress, silent, tracked
from liverrisk.risk.fusion import Fusion
from liverrisk.risk.landmarks import GRID_YEARS, Landmarks
from liverrisk.stats.folds import FOLDS, folds_by_patient

Risks = dict[str, Floats]
"""By model, each row's incidence at `GRID_YEARS`."""
_CALENDAR_FOLDS = 3


def out_of_fold(
    landmarks: Landmarks,
    *,
    forests: bool = True,
    years_to_cut: Floats | None = None,
    stage: str = "Validating",
    progress: Progress = silent,
) -> Risks:
    """With `years_to_cut`, from each row's date to one day in the calendar, models learn only what
    was known by that day, and only the rows after it are predicted. The others are left as NaN."""
    folds = FOLDS if years_to_cut is None else _CALENDAR_FOLDS
    fold = folds_by_patient(landmarks.event, landmarks.patient, folds)
    known, learned, predicted = landmarks, fold >= 0, fold >= 0
    if years_to_cut is not None:
        known, learned = landmarks.censored_after(years_to_cut), years_to_cut > 0
        predicted = ~learned
    risks: Risks = {}
    for number in tracked(range(folds), stage, progress):
        rows = predicted & (fold == number)
        model = Fusion.fit(known[learned & (fold != number)], forests=forests, intervals=False)
        for name, curves in model.risk(landmarks.predictors[rows]).items():
            if name not in risks:
                risks[name] = np.full((len(landmarks), len(GRID_YEARS)), np.nan, np.float32)
            risks[name][rows] = curves
    return risks
