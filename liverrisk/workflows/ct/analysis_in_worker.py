"""From a CT's files to its phases, outlines and signs. This runs in a worker process."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from liverrisk.ct import enhancement, lesions, phases, placement
from liverrisk.ct.anatomy import NoLiverError
from liverrisk.ct.grid import as_image, resample
from liverrisk.ct.stored_arrays import array_bytes, array_from_bytes
from liverrisk.intake.images.nifti import nifti_from_bytes
from liverrisk.records.errors import RefusedError
from liverrisk.records.progress import Progress, with_progress
from liverrisk.records.scans.arrays import Floats
from liverrisk.records.scans.ct import Analysis, Label, Phase, Study
from liverrisk.workers.worker import Limits
from liverrisk.workflows.ct.outlining import Outlined, outline_phases
from liverrisk.workflows.ct.series import read_stacks, survey, why_no_phase

CT_LIMITS = Limits(seconds=3600, memory_gb=12)
_OUTLINES_WITH_SIGNS = 12


@dataclass(frozen=True)
class _Files:
    """The registry's file store, reached through the process that owns it."""

    get: Callable[[str], bytes]
    put: Callable[[bytes], str]

    def get_array(self, sha256: str) -> Floats:
        return array_from_bytes(self.get(sha256))

    def put_array(self, array: Floats) -> str:
        return self.put(array_bytes(array))


def analyse_here(
    study: Study,
    *,
    earlier: Analysis | None,
    slice_files: Sequence[str],
    get_file: Callable[[str], bytes],
    put_file: Callable[[bytes], str],
    progress: Progress,
) -> Analysis:
    """Find a CT's contrast phases, outline its liver and lesions, and measure their signs.

    Only what has changed since `earlier` is done again: a new mask does not register the phases
    afresh. A CT that cannot be used gives an `Analysis` with a `reason`. `slice_files` are the
    SHA-256s to pass to `get_file`.
    """
    files, analysis = _Files(get_file, put_file), Analysis(study.slices_state)
    try:
        if earlier and is_outlined(earlier, study):
            analysis = earlier
        else:
            stacks = read_stacks(slice_files, get_file, progress)
            surveyed = survey(stacks, progress)
            series = [each.series for each in surveyed]
            usable = {each.key for each in series if each.slice_mm}
            chosen = study.confirmed_phases or phases.propose(series)
            analysis = Analysis(
                study.slices_state,
                series,
                phases={phase: key for phase, key in chosen.items() if key in usable},
            )
            if not analysis.phases:
                raise why_no_phase(surveyed)
            outlined = outline_phases(analysis.phases, stacks, surveyed, progress)
            analysis = _with_volumes(files, analysis, outlined)
        return _measure(files, study, analysis, progress)
    except RefusedError as error:
        return Analysis(
            study.slices_state,
            analysis.series,
            reason=str(error),
            phases=analysis.phases,
            shows_liver=_shows_liver_despite(error, analysis),
        )


def is_outlined(analysis: Analysis | None, study: Study) -> bool:
    """Whether this analysis has outlined and registered the study's present slices and phases.

    That is the slow part of the work.
    """
    if not (analysis and analysis.grid and analysis.slices_state == study.slices_state):
        return False
    return (study.confirmed_phases or analysis.phases) == analysis.phases


def _shows_liver_despite(error: RefusedError, analysis: Analysis) -> bool | None:
    """`False` if a refused study is known to show no liver, and otherwise `None`.

    The series that was outlined may lack a liver that another series has.
    """
    if not isinstance(error, NoLiverError):
        return None
    outlined = analysis.phases[analysis.reference] if analysis.phases else None
    others = [each for each in analysis.series if each.key != outlined]
    return None if any(each.liver_hu is not None for each in others) else False


def _with_volumes(files: _Files, analysis: Analysis, outlined: Outlined) -> Analysis:
    """Store the registered phases and the model's masks, and name them in the analysis."""
    found, target = outlined.found, as_image(outlined.phases[analysis.reference], outlined.grid)
    arrays = {
        "model": found.labels_on(target),
        "uncertainty": found.uncertainty_on(target),
        "territories": found.territories_on(target),
        **{str(phase): hu for phase, hu in outlined.phases.items()},
    }
    return replace(
        analysis,
        grid=outlined.grid,
        arrays={name: files.put_array(each) for name, each in arrays.items() if each is not None},
    )


def _measure(files: _Files, study: Study, analysis: Analysis, progress: Progress) -> Analysis:
    """Measure the liver and each lesion, on a person's mask if there is one, or the model's."""
    grid = analysis.grid
    assert grid
    labels = model = files.get_array(analysis.arrays["model"])
    if study.mask:
        labels = resample(grid, nifti_from_bytes(files.get(study.mask)))
    outlines, numbered = lesions.outlines_of(labels, grid)
    liver_ml, segment_volumes = lesions.liver_ml(labels, grid), {}
    if "territories" in analysis.arrays:
        territories = files.get_array(analysis.arrays["territories"])
        outlines = placement.with_segments(outlines, numbered, territories, grid)
        segment_volumes = placement.segment_volumes(labels, territories, grid) if liver_ml else {}
    vessels = labels == Label.VESSEL
    if analysis.reference is Phase.PORTAL and vessels.any():  # No other phase shows all the veins.
        vessels |= (model == Label.VESSEL) & (labels == Label.TUMOUR)  # A reader drew over these.
        outlines = placement.with_vessel_distances(outlines, numbered, vessels, grid)
    volumes = {phase: files.get_array(analysis.arrays[phase]) for phase in analysis.phases}
    paint, parenchyma = np.zeros_like(numbered), labels == Label.LIVER
    for at, outline in enumerate(
        with_progress(outlines[:_OUTLINES_WITH_SIGNS], "Measuring enhancement", progress)
    ):
        signs, own = enhancement.measure(volumes, numbered == outline.number, parenchyma, grid)
        outlines[at], paint = replace(outline, signs=signs), paint | own
    by_slice = np.count_nonzero(labels, axis=(1, 2))
    arrays = {"labels": labels, "outlines": numbered, "paint": paint}
    return replace(
        analysis,
        arrays=analysis.arrays | {name: files.put_array(each) for name, each in arrays.items()},
        liver_ml=liver_ml,
        segment_volumes=segment_volumes,
        liver_centre_mm=grid.origin_mm[2]
        + grid.spacing_mm[2] * float(np.arange(len(labels)) @ by_slice / max(by_slice.sum(), 1)),
        outlines=outlines,
        shows_liver=True,
    )
