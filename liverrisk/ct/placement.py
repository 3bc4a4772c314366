"""Say where each lesion lies, by segment and beside which vessels, and measure the segments."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from liverrisk.ct.grid import array_spacing_mm, voxel_ml
from liverrisk.records.scans.arrays import Mask, Pixels
from liverrisk.records.scans.ct import (
    LARGE_VESSEL_MM,
    SEGMENTS,
    Grid,
    Label,
    Outline,
    SegmentVolume,
)

_LEAST_SHARE, _LEAST_ML = 0.1, 5
"""A segment is a lesion's if it holds this share of it, or this volume."""
_SHORTEST_VESSEL_MM = 15


def segment_volumes(labels: Pixels, territories: Pixels, grid: Grid) -> dict[int, SegmentVolume]:
    """The volume of each of the eight segments. Together they are the whole outlined liver."""
    whole_ml, tumour_ml = (
        np.bincount(territories[mask], minlength=len(SEGMENTS) + 1) * voxel_ml(grid)
        for mask in (labels > 0, labels == Label.TUMOUR)
    )
    return {each: SegmentVolume(float(whole_ml[each]), float(tumour_ml[each])) for each in SEGMENTS}


def with_segments(
    outlines: Sequence[Outline], numbered: Pixels, territories: Pixels, grid: Grid
) -> list[Outline]:
    """The outlines, each with its segments. `numbered` holds each voxel's outline number."""
    # Segment 4 is divided at the left portal vein, where segment 3 gives way to segment 2.
    is_above = (territories == 2).any(axis=(1, 2))
    placed = []
    for outline, box in zip(outlines, ndimage.find_objects(numbered), strict=True):
        mask = numbered[box] == outline.number
        own = territories[box] * mask
        counts = np.bincount(own[mask])
        enough = min(_LEAST_SHARE * counts.sum(), _LEAST_ML / voxel_ml(grid))
        segments = [int(each) for each in np.argsort(-counts) if counts[each] >= enough]
        main = str(segments[0])
        if main == "4":
            main += "a" if 2 * (own[is_above[box[0]]] == 4).sum() >= counts[4] else "b"
        placed.append(replace(outline, segments=segments, main_segment=main))
    return placed


def with_vessel_distances(
    outlines: Sequence[Outline], numbered: Pixels, vessels: Mask, grid: Grid
) -> list[Outline]:
    """The outlines, each with the gap to the nearest of these vessels that is large, if one is."""
    spacing, vessels = array_spacing_mm(grid), _large_vessels(vessels, grid)
    if not vessels.any():
        return list(outlines)
    tree, measured = KDTree(np.argwhere(vessels) * spacing), []
    for outline, box in zip(outlines, ndimage.find_objects(numbered), strict=True):
        mask = numbered[box] == outline.number
        edge = np.argwhere(mask & ~ndimage.binary_erosion(mask)) + [axis.start for axis in box]
        apart_mm, nearest = tree.query(edge * spacing)
        at = apart_mm.argmin()
        # From face to face rather than centre to centre, so that voxels which touch are 0 apart.
        gap = np.maximum(np.abs(edge[at] * spacing - tree.data[nearest[at]]) - spacing, 0)
        gap_mm = 0.0 if vessels[box][mask].any() else round(float(np.linalg.norm(gap)), 1)
        measured.append(replace(outline, vessel_distance_mm=gap_mm))
    return measured


def _large_vessels(vessels: Mask, grid: Grid) -> Mask:
    """The parts of the vessels that are at least `LARGE_VESSEL_MM` wide, without mere specks."""
    side_px = max(round(LARGE_VESSEL_MM / grid.spacing_mm[0]), 1)
    offsets = np.indices((side_px, side_px)) - (side_px - 1) / 2
    wide = ndimage.binary_opening(vessels, (np.hypot(*offsets) <= side_px / 2)[None])
    pieces, _ = ndimage.label(wide, np.ones((3, 3, 3)))
    least_ml = np.pi / 4 * LARGE_VESSEL_MM**2 * _SHORTEST_VESSEL_MM / 1000
    return np.asarray((np.bincount(pieces.ravel()) * voxel_ml(grid) >= least_ml)[pieces] & wide)
