"""Make a CT's files into series, and see what each of them shows. This runs in a worker process."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from scipy import ndimage

from liverrisk.ct import anatomy, phases
from liverrisk.ct.anatomy import NoLiverError
from liverrisk.intake.images.ct_stacks import FEWEST_SLICES, Stack, stacks_of
from liverrisk.intake.images.image_file import UnusedImageError
from liverrisk.intake.images.slice_dicom import Slice, read_slices
from liverrisk.intake.sources import Source
from liverrisk.records.errors import RefusedError
from liverrisk.records.progress import Progress, with_progress
from liverrisk.records.scans.arrays import Floats
from liverrisk.records.scans.ct import Series
from liverrisk.workers.pool import CORES
from liverrisk.workflows.parallel import map_in_threads

if TYPE_CHECKING:
    from liverrisk.ct.network import Segmenter


@dataclass(frozen=True)
class Surveyed:
    """A series, with either the middle of its liver or the reason that it cannot be used."""

    series: Series
    liver_centre_mm: Floats | None = None
    refusal: RefusedError | None = None


def segmenter() -> "Segmenter":
    """The shipped CT segmentation network, set up to spread its work over the cores."""
    from liverrisk.ct.network import Segmenter, shipped_network
    from liverrisk.nets.inference import share_cores

    share_cores(CORES)
    return Segmenter(shipped_network(), partial(map_in_threads, fewest_to_spread=2))


def read_stacks(
    names: Sequence[str], read_file: Callable[[str], bytes], progress: Progress
) -> list[Stack]:
    """Read the named DICOM files, and sort their CT slices into a stack for each series."""
    return stacks_of(read_study(names, read_file, progress))


def read_study(
    names: Sequence[str], read_file: Callable[[str], bytes], progress: Progress
) -> list[Slice]:
    """The slices in the named DICOM files of a CT or MRI.

    Files are read again whenever their pixels are needed, so a study need not fit in memory.
    """

    def opened(name: str) -> io.BytesIO:
        return io.BytesIO(read_file(name))

    slices: list[Slice] = []
    unused = RefusedError("It has no axial slices.")
    for name in with_progress(names, "Reading the study", progress):
        try:
            slices += read_slices(Source(name, 0, partial(opened, name)))
        except UnusedImageError as error:  # An older registry may hold MIPs and iodine maps.
            unused = error
    if not slices:
        raise unused
    return slices


def survey(stacks: Sequence[Stack], progress: Progress) -> list[Surveyed]:
    """What a few slices of each series show of the anatomy and the contrast."""
    return [_survey(stack) for stack in with_progress(stacks, "Identifying the phases", progress)]


def why_no_phase(surveyed: Sequence[Surveyed]) -> RefusedError:
    """The refusal to give for a study in which no series can be outlined.

    It says that there is no liver only if no series that might hold one went unexamined.
    """
    longest_first = sorted(surveyed, key=lambda each: -each.series.slices)
    refused = [(each.series, each.refusal) for each in longest_first if each.refusal]
    for series, refusal in refused:
        if series.slices >= FEWEST_SLICES and not isinstance(refusal, NoLiverError):
            return refusal
    return refused[0][1] if refused else RefusedError("None of the chosen series can be used.")


def _survey(stack: Stack) -> Surveyed:
    from liverrisk.ct.network import PIXEL_MM, survey_slices
    from liverrisk.ct.segmentation import resample_for_network

    try:
        image, notes = stack.volume()
        hu, grid = resample_for_network(image)
    except RefusedError as error:
        series = Series(stack.key, stack.description, len(stack.slices), [str(error)])
        return Surveyed(series, refusal=error)
    series = Series(stack.key, stack.description, len(stack.slices), notes, image.GetSpacing()[2])
    slices = survey_slices(len(hu), grid.spacing_mm[2])
    liver_p, tumour_p, _ = segmenter().chances_on_slices(hu, slices, grid.spacing_mm[2])
    try:
        liver = anatomy.find_liver(liver_p, hu[slices], grid, stack.tagged_as)
    except NoLiverError as error:
        return Surveyed(replace(series, notes=[*notes, "No liver was recognised."]), refusal=error)
    if stack.tagged_as:
        notes = [*notes, f"Its tags say “{stack.tagged_as}”, but it shows a liver."]
    tissue = liver & (tumour_p < 0.5)
    tissue = tissue if tissue.any() else liver
    beside = slices[liver.any(axis=(1, 2))]
    place, row, column = ndimage.center_of_mass(liver)
    centre_mm = (
        np.array([column, row, np.interp(place, range(len(slices)), slices)]) * grid.spacing_mm
        + grid.origin_mm
    )
    aorta_hu, liver_hu = phases.aorta_hu(hu[beside], PIXEL_MM), float(np.median(hu[slices][tissue]))
    return Surveyed(replace(series, notes=notes, aorta_hu=aorta_hu, liver_hu=liver_hu), centre_mm)
