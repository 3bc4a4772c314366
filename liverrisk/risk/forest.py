"""A cause-specific random survival forest, grown by scikit-survival and kept as plain arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from liverrisk.records.arrays import Floats, Integers
from liverrisk.risk.landmarks import GRID_YEARS, STEPS_PER_YEAR, Landmarks

_TREES = 100
_MIN_PATIENTS_PER_LEAF = 8
_MAX_LEAVES = 200
_ROWS_AT_ONCE = 2000


@dataclass(frozen=True)
class Forest:
    """All trees' nodes, end to end. A leaf's children are itself."""

    roots: Integers
    feature: Integers
    threshold: Floats
    children: Integers
    hazard: Floats
    """Each node's cumulative hazard at `GRID_YEARS`."""

    @classmethod
    def fit(cls, matrix: Floats, landmarks: Landmarks, cause: int) -> "Forest":
        if landmarks.patients_with(cause) == 0:
            leaf = np.zeros(1, int)
            return cls(
                leaf, leaf, np.zeros(1), np.zeros((1, 2), int), np.zeros((1, len(GRID_YEARS)))
            )
        return cls.from_fitted(grow(matrix, landmarks, cause))

    @classmethod
    def from_fitted(cls, fitted: Any) -> "Forest":
        trees = [estimator.tree_ for estimator in fitted.estimators_]
        roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
        children = []
        for root, tree in zip(roots, trees, strict=True):
            pairs = np.column_stack([tree.children_left, tree.children_right])
            children.append(root + np.where(pairs < 0, np.arange(len(pairs))[:, None], pairs))
        curves = np.pad(np.vstack([tree.value[:, :, 0] for tree in trees]), ((0, 0), (1, 0)))
        on_grid = np.searchsorted(fitted.unique_times_, GRID_YEARS * STEPS_PER_YEAR, side="right")
        return cls(
            roots,
            np.maximum(np.concatenate([tree.feature for tree in trees]), 0),
            np.concatenate([tree.threshold for tree in trees]),
            np.vstack(children),
            curves[:, on_grid].astype(np.float32),
        )

    def cumulative_hazard(self, matrix: Floats) -> Floats:
        blocks = np.array_split(matrix, len(matrix) // _ROWS_AT_ONCE + 1)
        return np.vstack([self.hazard[self._leaves(block)].mean(axis=1) for block in blocks])

    def _leaves(self, matrix: Floats) -> Integers:
        nodes = np.tile(self.roots, (len(matrix), 1))
        while True:
            values = np.take_along_axis(matrix, self.feature[nodes], axis=1)
            below = self.children[nodes, (values > self.threshold[nodes]).astype(int)]
            if np.array_equal(below, nodes):
                return nodes
            nodes = below


def grow(matrix: Floats, landmarks: Landmarks, cause: int) -> Any:
    from sksurv.ensemble import RandomSurvivalForest  # Slow to import, and needed only to fit.
    from sksurv.util import Surv

    steps, happened = landmarks.in_steps(cause, STEPS_PER_YEAR)
    at_risk = steps > 0
    # Leaves are sized in patients: one patient's visits are near copies, and would fill a leaf.
    leaf_rows = len(landmarks) * max(_MIN_PATIENTS_PER_LEAF / landmarks.patients, 1 / _MAX_LEAVES)
    sample_share = 0.5 if len(landmarks) > 2 * landmarks.patients else 1.0
    forest = RandomSurvivalForest(
        _TREES,
        min_samples_leaf=max(_MIN_PATIENTS_PER_LEAF, round(leaf_rows * sample_share)),
        max_samples=sample_share,
        n_jobs=-1,
        random_state=0,
    )
    return forest.fit(matrix[at_risk], Surv.from_arrays(happened[at_risk], steps[at_risk]))
