"""A frame in which a liver was found, and what can be read from it."""

from dataclasses import dataclass

import cv2
import torch

from liverrisk.nets.steatosis import SteatosisNet
from liverrisk.nets.unet import LiverUNet
from liverrisk.records.arrays import Floats, Pixels
from liverrisk.records.standing import CannotAssess
from liverrisk.ultrasound.beam import Beam, find_beam, resized
from liverrisk.ultrasound.colour import has_colour_overlay
from liverrisk.ultrasound.contours import evidence_jpeg
from liverrisk.ultrasound.fibrosis import Signs, measure_signs
from liverrisk.ultrasound.outline import Outline, as_input, outline
from liverrisk.ultrasound.parenchyma import cleaned

_MIN_BEAM_PX = 160
_MIN_PARENCHYMA_SHARE = 0.04


@dataclass(frozen=True)
class Liver:
    beam: Beam
    outline: Outline

    def signs(self) -> Signs:
        return measure_signs(self.beam, self.outline.liver, self.outline.parenchyma)

    @torch.inference_mode()
    def through(self, network: SteatosisNet) -> tuple[Floats, Floats]:
        """The three confidences, and the features."""
        confidences, features = network(*self._inputs(network))
        return confidences[0].cpu().numpy(), features[0].cpu().numpy()

    @torch.inference_mode()
    def evidence(self, network: SteatosisNet) -> bytes:
        """A picture of which parts of the parenchyma drove the steatosis score."""
        logits = network.evidence(*self._inputs(network))[0, 0].cpu().numpy()
        rows, columns = self.beam.mask.shape
        return evidence_jpeg(
            self.beam.grey, resized(logits, (rows, columns)), self.outline.parenchyma
        )

    def _inputs(self, network: SteatosisNet) -> list[torch.Tensor]:
        image = cleaned(self.beam, self.outline.liver, self.outline.lesion)
        return [
            as_input(plane, network) for plane in (image, self.outline.parenchyma, self.beam.mask)
        ]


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
