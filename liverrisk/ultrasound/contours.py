"""Masks as outlines: for measuring, for storing, and drawn on a preview."""

import cv2
import numpy as np

from liverrisk.records.arrays import Integers, Mask, Pixels
from liverrisk.ultrasound.beam import resized

_PREVIEW_WIDTH_PX = 480
_OUTLINE_BGR = (66, 228, 240)


def contours_of(mask: Mask) -> list[Integers]:
    """Every border pixel of each separate region, as rows of x and y."""
    found, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return [contour[:, 0] for contour in found]


def polygon(mask: Mask) -> list[list[int]]:
    return list(cv2.approxPolyDP(contours_of(mask)[0], 1.0, closed=True)[:, 0].tolist())


def preview_jpeg(image: Pixels, liver: Mask | None = None) -> bytes:
    """`image` is grey or RGB."""
    rows, columns = image.shape[:2]
    scale = _PREVIEW_WIDTH_PX / max(rows, columns)
    small = resized(image, (max(1, round(rows * scale)), max(1, round(columns * scale))))
    bgr = cv2.cvtColor(small, cv2.COLOR_GRAY2BGR if small.ndim == 2 else cv2.COLOR_RGB2BGR)
    if liver is not None:
        outlines = [np.round(each * scale * 16).astype(np.int32) for each in contours_of(liver)]
        cv2.polylines(bgr, outlines, True, _OUTLINE_BGR, 2, cv2.LINE_AA, shift=4)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
