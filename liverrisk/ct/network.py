"""Run the CT U-Net: for each voxel, the chance of liver and of tumour."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from liverrisk.ct.version import UNET_FILE
from liverrisk.nets.inference import tuned
from liverrisk.nets.unet import CtUNet
from liverrisk.nets.weights import load_weights
from liverrisk.records.arrays import Floats, Integers
from liverrisk.settings import shipped

PIXEL_MM, THINNEST_MM = 1.5, 2.0
WINDOW_HU = (-40, 160)
_SURVEY_MM, _FURTHEST_NEIGHBOUR_MM = 12, 6
_BATCH, _STRIDE_PX = 2, 32
_SOME_LIVER_PX = 30
_BODY_ROW_PX = 5


@dataclass(frozen=True)
class Segmenter:
    network: CtUNet
    spread: Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]] = map
    """How batches are shared among the cores."""

    def chances(self, hu: Floats, slice_mm: float) -> Floats:
        """2 x slices x rows x columns. A survey finds the liver, and the rest is not looked at."""
        chances = np.zeros((2, *hu.shape), np.float32)
        surveyed = survey_slices(len(hu), slice_mm)
        chances[:, surveyed] = self.of_slices(hu, surveyed, slice_mm)
        found = surveyed[(chances[0, surveyed] > 0.5).sum(axis=(1, 2)) > _SOME_LIVER_PX]
        reach = np.abs(np.arange(len(hu))[:, None] - found).min(axis=1, initial=len(hu))
        rest = np.setdiff1d(np.flatnonzero(reach * slice_mm <= 1.5 * _SURVEY_MM), surveyed)
        if len(found) and len(rest):
            chances[:, rest] = self.of_slices(hu, rest, slice_mm)
        return chances

    def of_slices(
        self, hu: Floats, slices: Integers, slice_mm: float, *, crop: bool = True
    ) -> Floats:
        rows, columns = _body(hu[slices]) if crop else (slice(None), slice(None))
        gap = int(slice_mm <= _FURTHEST_NEIGHBOUR_MM)

        @torch.inference_mode()
        def run(batch: Integers) -> Floats:
            slabs = hu[np.clip(batch[:, None] + [-gap, 0, gap], 0, len(hu) - 1), rows, columns]
            height, width = slabs.shape[-2:]
            scaled = torch.from_numpy(np.interp(slabs, WINDOW_HU, (0, 1)).astype(np.float32))
            padded = functional.pad(scaled, (0, -width % _STRIDE_PX, 0, -height % _STRIDE_PX))
            logits = self.network(padded.to(next(self.network.parameters()).device))
            return np.asarray(logits[..., :height, :width].sigmoid().transpose(0, 1).cpu())

        chances = np.zeros((2, len(slices), *hu.shape[1:]), np.float32)
        batches = [slices[start : start + _BATCH] for start in range(0, len(slices), _BATCH)]
        chances[:, :, rows, columns] = np.concatenate(list(self.spread(run, batches)), axis=1)
        return chances


@cache
def shipped_network() -> CtUNet:
    return tuned(load_weights(CtUNet(), shipped("models") / UNET_FILE))


def survey_slices(count: int, slice_mm: float) -> Integers:
    step = max(int(_SURVEY_MM / slice_mm), 1)
    return np.arange(min(step, count) // 2, count, step)


def _body(hu: Floats) -> tuple[slice, slice]:
    """Without the air around it. It starts on the network's stride, to keep the answer."""
    tissue = hu > WINDOW_HU[0]
    spans = (np.flatnonzero(tissue.sum(axis=axis).mean(axis=0) > _BODY_ROW_PX) for axis in (2, 1))
    rows, columns = (
        slice(span[0] // _STRIDE_PX * _STRIDE_PX, span[-1] + 1) if len(span) else slice(None)
        for span in spans
    )
    return rows, columns
