"""Measure the CT networks, with their clean-up, on patients whom they were not trained on."""

from pathlib import Path
from typing import Any

import numpy as np

from liverrisk.clinical.tumour.resection import Remnant, Resection, remnant_after
from liverrisk.ct import lesions, placement
from liverrisk.ct.grid import as_image
from liverrisk.ct.network import Segmenter
from liverrisk.ct.segmentation import segment
from liverrisk.nets.couinaud import CouinaudNet
from liverrisk.nets.unet import CtUNet
from liverrisk.records.scans.arrays import Mask, Pixels
from liverrisk.records.scans.ct import SEGMENTS, Grid, Label, Outline
from liverrisk.training.ct.arterial_only import find_arterial_nodules
from liverrisk.training.ct.slices import SlicedScan, ct_scans

_SIZES_MM = {"under 10 mm": (0, 10), "10 to 20 mm": (10, 20), "20 mm or more": (20, np.inf)}
_FOUND_SHARE = 0.1
"""A lesion is found if this share of it is marked. A mark with less of it on a lesion is false."""


def evaluate_ct(data: Path, network: CtUNet, divider: CouinaudNet) -> dict[str, Any]:
    """The figures for each held-out scan, and over them all."""
    scans = {
        scan.name: _evaluate_scan(scan, Segmenter(network), divider)
        for scan in ct_scans(data, held_out=True)
    }
    return {"overall": summarise(list(scans.values())), "scans": scans}


def summarise(scans: list[dict[str, Any]]) -> dict[str, Any]:
    """Mean Dice over the scans that have each structure, and counts over all their lesions."""
    figures: dict[str, Any] = {}
    for name in ("liver", "tumour", "vessels", "segments"):
        known = [each["dice"][name] for each in scans if each["dice"].get(name) is not None]
        figures[name] = {"dice": float(np.mean(known)) if known else None, "scans": len(known)}
    shared_ml, both_ml = np.sum([each["tumour_shared_and_both_ml"] for each in scans], axis=0)
    figures["tumour"]["pooled_dice"] = 2 * shared_ml / both_ml
    listed = [lesion for each in scans for lesion in each["lesions"]]
    for size, (least_mm, under_mm) in _SIZES_MM.items():
        found = [each["found"] for each in listed if least_mm <= each["mm"] < under_mm]
        figures[f"lesions {size}"] = {"found": sum(found), "of": len(found)}
    figures["false_marks"] = sum(len(each["false_marks_mm"]) for each in scans)
    return figures


def compare_tumours(found: Pixels, truth: Pixels, grid: Grid) -> dict[str, Any]:
    """How two label volumes agree on the liver and its tumours, overall and lesion by lesion."""
    marked, tumour = found == Label.TUMOUR, truth == Label.TUMOUR
    (real, real_numbers), (marks, mark_numbers) = (
        lesions.outlines_of(each, grid) for each in (truth, found)
    )
    voxel_ml = np.prod(grid.spacing_mm) / 1000
    return {
        "dice": {
            "liver": _dice(found > 0, truth > 0),
            "tumour": _dice(marked, tumour) if tumour.any() else None,
        },
        "tumour_shared_and_both_ml": [
            (marked & tumour).sum() * voxel_ml,
            (marked.sum() + tumour.sum()) * voxel_ml,
        ],
        "lesions": [
            {
                "mm": each.diameter_mm,
                "found": bool(marked[real_numbers == each.number].mean() >= _FOUND_SHARE),
            }
            for each in real
        ],
        "false_marks_mm": [
            each.diameter_mm
            for each in marks
            if tumour[mark_numbers == each.number].mean() < _FOUND_SHARE
        ],
    }


def _evaluate_scan(scan: SlicedScan, segmenter: Segmenter, divider: CouinaudNet) -> dict[str, Any]:
    hu, grid, files = scan.volume()
    image, truth, segments = as_image(hu, grid), scan.labels[files], scan.segments[files]
    segmentation = segment(segmenter, image, divider)
    labels, territories = segmentation.labels_on(image), segmentation.territories_on(image)
    assert territories is not None
    figures = compare_tumours(labels, truth, grid)
    figures["segment_dice"] = [
        _dice((territories == each) & (labels > 0), segments == each) for each in SEGMENTS
    ]
    figures["dice"]["segments"] = float(np.mean(figures["segment_dice"]))
    if scan.vessels is not None:
        truth[scan.vessels[files] & (truth == Label.LIVER)] = Label.VESSEL
        figures["dice"]["vessels"] = _dice(labels == Label.VESSEL, truth == Label.VESSEL)
    for lesion, by_model, real in zip(
        figures["lesions"],
        _placed(truth, labels, territories, grid),
        _placed(truth, truth, segments, grid),
        strict=True,
    ):
        lesion["segments"] = [by_model.segments, real.segments]
        lesion["vessel_distance_mm"] = [by_model.vessel_distance_mm, real.vessel_distance_mm]
    figures["remnant_percent"] = {
        each: [_remnant(each, labels, territories, grid), _remnant(each, truth, segments, grid)]
        for each in (Resection.RIGHT, Resection.EXTENDED_RIGHT, Resection.LEFT)
    }
    figures["simulated_arterial_phase"] = find_arterial_nodules(
        segmentation, segmenter, image, truth
    )
    return figures


def _placed(truth: Pixels, labels: Pixels, territories: Pixels, grid: Grid) -> list[Outline]:
    """The true lesions, placed by these segments and by the vessels in `labels`."""
    outlines, numbered = lesions.outlines_of(truth, grid)
    outlines = placement.with_segments(outlines, numbered, territories, grid)
    return placement.with_vessel_distances(outlines, numbered, labels == Label.VESSEL, grid)


def _remnant(resection: Resection, labels: Pixels, territories: Pixels, grid: Grid) -> float:
    remnant = remnant_after(resection, placement.segment_volumes(labels, territories, grid))
    assert isinstance(remnant, Remnant)
    return remnant.percent


def _dice(found: Mask, truth: Mask) -> float:
    return float(2 * (found & truth).sum() / (found.sum() + truth.sum()))
