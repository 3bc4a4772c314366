"""Segment a CT with no registry."""

from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk

from liverrisk.ct import lesions, phases
from liverrisk.ct.grid import on, upright
from liverrisk.ct.segmentation import NO_LIVER, segment
from liverrisk.intake.ct_dicom import CtSlice, read_ct_slice
from liverrisk.intake.ct_stacks import stacks_of
from liverrisk.intake.image_file import UnusedImageError
from liverrisk.intake.nifti import nifti_bytes, read_nifti
from liverrisk.intake.sources import Kind, sources_at, unpacked
from liverrisk.records.ct import OUTLINED_ON, Label
from liverrisk.records.errors import RefusedError
from liverrisk.records.progress import Progress, tracked
from liverrisk.records.standing import Standing
from liverrisk.workflows.ct_analysis import segmenter, survey


def segment_file(path: Path, out: Path, progress: Progress) -> dict[str, Any]:
    """Write the mask on the input's grid, and return the command's JSON."""
    if not path.exists():
        raise RefusedError(f"There is nothing at {path}.")
    if out.exists() and out.samefile(path):
        raise RefusedError("The mask would overwrite the CT. Give --out another name.")
    is_nifti = path.name.lower().endswith((".nii", ".nii.gz"))
    image, about = (
        (_nifti(path), {"series": None, "phase": None, "notes": []})
        if is_nifti
        else _dicom(path, progress)
    )
    for _ in tracked([image], "Outlining the liver", progress):
        mask = sitk.GetImageFromArray(segment(segmenter(), image).labels_on(image))
    mask.CopyInformation(image)
    out.write_bytes(nifti_bytes(mask, compressed=out.suffix == ".gz"))

    grid = upright(mask, min(sorted(mask.GetSpacing())[1], 1.5), 0)
    labels = on(grid, mask)
    in_view_ml = (
        np.count_nonzero(sitk.GetArrayViewFromImage(mask)) * np.prod(mask.GetSpacing()) / 1000
    )
    return {
        **about,
        "liver_ml": float(in_view_ml),
        "liver_cut_off": lesions.liver_ml(labels, grid) is None,
        "lesions": [
            {
                "diameter_mm": each.diameter_mm,
                "volume_ml": each.volume_ml,
                "centre_mm": each.centre_mm,
            }
            for each in lesions.outlines_of(labels, grid)[0]
        ],
        "labels": {label.name.lower(): label.value for label in Label},
        "standing": Standing.MEASURED,
    }


def _nifti(path: Path) -> sitk.Image:
    image = read_nifti(path)
    values = sitk.GetArrayViewFromImage(image)
    if not values.min() < 0:
        raise RefusedError("Its values are not Hounsfield units: air and fat would be under 0.")
    hu: sitk.Image = sitk.Clamp(image, sitk.sitkInt16, -1024, 3071)
    return hu


def _dicom(path: Path, progress: Progress) -> tuple[sitk.Image, dict[str, Any]]:
    """Of several phases, the portal one is taken."""
    files = [
        source for each in sources_at(path) for source, kind in unpacked(each) if kind is Kind.DICOM
    ]
    slices, notes = list[CtSlice](), []
    for source in tracked(files, "Reading the CT", progress):
        try:
            slices += filter(None, [read_ct_slice(source)])
        except UnusedImageError:
            continue
        except RefusedError as error:
            notes.append(f"{source.name}: {error}")
    if not slices:
        raise RefusedError(notes[0] if notes else "No axial CT slices were found there.")
    if len({(each.study_uid, each.header.patient_id) for each in slices}) > 1:
        raise RefusedError("There is more than one CT study there. Give the folder of one.")
    stacks = {stack.key: stack for stack in stacks_of(slices)}
    series = [
        survey(stack)[0]
        for stack in tracked(list(stacks.values()), "Identifying the phases", progress)
    ]
    if not (proposed := phases.propose(series)):
        raise RefusedError(
            NO_LIVER if any(each.slice_mm for each in series) else series[0].notes[0]
        )
    phase = next(each for each in OUTLINED_ON if each in proposed)
    image, own = stacks[proposed[phase]].volume()
    return image, {
        "series": stacks[proposed[phase]].description,
        "phase": phase,
        "notes": notes + own,
    }
