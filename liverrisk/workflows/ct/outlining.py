"""Outline a study's liver from all of its phases. This runs in a worker process."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import SimpleITK as sitk

from liverrisk.ct.grid import as_image, bounding_box, cropped_grid, resample_hu, upright_grid
from liverrisk.ct.registration import register
from liverrisk.intake.images.ct_stacks import Stack
from liverrisk.records.progress import Progress, with_progress
from liverrisk.records.scans.arrays import Floats
from liverrisk.records.scans.ct import OUTLINED_ON, Grid, Phase
from liverrisk.workflows.ct.series import Surveyed, segmenter

if TYPE_CHECKING:
    from liverrisk.ct.segmentation import Segmentation

_FINEST_PIXEL_MM, _THINNEST_MM, _BEYOND_LIVER_MM = 0.7, 2.0, 25
_FURTHER_THAN_A_BREATH_MM = 40


@dataclass(frozen=True)
class Outlined:
    """What the networks found in a study, and its phases lined up with one another."""

    found: "Segmentation"
    reference: sitk.Image
    """The reference phase, on its own grid."""
    grid: Grid
    """The upright grid, round the liver, on which a reader sees the phases."""
    phases: dict[Phase, Floats]


def outline_phases(
    keys: Mapping[Phase, str],
    stacks: Sequence[Stack],
    surveyed: Sequence[Surveyed],
    progress: Progress,
) -> Outlined:
    """Segment the reference phase, register the others to it, and add the lesions that they show.

    `keys` names the series of each phase. An unenhanced one is registered, but not searched.
    """
    from liverrisk.ct.segmentation import segment

    centres = {each.series.key: each.liver_centre_mm for each in surveyed}
    by_key = {stack.key: stack for stack in stacks}
    first, *others = (phase for phase in OUTLINED_ON if phase in keys)
    for _ in with_progress([first], "Outlining the liver", progress):
        reference = by_key[keys[first]].volume()[0]
        found = segment(segmenter(), reference)
    grid = upright_grid(reference, max(reference.GetSpacing()[0], _FINEST_PIXEL_MM), _THINNEST_MM)
    hu = resample_hu(grid, reference)
    levels = bounding_box(found.labels_on(as_image(hu, grid)), _BEYOND_LIVER_MM, grid)[0]
    grid, phases = cropped_grid(grid, (levels, slice(None), slice(None))), {first: hu[levels]}
    for phase in with_progress(others, "Registering and searching the phases", progress):
        image = by_key[keys[phase]].volume()[0]
        shift_mm = _table_shift_mm(centres[keys[first]], centres[keys[phase]])
        transform = register(as_image(phases[first], grid), image, shift_mm)
        phases[phase] = resample_hu(grid, image, transform)
        if phase is not Phase.UNENHANCED:
            found = found.with_tumours_in(segmenter(), resample_hu(found.grid, image, transform))
    return Outlined(found, reference, grid, phases)


def _table_shift_mm(here: Floats | None, there: Floats | None) -> tuple[float, float, float]:
    """The shift between two series' livers, if it is so large that the table's zero was reset.

    A smaller gap may be one of coverage alone.
    """
    if here is None or there is None or np.abs(there - here).max() <= _FURTHER_THAN_A_BREATH_MM:
        return 0, 0, 0
    x, y, z = (there - here).tolist()
    return x, y, z
