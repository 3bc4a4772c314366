"""What a model must show before it may be activated."""

from collections.abc import Iterator

import numpy as np

from liverrisk.records.arrays import Floats, Mask
from liverrisk.risk.analyses import Analysis
from liverrisk.risk.landmarks import Landmarks
from liverrisk.risk.performance import Evaluation
from liverrisk.risk.steps import Step
from liverrisk.stats.bootstrap import Estimate
from liverrisk.stats.prediction import Outcomes, estimate

OBSERVED_OVER_EXPECTED = (0.8, 1.25)
CALIBRATION_SLOPE = (0.67, 1.5)
C_MARGIN = 0.05
"""The most by which its interval may allow a model to be worse than the one it replaces."""
_WIDEST_OBSERVED_OVER_EXPECTED = (0.5, 2.0)
_SELECTION_LIMIT = 1.15
_UNSURE = "Not enough evidence:"


def objections(step: Step, everyone: Analysis, events_needed: int, *, selective: bool) -> list[str]:
    """`selective` is from `kept_selectively`."""
    evaluation = everyone.imaged if step is Step.IMAGES else everyone.clinical
    whom = "patients with HCC" + " after a scored scan" * (step is Step.IMAGES)
    if evaluation is None:
        return [f"{_UNSURE} it needs {events_needed} {whom}, and a year's follow-up."]
    if "amap" not in evaluation.models:
        return [
            "aMAP could not be worked out for these visits, so there is nothing to compare with."
        ]
    found = [*_discrimination(step, evaluation), *_calibration(step, evaluation)]
    if evaluation.events < events_needed:
        found.insert(0, f"{_UNSURE} it has {evaluation.events} {whom}, and needs {events_needed}.")
    if step is Step.IMAGES and selective:
        found.append(
            "Visits with images end in HCC more or less often than their clinical data explain. "
            "Images may have been kept for some outcomes and not for others."
        )
    return found


def _discrimination(step: Step, evaluation: Evaluation) -> Iterator[str]:
    own = evaluation.models[step.model]
    if own.c_index is None or own.c_index.low <= 0.5:
        yield f"{_UNSURE} it cannot be told from chance, since its C-index could be 0.5."
    rivals = {
        Step.RECALIBRATED: {},
        Step.CLINICAL: {"amap": "aMAP"},
        Step.IMAGES: {"amap": "aMAP", "fused": "the fusion without images"},
    }
    for rival, label in rivals[step].items():
        gain = own.gain_over[rival]
        if gain and gain.value < 0:
            yield f"It ranks patients worse than {label}."
        elif gain is None or gain.low < -C_MARGIN:
            yield f"{_UNSURE} its C-index could be over {C_MARGIN} below that of {label}."


def _calibration(step: Step, evaluation: Evaluation) -> Iterator[str]:
    horizons = evaluation.models[step.model].horizons
    own = horizons[evaluation.years]
    ratio, slope = own.observed_over_expected, own.calibration_slope
    if ratio is None or slope is None:
        yield f"{_UNSURE} its calibration cannot be measured."
        return
    for name, measured, (low, high) in (
        ("Observed over predicted cases", ratio, OBSERVED_OVER_EXPECTED),
        ("The calibration slope", slope, CALIBRATION_SLOPE),
    ):
        if not low <= measured.value <= high:
            yield f"{name} is {measured.value:.2f}, outside {low} to {high}."
    low, high = _WIDEST_OBSERVED_OVER_EXPECTED
    if ratio.low < low or ratio.high > high:
        yield f"{_UNSURE} its risks could be half or twice what they should be."
    for years, other in horizons.items():
        if years != evaluation.years and clearly_off(other.observed_over_expected):
            yield f"Its {years}-year risks are clearly too high or too low."


def kept_selectively(has_images: Mask, risk: Floats, outcomes: Landmarks, years: int) -> bool:
    """Do visits with images end in HCC more, or less, often than `risk` without images expects?

    A model of those visits alone would then learn whose images were archived, not who gets HCC.
    """
    judged = Outcomes(outcomes.years, outcomes.event, outcomes.patient)
    ratio = estimate(
        judged.observed_over_expected(risk, years, has_images)
        / np.maximum(judged.observed_over_expected(risk, years), 1e-9)
    )
    if ratio is None:
        return False
    beyond_chance = not ratio.low <= 1 <= ratio.high
    return beyond_chance and abs(np.log(max(ratio.value, 1e-9))) > np.log(_SELECTION_LIMIT)


def clearly_off(ratio: Estimate | None) -> bool:
    """With no case at all there is no interval, and so nothing is clear."""
    low, high = OBSERVED_OVER_EXPECTED
    return ratio is not None and (0 < ratio.high < low or ratio.low > high)
