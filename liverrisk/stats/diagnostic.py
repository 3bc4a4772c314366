"""How well a score tells two groups apart, and whether it rises across ordered groups."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.stats import kendalltau

from liverrisk.records.arrays import Floats, Integers, Mask
from liverrisk.stats.bootstrap import Estimate, bootstrap


@dataclass(frozen=True)
class Accuracy:
    patients: int
    auc: Estimate
    sensitivity: float
    specificity: float


def auc(score: Floats, positive: Mask, patient: Integers | None = None) -> Estimate:
    """With no `patient`, each row is one."""
    people, person = np.unique(
        np.arange(len(score)) if patient is None else patient, return_inverse=True
    )
    levels, rank = np.unique(score, return_inverse=True)

    def statistic(drawn: Floats) -> float:
        cases, others = (
            np.bincount(rank, drawn[person] * side, len(levels)) for side in (positive, ~positive)
        )
        pairs = cases.sum() * others.sum()
        return float(cases @ (others.cumsum() - others / 2) / pairs) if pairs else math.nan

    return bootstrap(statistic, len(people))


def accuracy(confidence: Floats, positive: Mask, patient: Integers) -> Accuracy:
    """Sensitivity and specificity are at a confidence of one half, which is never tuned."""
    called = confidence >= 0.5
    return Accuracy(
        len(np.unique(patient)),
        auc(confidence, positive, patient),
        float(called[positive].mean()),
        float(1 - called[~positive].mean()),
    )


def roc_points(score: Floats, positive: Mask) -> tuple[Floats, Floats]:
    """The shares of the negatives and of the positives at or above each threshold."""
    levels, rank = np.unique(-score, return_inverse=True)
    others, cases = (
        np.append(0, np.bincount(rank, side, len(levels)).cumsum() / side.sum())
        for side in (~positive, positive)
    )
    return others, cases


def jonckheere_terpstra(score: Floats, group: Integers) -> float:
    """The one-sided p-value for a rise across the groups, by the normal approximation with ties.

    The statistic is a linear function of Kendall's S, so the two tests are the same test.
    """
    return float(kendalltau(group, score, alternative="greater", method="asymptotic").pvalue)
