"""B-mode signs of fibrosis: coarse echotexture and a rough surface. Signs, never a stage.

Both are measured with the beam scaled to one depth, because the reference images carry no scale.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import find_objects, gaussian_filter1d, label, maximum_filter1d

from liverrisk.records.arrays import Floats, Mask
from liverrisk.ultrasound.beam import Beam, resized
from liverrisk.ultrasound.contours import contours_of

_DEPTH_PX = 400
"""About 0.4 mm a pixel at the usual depth of 16 cm."""
_MIN_PARENCHYMA_PX = 2000
_MOTTLE_SIGMAS_PX = (2.5, 6.0)
_BORDER_PX = 9
_SEARCH_PX = 9
_MIN_SURFACE_PX = 70
_MIN_CAPSULE_CONTRAST = 4.0
_STEP_COST = 3.0
_HALF_INDEX_AT_SD = 2.0


@dataclass(frozen=True)
class Signs:
    coarseness: float | None
    """Mottling of a few millimetres, as a percentage of the brightness around it."""
    roughness: float | None
    """The capsule's departure from a smooth curve, in thousandths of the image's depth."""


@dataclass(frozen=True)
class Reference:
    """The logarithm of each sign in lesion-free livers: its median, and its standard deviation."""

    coarseness: tuple[float, float]
    roughness: tuple[float, float]

    def index(self, signs: Signs) -> float | None:
        """From 0 to 1: a typical reference liver is 0.12, and two deviations above it is 0.5."""
        if signs.coarseness is None:
            return None
        pairs = ((signs.coarseness, self.coarseness), (signs.roughness, self.roughness))
        deviations = [(np.log(sign) - median) / sd for sign, (median, sd) in pairs if sign]
        return float(1 / (1 + np.exp(_HALF_INDEX_AT_SD - np.mean(deviations))))


def measure_signs(beam: Beam, liver: Mask, parenchyma: Mask) -> Signs:
    rows, columns = beam.mask.shape
    shape = (_DEPTH_PX, round(columns * _DEPTH_PX / rows))
    image = resized(beam.grey.astype(np.float32), shape)
    in_beam, liver, parenchyma = (
        resized(mask.astype(np.float32), shape) > 0.5 for mask in (beam.mask, liver, parenchyma)
    )
    return Signs(_coarseness(image, parenchyma), _roughness(image, liver, _inset(in_beam)))


def _coarseness(image: Floats, parenchyma: Mask) -> float | None:
    """Relative to local brightness, so gain cancels; a median, so vessels barely count."""
    inside = _inset(parenchyma)
    if inside.sum() < _MIN_PARENCHYMA_PX:
        return None
    unspeckled, level = (cv2.GaussianBlur(image, (0, 0), sigma) for sigma in _MOTTLE_SIGMAS_PX)
    inside &= level > 0.6 * np.median(level[inside])  # Shadows have no texture.
    if not inside.any():
        return None
    return float(100 * np.median(np.abs(unspeckled[inside] / level[inside] - 1))) or None


def _roughness(image: Floats, liver: Mask, in_beam: Mask) -> float | None:
    """The U-Net's outline is too smooth to show nodules, so the capsule is traced near it."""
    border = max(contours_of(liver), key=len).astype(np.float32)
    border = np.roll(border, -int(border[:, 0].argmin()), axis=0)
    border = gaussian_filter1d(border, 14, axis=0, mode="wrap")
    tangent = np.gradient(border, axis=0)
    tangent /= np.linalg.norm(tangent, axis=1, keepdims=True) + 1e-6
    across = np.arange(-_SEARCH_PX, _SEARCH_PX + 1, dtype=np.float32)
    x = border[:, :1] - tangent[:, 1:] * across
    y = border[:, 1:] + tangent[:, :1] * across
    ridges = cv2.GaussianBlur(image, (0, 0), 1) - cv2.GaussianBlur(image, (0, 0), 4)
    strip = cv2.remap(ridges, x, y, cv2.INTER_LINEAR) / (np.median(np.abs(ridges[liver])) + 1e-6)

    # Only the front and back surfaces reflect, and the beam's edge is no surface at all.
    columns, rows = np.round(border).astype(int).T
    visible = (np.abs(tangent[:, 0]) > 0.6) & in_beam[rows, columns]
    departures = []
    for (run,) in find_objects(label(visible)[0]):
        if run.stop - run.start >= _MIN_SURFACE_PX:
            path = _brightest_path(strip[run])
            brightness = gaussian_filter1d(strip[run][np.arange(len(path)), path], 6)
            offset = path.astype(float)
            bumps = gaussian_filter1d(offset, 2) - gaussian_filter1d(offset, 8)
            departures.append(bumps[brightness > _MIN_CAPSULE_CONTRAST])
    seen = np.concatenate([[], *departures])
    if len(seen) < _MIN_SURFACE_PX:
        return None
    return float(np.abs(seen).mean() * 1000 / _DEPTH_PX)


def _brightest_path(strip: Floats) -> Floats:
    """One position in each row of the strip, moving at most one step from row to row."""
    best = strip.copy()
    for row in range(1, len(best)):
        best[row] += np.maximum(best[row - 1], maximum_filter1d(best[row - 1], 3) - _STEP_COST)
    path = [int(best[-1].argmax())]
    positions = np.arange(strip.shape[1])
    for scores in best[-2::-1]:
        moved = np.abs(positions - path[-1])
        path.append(int(np.where(moved > 1, -np.inf, scores - _STEP_COST * moved).argmax()))
    return np.array(path[::-1])


def _inset(mask: Mask) -> Mask:
    kernel = np.ones((2 * _BORDER_PX + 1,) * 2, np.uint8)
    return cv2.erode(mask.astype(np.uint8), kernel, borderValue=0) > 0
