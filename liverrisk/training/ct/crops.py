"""Cut randomly altered training crops for the CT U-Net from the public scans."""

import cv2
import numpy as np

from liverrisk.ct.network import PIXEL_MM
from liverrisk.nets.unet import SLAB
from liverrisk.records.scans.arrays import Floats
from liverrisk.training.ct.painting import clouds, make_arterial, paint_tumour
from liverrisk.training.ct.slices import SlicedScan

_MIDDLE = len(SLAB) // 2
_ARTERIAL_SHARE, _ROOM_TO_PAINT_PX = 0.25, 700


def training_crop(scan: SlicedScan, index: int, side_px: int, rng: np.random.Generator) -> Floats:
    """A crop of one slice, as planes: slab, liver, tumour, vessel, and where vessels are known."""
    gap_mm = rng.choice([0, scan.slice_mm, max(scan.slice_mm, 5)], p=[0.07, 0.73, 0.2])
    heights_mm = np.multiply(SLAB, gap_mm * rng.choice([-1, 1]))
    at_mm = scan.heights_mm[index] + heights_mm
    grey = scan.grey_at(at_mm)
    if gap_mm > 1.5 * scan.slice_mm:  # A thick slice is an average of thin ones.
        grey = (grey + scan.grey_at(at_mm - gap_mm / 3) + scan.grey_at(at_mm + gap_mm / 3)) / 3
    source = _source_pixels(scan, index, side_px, rng)

    def warped(planes: Floats) -> Floats:
        return np.stack(
            [cv2.remap(each, *source, cv2.INTER_LINEAR) for each in planes.astype(np.float32)]
        )

    slab, labels = warped(grey), scan.labels[scan.nearest(at_mm)]
    liver, tumour = warped(labels > 0) > 0.5, warped(labels == 2) > 0.5
    vessel = 0 * slab[0] if scan.vessels is None else warped(scan.vessels[index, None])[0]
    has_vessels = scan.vessels is not None
    if (liver & ~tumour)[_MIDDLE].sum() > _ROOM_TO_PAINT_PX:
        if is_arterial := rng.random() < _ARTERIAL_SHARE:
            make_arterial(slab, liver, tumour, rng)
            has_vessels = False
        elif rng.random() < 0.5:  # Fat and timing move the liver against the organs around it.
            slab += np.float32(rng.normal(-0.02, 0.07)) * liver
        for _ in range(
            rng.choice([0, 1, 3], p=[0.2, 0.4, 0.4] if is_arterial else [0.5, 0.38, 0.12])
        ):
            if (liver & ~tumour)[_MIDDLE].any():
                bright_share = 0.85 if is_arterial else 0.12
                tumour |= paint_tumour(slab, liver & ~tumour, heights_mm, bright_share, rng)
    liver, tumour = liver[_MIDDLE], tumour[_MIDDLE]
    planes = [*_vary_scanner(slab, rng), liver, tumour, vessel * ~tumour, liver & has_vessels]
    return np.stack(planes, dtype=np.float32)


def _source_pixels(
    scan: SlicedScan, index: int, side_px: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The column and the row of the slice that each pixel of the crop is taken from.

    The crop is turned, stretched and bent, since a cirrhotic liver has another shape than these.
    """
    labels = scan.labels[index]
    wanted = (
        labels == labels.max() if labels.any() and rng.random() < 0.85 else scan.grey[index] > 60
    )
    places = np.argwhere(wanted)
    centre = places[rng.integers(len(places))][::-1] + rng.normal(0, side_px / 9, 2)
    centre += (len(labels) / 2 - centre) * side_px / 500
    scale = PIXEL_MM / scan.pixel_mm * np.exp(rng.normal(-0.04, 0.14))
    turn = cv2.getRotationMatrix2D((0, 0), rng.normal(0, 12), scale)[:, :2]
    offsets = np.moveaxis(np.indices((side_px, side_px)) - side_px / 2, 0, -1)[..., ::-1]
    source = offsets @ (turn + rng.normal(0, 0.06, (2, 2))) + centre
    bend_px = rng.uniform(0, 6)
    columns, rows = (
        (source[..., axis] + bend_px * clouds((side_px, side_px), 56, rng)).astype(np.float32)
        for axis in range(2)
    )
    return columns, rows


def _vary_scanner(slab: Floats, rng: np.random.Generator) -> Floats:
    """Randomly change a slab's contrast, sharpness and noise."""
    tissue = slab > 0.02
    gamma, gain = np.exp(rng.normal(0, [0.17, 0.11])).tolist()
    slab = np.clip(slab, 0, 1) ** gamma * gain
    if rng.random() < 0.3:
        sigma_px = rng.uniform(0.4, 0.9)
        slab = np.stack([cv2.GaussianBlur(each, (0, 0), sigma_px) for each in slab])
    if rng.random() < 0.35:
        slab = slab + tissue * rng.standard_normal(slab.shape, np.float32) * rng.uniform(0, 0.07)
    return np.asarray(np.clip(slab, 0, 1))
