"""One pane, from pixels to a measurement or to the reason there is none."""

import json
import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np
import torch

from liverrisk.nets.steatosis import EMBEDDING, SteatosisNet
from liverrisk.nets.unet import LiverUNet
from liverrisk.nets.weights import load_weights
from liverrisk.records.arrays import Floats, Pixels
from liverrisk.records.imaging import Measurement, Pane
from liverrisk.records.standing import CannotAssess
from liverrisk.settings import shipped
from liverrisk.ultrasound.beam import Beam, find_beam
from liverrisk.ultrasound.colour import has_colour_overlay
from liverrisk.ultrasound.contours import polygon, preview_jpeg
from liverrisk.ultrasound.fibrosis import Reference, Signs, measure_signs
from liverrisk.ultrasound.outline import Outline, as_input, outline
from liverrisk.ultrasound.version import ENCODER_FILE, FIBROSIS_FILE, OUTLINE_FILE, STEATOSIS_FILE

_MIN_BEAM_PX = 160
_MIN_PARENCHYMA_SHARE = 0.04
# Two threads running networks at once would only fight over the same cores.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Liver:
    """A frame in which a liver was found."""

    beam: Beam
    outline: Outline

    def signs(self) -> Signs:
        return measure_signs(self.beam, self.outline.liver, self.outline.parenchyma)

    @torch.inference_mode()
    def through(self, network: SteatosisNet) -> tuple[Floats, Floats]:
        """The three confidences, and the features."""
        planes = (self.beam.levelled(), self.outline.parenchyma, self.beam.mask)
        confidences, features = network(*map(as_input, planes))
        return confidences[0].numpy(), features[0].numpy()


def find_liver(network: LiverUNet, frame: Pixels) -> Liver | CannotAssess:
    """`frame` is grey or RGB."""
    beam = find_beam(frame if frame.ndim == 2 else cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY))
    if beam is None:
        return CannotAssess("No ultrasound beam was found in this image.")
    if frame.ndim == 3 and has_colour_overlay(frame[beam.window], beam.mask):
        return CannotAssess(
            "It has a colour overlay, such as Doppler or elastography. Only plain B-mode is scored."
        )
    if min(beam.mask.shape) < _MIN_BEAM_PX:
        return CannotAssess(f"The beam is under {_MIN_BEAM_PX} pixels across: too small to score.")
    found = outline(network, beam)
    if found.doubt:
        return CannotAssess(found.doubt)
    if found.parenchyma.sum() < _MIN_PARENCHYMA_SHARE * beam.mask.sum():
        return CannotAssess(
            "A possible lesion fills the liver in view, leaving too little to score."
        )
    return Liver(beam, found)


@dataclass(frozen=True)
class Scorer:
    unet: LiverUNet
    steatosis: SteatosisNet
    reference: Reference

    @classmethod
    def from_folder(cls, folder: Path) -> "Scorer":
        steatosis = SteatosisNet()
        load_weights(steatosis.encoder, folder / ENCODER_FILE)
        load_weights(steatosis.head, folder / STEATOSIS_FILE)
        return cls(
            load_weights(LiverUNet(), folder / OUTLINE_FILE),
            steatosis,
            Reference(**json.loads((folder / FIBROSIS_FILE).read_text())),
        )

    def score(self, pane: Pane) -> tuple[Measurement, Liver | None]:
        """A clip's frames are averaged, so it counts as one image. Its outline is one frame's."""
        frames = pane.frames_rgb
        if pane.unscorable:
            return _refusal(pane.unscorable, frames), None
        with _ONE_AT_A_TIME:
            found = [find_liver(self.unet, frame) for frame in frames]
            livers = [each for each in found if isinstance(each, Liver)]
            refusals = [each for each in found if isinstance(each, CannotAssess)]
            if len(refusals) > len(livers):
                return _refusal(refusals[0].reason, frames), None
            confidences, features = (
                np.mean(each, axis=0)
                for each in zip(*(liver.through(self.steatosis) for liver in livers), strict=True)
            )
        each_frame = [liver.signs() for liver in livers]
        signs = Signs(
            _mean([each.coarseness for each in each_frame]),
            _mean([each.roughness for each in each_frame]),
        )
        shown = livers[len(livers) // 2]
        measurement = Measurement(
            steatosis=float(confidences.mean()),
            confidences=tuple(confidences.tolist()),
            fibrosis=self.reference.index(signs),
            coarseness=signs.coarseness,
            roughness=signs.roughness,
            embedding=features[EMBEDDING],
            outline_px=polygon(shown.beam.on_image(shown.outline.liver)),
            preview_jpeg=preview_jpeg(shown.beam.grey, shown.outline.liver),
        )
        return measurement, shown


@cache
def shipped_scorer() -> Scorer:
    return Scorer.from_folder(shipped("models"))


def _refusal(reason: str, frames: tuple[Pixels, ...]) -> Measurement:
    return Measurement(reason, preview_jpeg=preview_jpeg(frames[0]) if frames else None)


def _mean(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
