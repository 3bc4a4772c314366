"""Slices as pictures, and labels as surfaces."""

import math
from collections.abc import Mapping

import cv2
import numpy as np
from skimage.measure import marching_cubes

from liverrisk.ct.grid import array_spacing_mm
from liverrisk.records.scans.arrays import Floats, Integers, Mask, Pixels
from liverrisk.records.scans.ct import Grid, MriSeries

WINDOWS_HU = {
    "Liver": (-20, 180),
    "Abdomen": (-160, 240),
    "Lung": (-1350, 150),
    "Bone": (-500, 1300),
}
Colour = tuple[int, int, int]
Calliper = tuple[tuple[float, float], tuple[float, float]]
"""A line's ends, in millimetres across and down from an image's top left corner."""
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


def key_image_jpeg(
    values: Floats, series: MriSeries, window: tuple[float, float], ends_mm: Calliper | None
) -> bytes:
    """Draw an MRI slice as a JPEG in its true proportions, with any calliper and its length."""
    size_mm = np.multiply(values.shape[::-1], series.pixel_mm)
    px_per_mm = _SIDE_PX / size_mm.max()
    width, height = np.round(size_mm * px_per_mm).astype(int).tolist()
    picture = _grey_picture(cv2.resize(values.astype(np.float32), (width, height)), window)
    _write(picture, series.sides[0], (6, height // 2))
    _write(picture, series.sides[1], (width // 2, 20))
    if ends_mm:
        start, end = (np.multiply(ends_mm, px_per_mm)).astype(int).tolist()
        for colour, thickness in (((0, 0, 0), 3), (_YELLOW, 1)):  # To show on a bright lesion too.
            cv2.line(picture, start, end, colour, thickness, cv2.LINE_AA)
            for point in (start, end):
                cv2.drawMarker(picture, point, colour, cv2.MARKER_CROSS, 9, thickness)
        _write(picture, f"{math.dist(*ends_mm):.1f} mm", (6, height - 10))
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
