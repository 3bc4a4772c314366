"""Outline the liver, its tumours and its vessels in one volume."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk

from liverrisk.ct import masks
from liverrisk.ct.grid import as_image, hu_on, upright
from liverrisk.ct.network import PIXEL_MM, THINNEST_MM, Segmenter
from liverrisk.records.arrays import Floats, Pixels
from liverrisk.records.ct import Grid
from liverrisk.records.errors import RefusedError

NO_LIVER = "No liver was recognised in this CT."
_WIDEST_MM, _LONGEST_MM = 800, 2200


@dataclass(frozen=True)
class Segmentation:
    grid: Grid
    maps: Floats
    """Liver, tumour and vessel, each from 0 to 1."""
    doubt: Floats

    def labels_on(self, target: sitk.Image) -> Pixels:
        return masks.labels_on(target, self.maps, self.grid)

    def uncertainty_on(self, target: sitk.Image) -> Pixels:
        return sitk.GetArrayFromImage(
            sitk.Resample(as_image((self.doubt * 255).astype(np.uint8), self.grid), target)
        )


def for_network(image: sitk.Image) -> tuple[Floats, Grid]:
    grid = upright(image, PIXEL_MM, THINNEST_MM)
    *across_mm, along_mm = np.multiply(grid.size, grid.spacing_mm)
    if max(across_mm) > _WIDEST_MM or along_mm > _LONGEST_MM:
        raise RefusedError("It is larger than a body. Check that its spacing is in millimetres.")
    return hu_on(grid, image), grid


def segment(segmenter: Segmenter, image: sitk.Image) -> Segmentation:
    hu, grid = for_network(image)
    chances = segmenter.chances(hu, grid.spacing_mm[2])
    kept = masks.cleaned(chances, hu, grid)
    if not masks.shows_liver(kept[0], grid):
        raise RefusedError(NO_LIVER)
    tissue = (kept[0] > 0.5) & (kept[1] <= 0.5)
    vessels = masks.vessels(hu, tissue, grid) if tissue.any() else np.zeros_like(kept[0])
    return Segmentation(grid, np.concatenate([kept, vessels[None]]), masks.uncertainty(chances))
