"""Outline the liver, its tumours, its vessels and its segments in one volume."""

from dataclasses import dataclass, replace

import numpy as np
import SimpleITK as sitk

from liverrisk.ct import anatomy, couinaud, masks, other_phases
from liverrisk.ct.grid import as_image, bounding_box, cropped_grid, resample_hu, upright_grid
from liverrisk.ct.network import PIXEL_MM, THINNEST_MM, Segmenter
from liverrisk.nets.couinaud import CouinaudNet
from liverrisk.records.errors import RefusedError
from liverrisk.records.scans.arrays import Floats, Pixels
from liverrisk.records.scans.ct import NO_DATA_HU, Grid

_WIDEST_MM, _LONGEST_MM = 800, 2200
_FAT_UNDER_HU = -25
_KEPT_ROUND_LIVER_MM = 30


@dataclass(frozen=True)
class Segmentation:
    """The maps of liver, tumour and vessel for one CT volume, on the network's grid round it."""

    grid: Grid
    maps: Floats
    """Liver, tumour and vessel, each from 0 to 1."""
    doubt: Floats
    """The network's uncertainty at each voxel, from 0 to 1."""
    territories: Pixels | None
    """Each voxel's Couinaud segment, in the liver or not. `None` if the liver cannot be divided."""

    def with_tumours_in(self, segmenter: Segmenter, hu: Floats) -> "Segmentation":
        """This, with the further tumours of another phase, which is registered and on `grid`."""
        chances = segmenter.closer_look(hu, self.maps[0] > 0.5, self.grid)
        further = other_phases.further_tumours(chances, hu, self.maps, self.grid)
        maps = self.maps.copy()
        maps[1] = np.where(further, masks.held_to(further, chances[1]), maps[1])
        return replace(self, maps=maps)

    def territories_on(self, target: sitk.Image) -> Pixels | None:
        """The segment of each voxel of `target`, in the liver or not, if there are segments."""
        if self.territories is None:
            return None
        return sitk.GetArrayFromImage(
            sitk.Resample(
                as_image(self.territories, self.grid),
                target,
                interpolator=sitk.sitkNearestNeighbor,
                useNearestNeighborExtrapolator=True,
            )
        )

    def labels_on(self, target: sitk.Image) -> Pixels:
        """A `Label` for each voxel of `target`."""
        return masks.resample_labels(target, self.maps, self.grid)

    def uncertainty_on(self, target: sitk.Image) -> Pixels:
        """The network's uncertainty for each voxel of `target`, from 0 to 255."""
        return sitk.GetArrayFromImage(
            sitk.Resample(as_image((self.doubt * 255).astype(np.uint8), self.grid), target)
        )


def resample_for_network(image: sitk.Image) -> tuple[Floats, Grid]:
    """Resample a CT to the network's spacing, and return its Hounsfield units and their grid.

    Raises `RefusedError` if it is larger than a body, or its values cannot be Hounsfield units.
    """
    grid = upright_grid(image, PIXEL_MM, THINNEST_MM)
    *across_mm, along_mm = np.multiply(grid.size, grid.spacing_mm)
    if max(across_mm) > _WIDEST_MM or along_mm > _LONGEST_MM:
        raise RefusedError("It is larger than a body. Check that its spacing is in millimetres.")
    hu = resample_hu(grid, image)
    if not _has_air_or_fat(hu):
        raise RefusedError("Its values are not Hounsfield units: air and fat would be under 0.")
    return hu, grid


def _has_air_or_fat(hu: Floats) -> bool:
    """Whether some voxels are as dark as air or fat. In an iodine map or a picture, none is.

    The corners are left out, since they are padding.
    """
    rows, columns = np.ogrid[-1 : 1 : hu.shape[1] * 1j, -1 : 1 : hu.shape[2] * 1j]
    values = hu[::4, np.hypot(rows, columns) < 0.95]
    values = values[values > NO_DATA_HU]
    return bool(np.count_nonzero(values < _FAT_UNDER_HU) > 0.01 * values.size)


def segment(
    segmenter: Segmenter, image: sitk.Image, divider: CouinaudNet | None = None
) -> Segmentation:
    """Outline the liver and all that is in it. Raises `NoLiverError` if the CT has no liver.

    `divider` finds the segments, and is the shipped network unless another is given.
    """
    whole_hu, whole_grid = resample_for_network(image)
    first = masks.liver_with_tumours(segmenter.chances(whole_hu, whole_grid.spacing_mm[2]))
    liver = anatomy.find_liver(first, whole_hu, whole_grid)
    can_divide = couinaud.can_divide(whole_hu, liver)
    box = bounding_box(liver, _KEPT_ROUND_LIVER_MM, whole_grid)
    hu, grid = whole_hu[box], cropped_grid(whole_grid, box)
    chances = segmenter.closer_look(hu, liver[box], grid)
    # The first look saw the whole body, so is better at telling the liver from its neighbours.
    chances[0] = (chances[0] + first[box]) / 2
    maps = masks.tidy_chances(chances, hu, grid)
    liver, tumour = maps[:2] > 0.5
    territories = None
    if can_divide:
        divider = divider or couinaud.shipped_couinaud()
        territories = couinaud.territories(divider, hu, liver, tumour, grid)
    return Segmentation(grid, maps, masks.uncertainty_map(chances), territories)
