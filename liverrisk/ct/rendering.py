"""Slices as pictures, and labels as surfaces."""

from collections.abc import Mapping

import cv2
import numpy as np
from skimage.measure import marching_cubes

from liverrisk.ct.grid import array_spacing_mm
from liverrisk.records.scans.arrays import Floats, Integers, Mask, Pixels
from liverrisk.records.scans.ct import Grid

WINDOWS_HU = {
    "Liver": (-20, 180),
    "Abdomen": (-160, 240),
    "Lung": (-1350, 150),
    "Bone": (-500, 1300),
}
Colour = tuple[int, int, int]
_SIDE_PX, _MESH_MM = 512, 4
_YELLOW = (240, 228, 66)


def slice_jpeg(hu: Floats, window: str, lines: Mapping[Colour, Mask] | None = None) -> bytes:
    """Draw an axial slice as a JPEG, seen from the feet, in one of `WINDOWS_HU`.

    Each mask in `lines` is outlined in its colour.
    """
    scale = _SIDE_PX / max(hu.shape)

    def enlarged(plane: Floats) -> Floats:
        return cv2.resize(plane.astype(np.float32), None, fx=scale, fy=scale)

    picture = _grey_picture(enlarged(hu), WINDOWS_HU[window])
    for colour, mask in (lines or {}).items():
        edges, _ = cv2.findContours(
            (enlarged(mask) > 0.5).astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
        )
        cv2.drawContours(picture, edges, -1, colour, 1, cv2.LINE_AA)
    _write(picture, "R", (6, len(picture) // 2))
    return _jpeg(picture)


def _grey_picture(values: Floats, window: tuple[float, float]) -> Pixels:
    return np.interp(values, window, (0, 255)).astype(np.uint8)[..., None].repeat(3, axis=2)


def _write(picture: Pixels, text: str, place: tuple[int, int]) -> None:
    cv2.putText(picture, text, place, cv2.FONT_HERSHEY_SIMPLEX, 0.6, _YELLOW, 1, cv2.LINE_AA)


def _jpeg(picture: Pixels) -> bytes:
    return cv2.imencode(".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 92])[1].tobytes()


def surface_mesh(
    mask: Mask, grid: Grid, finest_mm: float = _MESH_MM
) -> tuple[Floats, Integers] | None:
    """A triangle mesh of a mask's surface, or `None` if nothing is left at the mesh's coarseness.

    Returns the corners as x, y and z in millimetres, and each triangle's three corner indices.
    """
    spacing = array_spacing_mm(grid)
    steps = np.maximum(finest_mm / spacing, 1).astype(int)
    coarse = np.pad(mask[:: steps[0], :: steps[1], :: steps[2]], 1)
    if not coarse.any():
        return None
    corners, triangles, *_ = marching_cubes(coarse.astype(np.float32), 0.5)
    return ((corners - 1) * spacing * steps)[:, ::-1] + grid.origin_mm, triangles
