"""From a stored CT's files to phases, outlines and signs. Torch is imported only when needed."""

import io
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from liverrisk.ct import enhancement, lesions, masks, phases
from liverrisk.ct.grid import around, as_image, hu_on, on, part_of, upright
from liverrisk.ct.registration import register
from liverrisk.ct.version import ct_version
from liverrisk.intake.ct_dicom import read_ct_slice
from liverrisk.intake.ct_stacks import Stack, stacks_of
from liverrisk.intake.nifti import nifti_from_bytes
from liverrisk.intake.sources import Source
from liverrisk.records.arrays import Floats
from liverrisk.records.ct import Analysis, Label, Series, Study
from liverrisk.records.errors import RefusedError
from liverrisk.records.progress import Progress, silent, tracked
from liverrisk.registry import ct
from liverrisk.registry.database import Registry
from liverrisk.workflows.ct_arrays import get_array, put_array
from liverrisk.workflows.parallel import in_order

if TYPE_CHECKING:
    from liverrisk.ct.network import Segmenter

_FINEST_PIXEL_MM, _THINNEST_MM, _BEYOND_LIVER_MM = 0.7, 2.0, 25
_FURTHER_THAN_A_BREATH_MM = 40
_OUTLINES_WITH_SIGNS = 12


def segmenter() -> "Segmenter":
    from liverrisk.ct.network import Segmenter, shipped_network

    return Segmenter(shipped_network(), in_order)


def analyse_waiting(
    registry: Registry, progress: Progress = silent
) -> list[tuple[Study, Analysis]]:
    return [
        (study, analyse(registry, study, progress)) for study in ct.studies(registry, ct_version())
    ]


def analyse(registry: Registry, study: Study, progress: Progress = silent) -> Analysis:
    """Only what has changed is done again: a new mask does not register the phases afresh."""
    analysis = ct.last_analysis(registry, study)
    try:
        if not (analysis and is_outlined(analysis, study)):
            stacks = _stacks(registry, study, progress)
            surveyed = [
                survey(stack) for stack in tracked(stacks, "Identifying the phases", progress)
            ]
            series = [each for each, _ in surveyed]
            usable = {each.key for each in series if each.slice_mm}
            chosen = study.confirmed_phases or phases.propose(series)
            analysis = Analysis(
                study.slices_state,
                series,
                phases={p: key for p, key in chosen.items() if key in usable},
            )
            centres = {each.key: centre for each, centre in surveyed}
            analysis = _outlined(registry, analysis, stacks, centres, progress)
        analysis = _measured(registry, study, analysis, progress)
    except RefusedError as error:
        analysis = replace(
            analysis or Analysis(study.slices_state), reason=str(error), grid=None, outlines=[]
        )
    ct.save_analysis(registry, study, analysis)
    return analysis


def is_outlined(analysis: Analysis | None, study: Study) -> bool:
    """Whether this analysis has the slow part done for the study as it now is."""
    if not (analysis and analysis.grid and analysis.slices_state == study.slices_state):
        return False
    return (study.confirmed_phases or analysis.phases) == analysis.phases


def survey(stack: Stack) -> tuple[Series, Floats | None]:
    """What a few slices show of the contrast; and the middle of the liver, if there is one."""
    from liverrisk.ct.network import PIXEL_MM, survey_slices
    from liverrisk.ct.segmentation import for_network

    try:
        image, notes = stack.volume()
        hu, grid = for_network(image)
    except RefusedError as error:
        return Series(stack.key, stack.description, len(stack.slices), [str(error)]), None
    series = Series(stack.key, stack.description, len(stack.slices), notes, image.GetSpacing()[2])
    slices = survey_slices(len(hu), grid.spacing_mm[2])
    liver_p, tumour_p = segmenter().of_slices(hu, slices, grid.spacing_mm[2])
    liver = masks.largest(liver_p > 0.5)
    if not (tissue := liver & (tumour_p < 0.5)).any() or not masks.shows_liver(
        liver_p * liver, grid
    ):
        return replace(series, notes=[*notes, "No liver was recognised."]), None
    beside = slices[liver.any(axis=(1, 2))]
    place, row, column = ndimage.center_of_mass(liver)
    centre = (
        np.array([column, row, np.interp(place, range(len(slices)), slices)]) * grid.spacing_mm
        + grid.origin_mm
    )
    aorta_hu, liver_hu = phases.aorta_hu(hu[beside], PIXEL_MM), float(np.median(hu[slices][tissue]))
    return replace(series, aorta_hu=aorta_hu, liver_hu=liver_hu), centre


