"""What a model must show before it may be activated."""

from collections.abc import Iterator, Mapping

import numpy as np

from liverrisk.records.arrays import Floats, Integers, Mask
from liverrisk.risk.analyses import EVERYONE, RECENT, Analysis
from liverrisk.risk.landmarks import Landmarks
from liverrisk.risk.performance import Evaluation
from liverrisk.risk.steps import Step
from liverrisk.stats.bootstrap import Estimate
from liverrisk.stats.prediction import Outcomes, estimate
from liverrisk.stats.survival import CAUSE

OBSERVED_OVER_EXPECTED = (0.8, 1.25)
CALIBRATION_SLOPE = (0.67, 1.5)
C_MARGIN = 0.05
"""The most by which its interval may allow a model to be worse than the one it replaces."""
_WIDEST_OBSERVED_OVER_EXPECTED = (0.5, 2.0)
_SELECTION_LIMIT = 1.15
_UNSURE = "Not enough evidence:"


def objections(
    step: Step, analyses: Mapping[str, Analysis], events_needed: int, *, selective: bool
) -> list[str]:
    """`selective` is from `kept_selectively`."""
    everyone = analyses[EVERYONE]
    evaluation = everyone.imaged if step is Step.IMAGES else everyone.clinical
    whom = "patients with HCC" + " after a scored scan" * (step is Step.IMAGES)
    if evaluation and "amap" not in evaluation.models:
        return [
            "Most patients lack an input of aMAP, so there is nothing to compare with. Import "
            "dates of birth, sex, bilirubin, albumin and platelets."
        ]
    if evaluation is None or step.model not in evaluation.models:
        return [
            f"{_UNSURE} it needs {events_needed} {whom} and all its inputs, and a year's follow-up."
        ]
    found = [*_discrimination(step, evaluation), *_calibration(step, evaluation)]
    if evaluation.events < events_needed:
        found.insert(0, f"{_UNSURE} it has {evaluation.events} {whom}, and needs {events_needed}.")
    if everyone.clinical and evaluation.years < everyone.clinical.years:
        found.append(
            f"{_UNSURE} too few visits with images have {everyone.clinical.years} years' follow-up."
        )
    if miscalibrated(step, analyses[RECENT]):
        found.append("Its risks are clearly too high or too low for recent visits.")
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
        gain = own.gain_over.get(rival)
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
    if slope.low <= 0:
        yield f"{_UNSURE} its calibration slope could be 0."
    for years, other in horizons.items():
        if years != evaluation.years and clearly_off(other.observed_over_expected):
            yield f"Its {years}-year risks are clearly too high or too low."


def kept_selectively(has_images: Mask, curves: Floats, outcomes: Landmarks, year: Integers) -> bool:
    """Do visits with images end in HCC more, or less, often than others of their calendar year?

    A model of those visits alone would then learn whose images were archived, not who gets HCC.
    `curves` are risks without images. A visit is expected to have the hazard that it lived through.
    """
    steps, happened = outcomes.in_steps(CAUSE)
    expected = -np.log1p(-np.minimum(curves[np.arange(len(steps)), steps - 1], 0.99)) * (steps > 0)
    period = np.unique(year, return_inverse=True)[1]
    expected = (
        expected
        * (np.bincount(period, happened) / np.maximum(np.bincount(period, expected), 1e-9))[period]
    )
    judged = Outcomes(outcomes.years, outcomes.event, outcomes.patient)
    ratio = estimate(judged.ratio(happened * has_images * 1.0, expected * has_images))
    if ratio is None or ratio.low <= 1 <= ratio.high:
        return False
    return not 1 / _SELECTION_LIMIT < ratio.value < _SELECTION_LIMIT


def miscalibrated(step: Step, analysis: Analysis) -> bool:
    evaluation = analysis.imaged if step is Step.IMAGES else analysis.clinical
    own = evaluation.models.get(step.model) if evaluation else None
    return bool(
        own and any(clearly_off(each.observed_over_expected) for each in own.horizons.values())
    )


def clearly_off(ratio: Estimate | None) -> bool:
    low, high = OBSERVED_OVER_EXPECTED
    return ratio is not None and (ratio.high < low or ratio.low > high)
