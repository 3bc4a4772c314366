"""Run the CT U-Net: for each voxel, the chance of liver, of tumour and of vessel."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from liverrisk.ct.grid import bounding_box
from liverrisk.ct.version import UNET_FILE
from liverrisk.nets.inference import tune_for_inference
from liverrisk.nets.unet import SLAB, CtUNet
from liverrisk.nets.weights import load_weights
from liverrisk.records.scans.arrays import Floats, Integers, Mask
from liverrisk.records.scans.ct import NO_DATA_HU, Grid
from liverrisk.settings import shipped

PIXEL_MM, THINNEST_MM = 1.5, 2.0
WINDOW_HU = (-40, 160)
_SURVEY_MM, _FURTHEST_NEIGHBOUR_MM = 12, 6
_BATCH, _STRIDE_PX = 2, 32
_SOME_LIVER_PX = 30
_BODY_ROW_PX = 5
_MAPS = 3
_CLOSER_ZOOM, _ROUND_LIVER_MM, _BRIGHTEST_LIVER_HU = 1.25, 20, 120


@dataclass(frozen=True)
class Segmenter:
    """Runs the CT U-Net over a volume, a few slices at a time."""

    network: CtUNet
    spread: Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]] = map
    """How batches are shared among the cores."""

    def chances(self, hu: Floats, slice_mm: float) -> Floats:
        """Each voxel's chance of liver, tumour and vessel, as 3 x slices x rows x columns.

        A survey of spaced slices finds the liver first. Other slices far from it are left at 0.
        """
        chances = np.zeros((_MAPS, *hu.shape), np.float32)
        surveyed = survey_slices(len(hu), slice_mm)
        chances[:, surveyed] = self.chances_on_slices(hu, surveyed, slice_mm)
        found = surveyed[(chances[0, surveyed] > 0.5).sum(axis=(1, 2)) > _SOME_LIVER_PX]
        reach = np.abs(np.arange(len(hu))[:, None] - found).min(axis=1, initial=len(hu))
        rest = np.setdiff1d(np.flatnonzero(reach * slice_mm <= 1.5 * _SURVEY_MM), surveyed)
        if len(found) and len(rest):
            chances[:, rest] = self.chances_on_slices(hu, rest, slice_mm)
        return chances

    def chances_on_slices(self, hu: Floats, slices: Integers, slice_mm: float) -> Floats:
        """The chances on these slices alone. The air around the body is skipped."""
        rows, columns = _body_window(hu[slices])
        chances = np.zeros((_MAPS, len(slices), *hu.shape[1:]), np.float32)
        chances[:, :, rows, columns] = self._run(hu[:, rows, columns], slices, slice_mm)
        return chances

    def closer_look(self, hu: Floats, liver: Mask, grid: Grid) -> Floats:
        """The chances round a known liver: the mean of a plain look, and a magnified, reversed one.

        A bright liver is dimmed first, since its vessels would be lost at the top of the window.
        """
        chances, box = (
            np.zeros((_MAPS, *hu.shape), np.float32),
            bounding_box(liver, _ROUND_LIVER_MM, grid),
        )
        covered = hu[liver & (hu > NO_DATA_HU)]
        if not covered.size:
            return chances
        near = hu[box] * np.float32(
            _BRIGHTEST_LIVER_HU / max(np.median(covered), _BRIGHTEST_LIVER_HU)
        )
        slices, slice_mm = np.arange(len(near)), grid.spacing_mm[2]
        plain = self._run(near, slices, slice_mm)
        magnified = self._run(near[::-1], slices, slice_mm, _CLOSER_ZOOM)[:, ::-1]
        chances[(slice(None), *box)] = (plain + magnified) / 2
        return chances

    def _run(self, hu: Floats, slices: Integers, slice_mm: float, zoom: float = 1) -> Floats:
        neighbours = np.multiply(SLAB, slice_mm <= _FURTHEST_NEIGHBOUR_MM)
        height, width = (round(side * zoom) for side in hu.shape[1:])

        @torch.inference_mode()
        def run(batch: Integers) -> Floats:
            slabs = hu[np.clip(batch[:, None] + neighbours, 0, len(hu) - 1)].astype(np.float32)
            scaled = ((torch.from_numpy(slabs) - WINDOW_HU[0]) / np.ptp(WINDOW_HU)).clamp_(0, 1)
            scaled = functional.interpolate(scaled, (height, width), mode="bilinear")
            padded = functional.pad(scaled, (0, -width % _STRIDE_PX, 0, -height % _STRIDE_PX))
            device = next(self.network.parameters()).device
            logits = self.network(padded.to(device, memory_format=torch.channels_last))
            logits = functional.interpolate(
                logits[..., :height, :width], hu.shape[1:], mode="bilinear"
            )
            return np.asarray(logits.sigmoid().transpose(0, 1).cpu())

        batches = [slices[start : start + _BATCH] for start in range(0, len(slices), _BATCH)]
        return np.concatenate(list(self.spread(run, batches)), axis=1)


@cache
def shipped_network() -> CtUNet:
    """The CT U-Net that comes with LiverRisk, tuned for speed and loaded once in each process."""
    return tune_for_inference(load_weights(CtUNet(), shipped("models") / UNET_FILE))


def survey_slices(count: int, slice_mm: float) -> Integers:
    """The indices of slices about 12 mm apart, for a first look through a volume."""
    step = max(int(_SURVEY_MM / slice_mm), 1)
    return np.arange(min(step, count) // 2, count, step)


def _body_window(hu: Floats) -> tuple[slice, slice]:
    """The rows and columns that hold the body, without the air around it.

    They start on a multiple of the network's stride, so that cropping keeps its answer.
    """
    tissue = hu > WINDOW_HU[0]
    spans = (np.flatnonzero(tissue.sum(axis=axis).mean(axis=0) > _BODY_ROW_PX) for axis in (2, 1))
    rows, columns = (
        slice(span[0] // _STRIDE_PX * _STRIDE_PX, span[-1] + 1) if len(span) else slice(None)
        for span in spans
    )
    return rows, columns