def _stacks(registry: Registry, study: Study, progress: Progress) -> list[Stack]:
    files = tracked(ct.slices(registry, study), "Reading the CT", progress)

    def opened(sha256: str) -> io.BytesIO:
        return io.BytesIO(registry.files.get(sha256))

    sources = (Source(sha256, 0, partial(opened, sha256)) for _, sha256 in files)
    return stacks_of(filter(None, map(read_ct_slice, sources)))


def _outlined(
    registry: Registry,
    analysis: Analysis,
    stacks: Sequence[Stack],
    centres: dict[str, Floats | None],
    progress: Progress,
) -> Analysis:
    from liverrisk.ct.segmentation import NO_LIVER, segment

    if not analysis.phases:
        raise RefusedError(NO_LIVER)
    by_key, reference = {stack.key: stack for stack in stacks}, analysis.reference
    for _ in tracked([reference], "Outlining the liver", progress):
        image = by_key[analysis.phases[reference]].volume()[0]
        found = segment(segmenter(), image)
    grid = upright(image, max(image.GetSpacing()[0], _FINEST_PIXEL_MM), _THINNEST_MM)
    fixed = as_image(hu_on(grid, image), grid)
    labels = found.labels_on(fixed)
    box = (around(labels, _BEYOND_LIVER_MM, grid)[0], slice(None), slice(None))
    arrays = {
        "model": labels[box],
        "uncertainty": found.uncertainty_on(fixed)[box],
        str(reference): sitk.GetArrayFromImage(fixed)[box],
    }
    grid = part_of(grid, box)
    fixed = as_image(arrays[reference], grid)
    for phase in tracked(
        [each for each in analysis.phases if each is not reference],
        "Registering the phases",
        progress,
    ):
        image = by_key[analysis.phases[phase]].volume()[0]
        here, there = (centres[analysis.phases[each]] for each in (reference, phase))
        apart_mm = np.zeros(3) if here is None or there is None else there - here
        # The table's zero can be reset between series. A smaller gap may be one of coverage alone.
        x, y, z = (apart_mm * (np.abs(apart_mm).max() > _FURTHER_THAN_A_BREATH_MM)).tolist()
        arrays[phase] = hu_on(grid, image, register(fixed, image, (x, y, z)))
    return replace(
        analysis,
        grid=grid,
        arrays={name: put_array(registry, each) for name, each in arrays.items()},
    )


def _measured(registry: Registry, study: Study, analysis: Analysis, progress: Progress) -> Analysis:
    grid = analysis.grid
    assert grid
    labels = get_array(registry, analysis.arrays["model"])
    if study.mask:
        labels = on(grid, nifti_from_bytes(registry.files.get(study.mask)))
    outlines, numbered = lesions.outlines_of(labels, grid)
    volumes = {phase: get_array(registry, analysis.arrays[phase]) for phase in analysis.phases}
    paint, parenchyma = np.zeros_like(numbered), labels == Label.LIVER
    for at, outline in enumerate(
        tracked(outlines[:_OUTLINES_WITH_SIGNS], "Measuring enhancement", progress)
    ):
        signs, own = enhancement.measure(volumes, numbered == outline.number, parenchyma, grid)
        outlines[at], paint = replace(outline, signs=signs), paint | own
    by_slice = np.count_nonzero(labels, axis=(1, 2))
    arrays = {"labels": labels, "outlines": numbered, "paint": paint}
    return replace(
        analysis,
        arrays=analysis.arrays | {name: put_array(registry, each) for name, each in arrays.items()},
        liver_ml=lesions.liver_ml(labels, grid),
        liver_centre_mm=grid.origin_mm[2]
        + grid.spacing_mm[2] * float(np.arange(len(labels)) @ by_slice / max(by_slice.sum(), 1)),
        outlines=outlines,
    )
