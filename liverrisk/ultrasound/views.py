"""Suggest an image's viewpoint from its pixels, and say nothing when unsure."""

import numpy as np

from liverrisk.records.arrays import Floats, Mask
from liverrisk.records.views import ViewGroup, Viewpoint
from liverrisk.ultrasound.beam import Beam, resized
from liverrisk.ultrasound.heads import LinearHead

SURE_FROM = 0.85
_GRID = (8, 8)
LAYOUT = slice(0, 2 * _GRID[0] * _GRID[1])
"""The part of the features that says where things are in the picture."""


def view_features(beam: Beam, liver: Mask, anatomy: Floats) -> Floats:
    """Where liver and bright parts lie, the same either way round; then the CNN's features."""
    parts = []
    for plane in (liver.astype(np.float32), beam.levelled):
        left, right = np.hsplit(resized(plane, _GRID), 2)
        parts += [(left + right[:, ::-1]).ravel() / 2, np.abs(left - right[:, ::-1]).ravel()]
    return np.concatenate([*parts, anatomy]).astype(np.float32)


def suggest(head: LinearHead, features: Floats) -> list[Viewpoint | None]:
    """Each row's likeliest viewpoint, if the head is sure of every group that it counts in."""
    viewpoints = list(map(Viewpoint, head.outputs))
    counts_in = np.array([[group in each.groups for group in ViewGroup] for each in viewpoints])
    confidences = head.confidences(features)
    by_group, best = confidences @ counts_in, confidences.argmax(axis=1)
    sure = np.where(counts_in[best], by_group, 1).min(axis=1) >= SURE_FROM
    return [
        viewpoints[index] if is_sure else None for index, is_sure in zip(best, sure, strict=True)
    ]
