"""Measure the liver and its lesions."""

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial.distance import pdist

from liverrisk.ct.grid import voxel_ml
from liverrisk.records.scans.arrays import Mask, Pixels
from liverrisk.records.scans.ct import Grid, Label, Outline

MOST_OUTLINES = 250
_CUT_OFF_CM2 = 8


def liver_ml(labels: Pixels, grid: Grid) -> float | None:
    """The liver's volume, with its tumours and vessels.

    `None` if the first or last slice cuts through the liver, since the figure would be too small.
    """
    ends_cm2 = (
        (labels[[0, -1]] > 0).sum(axis=(1, 2)) * grid.spacing_mm[0] * grid.spacing_mm[1] / 100
    )
    return None if ends_cm2.max() > _CUT_OFF_CM2 else int(np.count_nonzero(labels)) * voxel_ml(grid)


def outlines_of(labels: Pixels, grid: Grid) -> tuple[list[Outline], Pixels]:
    """Measure each separate tumour in a label volume, largest first, up to `MOST_OUTLINES`.

    Also returns a volume that holds each voxel's outline number, or 0.
    """
    pieces, _ = ndimage.label(labels == Label.TUMOUR, np.ones((3, 3, 3)))
    boxes, sizes = ndimage.find_objects(pieces), np.bincount(pieces[pieces > 0])[1:]
    numbered, outlines = np.zeros(labels.shape, np.uint8), []
    for number, piece in enumerate(np.argsort(-sizes, kind="stable")[:MOST_OUTLINES], start=1):
        box = boxes[piece]
        mask = pieces[box] == piece + 1
        numbered[box][mask] = number
        widths_mm = [_longest_mm(each, grid) for each in mask]
        centre = np.add(ndimage.center_of_mass(mask), [axis.start for axis in box])
        x, y, z = (grid.origin_mm + centre[::-1] * grid.spacing_mm).tolist()
        widest = int(np.argmax(widths_mm))
        volume_ml = float(sizes[piece] * voxel_ml(grid))
        outlines.append(
            Outline(
                number=number,
                diameter_mm=widths_mm[widest],
                volume_ml=volume_ml,
                centre_mm=(x, y, z),
                widest_slice=box[0].start + widest,
            )
        )
    return outlines, numbered


def _longest_mm(plane: Mask, grid: Grid) -> float:
    """The longest diameter of a mask on one slice. It does not span parts that lie apart there."""
    edges, _ = cv2.findContours(plane.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not edges:
        return 0
    longest_mm = max(
        pdist(cv2.convexHull(each)[:, 0] * grid.spacing_mm[:2]).max(initial=0) for each in edges
    )
    # Between the centres of pixels, and so on average half a pixel short.
    return round(float(longest_mm + grid.spacing_mm[0] / 2), 1)
