"""Classical texture features of the parenchyma: the baseline that a learned head is set beside."""

from functools import cache

import cv2
import numpy as np
import pywt
from scipy.stats import entropy, kurtosis, skew
from skimage.feature import graycomatrix, graycoprops, local_binary_pattern

from liverrisk.records.scans.arrays import Floats, Mask, Pixels
from liverrisk.records.scans.ultrasound import Pane
from liverrisk.ultrasound.beam import resize

_PATCH_PX, _LEVELS = 64, 32
_COOCCURRENCE = ("contrast", "homogeneity", "energy", "correlation")


def pane_texture(pane: Pane, outline_px: list[list[int]]) -> Floats:
    """The `texture_features` of a pane's first frame, within the liver's stored outline."""
    frame = pane.frames_rgb[0]
    liver = cv2.fillPoly(np.zeros(frame.shape[:2], np.uint8), [np.array(outline_px, np.int32)], 1)
    return texture_features(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), liver > 0)


def texture_features(grey: Pixels, liver: Mask) -> Floats:
    """A vector of classical texture features, from a square patch at the liver's deepest interior.

    They are of the histogram, co-occurrence, run lengths, local binary patterns, Gabor filters and
    wavelets.
    """
    clearance = cv2.distanceTransform(np.pad(liver, 1).astype(np.uint8), cv2.DIST_C, 3)[1:-1, 1:-1]
    row, column = np.unravel_index(clearance.argmax(), clearance.shape)
    half = int(np.clip(clearance.max() - 1, 1, grey.shape[0] // 12))
    square = grey[row - half : row + half, column - half : column + half]
    patch = resize(square, (_PATCH_PX, _PATCH_PX))
    standard = (patch - patch.mean()) / max(float(patch.std()), 1.0)
    levels = np.clip((standard + 3) * _LEVELS / 6, 0, _LEVELS - 1).astype(np.uint8)

    matrix = graycomatrix(levels, [1, 3], [0, np.pi / 2], _LEVELS, symmetric=True, normed=True)
    patterns = local_binary_pattern(patch, 8, 2, "uniform").astype(int)
    details = [band for scale in pywt.wavedec2(standard, "db2", level=3)[1:] for band in scale]
    features = [
        [patch.mean(), patch.std(), skew(standard, None), kurtosis(standard, None)],
        [entropy(np.bincount(levels.ravel()))],
        *(graycoprops(matrix, name).ravel() for name in _COOCCURRENCE),
        *(_run_lengths(lines // 4) for lines in (levels, levels.T)),
        np.bincount(patterns.ravel(), minlength=10) / patterns.size,
        [cv2.filter2D(standard, -1, kernel).std() for kernel in _gabor_bank()],
        [np.square(band).mean() for band in details],
    ]
    return np.nan_to_num(np.concatenate(features))


def _run_lengths(lines: Pixels) -> list[float]:
    """Galloway's short- and long-run emphasis, the two non-uniformities, and run percentage."""
    starts = np.flatnonzero(np.diff(lines.astype(int), prepend=-1))
    lengths, levels = np.diff(starts, append=lines.size), lines.ravel()[starts]
    return [
        float(np.mean(1 / lengths**2)),
        float(np.mean(lengths**2)),
        *(float(np.square(np.bincount(each)).sum() / len(starts)) for each in (levels, lengths)),
        len(starts) / lines.size,
    ]


@cache
def _gabor_bank() -> list[Floats]:
    return [
        cv2.getGaborKernel((21, 21), wavelength / 2, angle, wavelength, 1)
        for wavelength in (4, 8)
        for angle in np.arange(4) * np.pi / 4
    ]
