"""Count how often a nodule that shows only in a simulated arterial phase is found."""

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from liverrisk.ct.grid import array_spacing_mm, resample, resample_hu
from liverrisk.ct.network import Segmenter
from liverrisk.ct.segmentation import Segmentation
from liverrisk.phantom.ct import LIVER_HU, Nodule, insert_nodule
from liverrisk.records.scans.arrays import Pixels
from liverrisk.records.scans.ct import Label, Phase
from liverrisk.training.ultrasound.datasets import SEED

_DIAMETERS_MM, _OVER_LIVER_HU = (12, 18, 30), 35


def find_arterial_nodules(
    portal: Segmentation, segmenter: Segmenter, image: sitk.Image, truth: Pixels
) -> dict[str, object]:
    """Whether each nodule was found, by its diameter, and how many other marks the phase added.

    The arterial phase is made from the portal `image`, so it needs no registration, and has none of
    the shunts that a real one has. `truth` holds the image's labels.
    """
    rng, grid = np.random.default_rng(SEED), portal.grid
    placed = sitk.GetImageFromArray(truth)
    placed.CopyInformation(image)
    hu, labels = resample_hu(grid, image), resample(grid, placed)
    texture = ndimage.gaussian_filter(hu, 0.7)
    level = LIVER_HU[Phase.ARTERIAL] + 0.3 * (texture - np.median(texture[labels > 0]))
    arterial = np.where(labels > 0, level + rng.normal(0, 10, hu.shape), hu).astype(np.float32)
    free, nodules = (labels > 0) & (labels != Label.TUMOUR) & (portal.maps[1] <= 0.5), {}
    for diameter_mm in _DIAMETERS_MM:
        depth_mm = ndimage.distance_transform_edt(free, array_spacing_mm(grid))
        place = rng.choice(np.argwhere(depth_mm > diameter_mm / 2 + 3))
        x, y, z = (grid.origin_mm + place[::-1] * grid.spacing_mm).tolist()
        nodule = Nodule((x, y, z), diameter_mm, (_OVER_LIVER_HU, 0))
        nodules[diameter_mm] = insert_nodule({Phase.ARTERIAL: arterial}, free, grid, nodule, rng)
        free &= ~nodules[diameter_mm]
    added = (portal.with_tumours_in(segmenter, arterial).maps[1] > 0.5) & (portal.maps[1] <= 0.5)
    pieces, count = ndimage.label(added)
    on_lesions = set(pieces[added & ~free].tolist())
    return {
        "found": {f"{mm} mm": bool(added[mask].mean() > 0.25) for mm, mask in nodules.items()},
        "false_marks": count - len(on_lesions),
    }
