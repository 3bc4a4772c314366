"""Segment a CT with no registry. The functions whose names end in `_here` run in a worker."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import SimpleITK as sitk

from liverrisk.ct import lesions, phases, placement
from liverrisk.ct.grid import resample, upright_grid
from liverrisk.intake.images.image_file import UnusedImageError
from liverrisk.intake.images.nifti import nifti_bytes, read_nifti
from liverrisk.intake.images.slice_dicom import SliceFile
from liverrisk.intake.sources import FileKind, sources_at, unpacked
from liverrisk.records.errors import RefusedError
from liverrisk.records.facts.findings import Modality
from liverrisk.records.progress import Progress, with_progress
from liverrisk.records.scans.arrays import Pixels
from liverrisk.records.scans.ct import OUTLINED_ON, SEGMENTS, Label, Phase
from liverrisk.records.standing import Standing
from liverrisk.workers.pool import in_worker
from liverrisk.workers.worker import ParentCall, WorkerFailedError
from liverrisk.workflows.ct.analysis_in_worker import CT_LIMITS
from liverrisk.workflows.ct.outlining import outline_phases
from liverrisk.workflows.ct.series import read_stacks, segmenter, survey, why_no_phase
from liverrisk.workflows.imports.decoding import read_scans

if TYPE_CHECKING:
    from liverrisk.ct.segmentation import Segmentation

_NOT_DIVIDED = (
    "The liver was not divided into segments: much of it is outside the scan, or it does not lie "
    "on the patient's right."
)


@dataclass(frozen=True)
class _Result:
    """The command's JSON, and its two NIfTI files. `segments` is `None` if there are none."""

    document: dict[str, Any]
    mask: bytes
    segments: bytes | None


def segment_file(
    path: Path, out: Path, progress: Progress, segments: Path | None = None
) -> dict[str, Any]:
    """Outline a NIfTI or DICOM CT, and write the mask to `out` and the segments to `segments`.

    Both are on the input's grid. Returns the measurements, as the command's JSON.
    """
    if not path.exists():
        raise RefusedError(f"There is nothing at {path}.")
    for option, file in (("--out", out), ("--segments", segments)):
        if file and file.exists() and file.samefile(path):
            raise RefusedError(f"The mask would overwrite the CT. Give {option} another name.")
    if segments and segments.resolve() == out.resolve():
        raise RefusedError("Give --out and --segments different names.")
    compressed = (out.suffix == ".gz", (segments or out).suffix == ".gz")
    try:
        if path.name.lower().endswith((".nii", ".nii.gz")):
            result = in_worker(
                CT_LIMITS, _segment_nifti_here, path, compressed, ParentCall(progress)
            )
        else:
            result = _segment_dicom(path, compressed, progress)
    except WorkerFailedError as failure:
        raise RefusedError(f"It could not be analysed. {failure}") from failure
    if segments:
        if result.segments is None:
            raise RefusedError(f"{_NOT_DIVIDED} Leave out --segments to have the mask alone.")
        segments.write_bytes(result.segments)
    out.write_bytes(result.mask)
    return result.document


def _segment_dicom(path: Path, compressed: tuple[bool, bool], progress: Progress) -> _Result:
    slices, notes = _sound_slices(path, progress)
    if len({(each.study_uid, each.header.patient_id) for each in slices}) > 1:
        raise RefusedError("There is more than one CT study there. Give the folder of one.")
    sources = {each.header.fingerprint: each.source for each in slices}
    read_file = ParentCall[[str], bytes](lambda fingerprint: sources[fingerprint].read())
    result = in_worker(
        CT_LIMITS, _segment_slices_here, list(sources), read_file, compressed, ParentCall(progress)
    )
    return replace(result, document=result.document | {"notes": notes + result.document["notes"]})


