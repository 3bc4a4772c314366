"""Covariates and embeddings as the numbers a model sees. Fitted on training rows alone."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from liverrisk.records.arrays import Floats, Mask
from liverrisk.risk.landmarks import Landmarks, Predictors

EMBEDDING_COMPONENTS = 6
_MIN_SHARE_KNOWN = 0.5
_MIN_PATIENTS_UNKNOWN = 20
_RANGE_MARGIN_SD = 0.5


@dataclass(frozen=True)
class Encoding:
    names: list[str]
    mean: Floats
    spread: Floats
    low: Floats
    high: Floats
    may_be_unknown: Mask
    """Unknown in enough patients for the model to have learned what that means."""
    embedding_mean: Floats
    embedding_axes: Floats
    """Principal axes, scaled to unit variance. Empty for a model without images."""

    @classmethod
    def fit(cls, landmarks: Landmarks) -> "Encoding":
        given = landmarks.predictors.covariates
        # A column that never varies is kept: a patient who differs in it is one never seen.
        table = given.loc[:, given.notna().mean() >= _MIN_SHARE_KNOWN]
        patients_unknown = table.isna().groupby(landmarks.patient).any().sum()
        centre, axes = np.zeros(0), np.zeros((0, 0))
        if (embeddings := landmarks.predictors.embeddings) is not None:
            centre = embeddings.mean(axis=0)
            variances, vectors = np.linalg.eigh(np.cov(embeddings, rowvar=False))
            leading = np.flatnonzero(variances > 1e-9)[::-1][:EMBEDDING_COMPONENTS]
            axes = vectors[:, leading] / np.sqrt(variances[leading])
        return cls(
            names=table.columns.tolist(),
            mean=table.mean().to_numpy(float),
            spread=table.std().to_numpy(float),
            low=table.min().to_numpy(float),
            high=table.max().to_numpy(float),
            may_be_unknown=(patients_unknown >= _MIN_PATIENTS_UNKNOWN).to_numpy(bool),
            embedding_mean=centre,
            embedding_axes=axes,
        )

    def matrix(self, predictors: Predictors) -> Floats:
        values = self._values(predictors)
        scaled = (np.clip(values, self.low, self.high) - self.mean) / np.maximum(self.spread, 1e-6)
        parts = [np.nan_to_num(scaled), np.isnan(values)[:, self.may_be_unknown]]
        if self.embedding_axes.size:
            assert predictors.embeddings is not None
            parts.append((predictors.embeddings - self.embedding_mean) @ self.embedding_axes)
        return np.hstack(parts).astype(np.float32)

    def unfamiliar(self, predictors: Predictors) -> tuple[pd.DataFrame, pd.DataFrame]:
        """By row and covariate: unknown where training had it known; and outside its range."""
        values, margin = self._values(predictors), _RANGE_MARGIN_SD * self.spread + 1e-6
        unknown = np.isnan(values) & ~self.may_be_unknown
        outside = (values < self.low - margin) | (values > self.high + margin)
        return pd.DataFrame(unknown, columns=self.names), pd.DataFrame(outside, columns=self.names)

    def _values(self, predictors: Predictors) -> Floats:
        return predictors.covariates[self.names].to_numpy(float)