def _sound_slices(path: Path, progress: Progress) -> tuple[list[SliceFile], list[str]]:
    """The CT files there that decode, and a note for each file that does not."""
    files = [
        file for each in sources_at(path) for file in unpacked(each) if file[1] is FileKind.DICOM
    ]
    slices, notes, unused = list[SliceFile](), [], ""
    for (source, _), scan in zip(
        with_progress(files, "Checking the files", progress), read_scans(files), strict=True
    ):
        if isinstance(scan, SliceFile) and scan.modality is Modality.CT:
            slices.append(scan)
        elif isinstance(scan, SliceFile):
            unused = f" {source.name}: It is an MRI."
        elif isinstance(scan, UnusedImageError):
            unused = f" {source.name}: {scan}"
        elif isinstance(scan, RefusedError):
            notes.append(f"{source.name}: {scan}")
    if not slices:
        raise RefusedError(notes[0] if notes else f"No axial CT slices were found there.{unused}")
    return slices, notes


def _segment_nifti_here(path: Path, compressed: tuple[bool, bool], progress: Progress) -> _Result:
    from liverrisk.ct.segmentation import segment

    image = sitk.Clamp(read_nifti(path), sitk.sitkInt16, -1024, 3071)
    for _ in with_progress([image], "Outlining the liver", progress):
        found = segment(segmenter(), image)
    return _result(found, image, compressed, {"series": None, "phase": None, "notes": []})


def _segment_slices_here(
    names: Sequence[str],
    read_file: Callable[[str], bytes],
    compressed: tuple[bool, bool],
    progress: Progress,
) -> _Result:
    """Segment a DICOM study from its contrast phases, on the reference phase's grid."""
    stacks = read_stacks(names, read_file, progress)
    surveyed = survey(stacks, progress)
    if not (proposed := phases.propose([each.series for each in surveyed])):
        raise why_no_phase(surveyed)
    phase = next(each for each in OUTLINED_ON if each in proposed)
    if phase is not Phase.UNENHANCED:
        proposed.pop(Phase.UNENHANCED, None)
    outlined = outline_phases(proposed, stacks, surveyed, progress)
    series = next(each.series for each in surveyed if each.series.key == proposed[phase])
    about = {"series": series.description, "phase": phase, "notes": series.notes}
    return _result(outlined.found, outlined.reference, compressed, about)


def _result(
    found: "Segmentation", image: sitk.Image, compressed: tuple[bool, bool], about: dict[str, Any]
) -> _Result:
    """The masks on the grid of `image`, and what was measured on them, added to `about`."""

    def placed(array: Pixels) -> sitk.Image:
        mask = sitk.GetImageFromArray(array)
        mask.CopyInformation(image)
        return mask

    labels, territories = found.labels_on(image), found.territories_on(image)
    mask, voxel_ml = placed(labels), float(np.prod(image.GetSpacing())) / 1000
    grid = upright_grid(mask, min(sorted(mask.GetSpacing())[1], 1.5), 0)
    upright = resample(grid, mask)
    is_cut_off = lesions.liver_ml(upright, grid) is None
    outlines, numbered = lesions.outlines_of(upright, grid)
    if about["phase"] in (None, Phase.PORTAL):
        outlines = placement.with_vessel_distances(
            outlines, numbered, upright == Label.VESSEL, grid
        )
    segments, segments_ml = None, None
    if territories is None:
        about = about | {"notes": [*about["notes"], _NOT_DIVIDED]}
    else:
        segments = nifti_bytes(placed(territories * (labels > 0)), compressed=compressed[1])
        outlines = placement.with_segments(
            outlines, numbered, resample(grid, placed(territories)), grid
        )
        if not is_cut_off:
            counts = np.bincount(territories[labels > 0], minlength=len(SEGMENTS) + 1)
            segments_ml = {str(each): float(counts[each] * voxel_ml) for each in SEGMENTS}
    document = about | {
        "liver_ml": float(np.count_nonzero(labels) * voxel_ml),
        "liver_cut_off": is_cut_off,
        "segments_ml": segments_ml,
        "lesions": [
            {
                "diameter_mm": each.diameter_mm,
                "volume_ml": each.volume_ml,
                "centre_mm": each.centre_mm,
                "segments": each.segments,
                "vessel_distance_mm": each.vessel_distance_mm,
            }
            for each in outlines
        ],
        "labels": {label.name.lower(): label.value for label in Label},
        "standing": Standing.MEASURED,
    }
    return _Result(document, nifti_bytes(mask, compressed=compressed[0]), segments)
