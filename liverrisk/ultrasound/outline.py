"""Run the U-Net: is there a liver, where is it, and does it hold anything like a lesion?"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
import torch

from liverrisk.nets.resnet import INPUT_SHAPE, with_mirror_images, without_mirror_images
from liverrisk.nets.unet import LiverUNet
from liverrisk.records.arrays import Floats, Mask
from liverrisk.ultrasound.beam import Beam, resized
from liverrisk.ultrasound.contours import contours_of

# On the training images, livers are over 0.9 and other organs under 0.05.
_MIN_PRESENCE = 0.7
_MIN_SHARE_OF_BEAM = 0.08
_MIN_MEAN_CONFIDENCE = 0.85
# At 0.75 a few more lesions are found, but over a tenth of lesion-free images are flagged.
_LESION_PEAK_CONFIDENCE = 0.9
_MIN_LESION_SHARE_OF_BEAM = 0.002


@dataclass(frozen=True)
class Outline:
    """Masks are on the beam's grid."""

    liver: Mask
    lesion: Mask
    doubt: str | None
    """Why this should not be taken for a liver, if it should not."""

    @cached_property
    def parenchyma(self) -> Mask:
        return self.liver & ~self.lesion


def as_input(plane: Floats, network: torch.nn.Module) -> torch.Tensor:
    return torch.from_numpy(resized(plane.astype(np.float32), INPUT_SHAPE))[None, None].to(
        next(network.parameters()).device
    )


@torch.inference_mode()
def outline(network: LiverUNet, beam: Beam) -> Outline:
    maps, presence = network(with_mirror_images(as_input(beam.levelled, network)))
    rows, columns = beam.mask.shape
    liver_p, lesion_p = (
        resized(each.cpu().numpy(), (rows, columns))
        for each in without_mirror_images(maps.sigmoid())[0]
    )

    liver = np.zeros((rows, columns), np.uint8)
    if contours := contours_of((liver_p > 0.5) & beam.mask):
        cv2.drawContours(liver, [max(contours, key=cv2.contourArea)], 0, 1, cv2.FILLED)
    doubt = None
    if presence.mean().sigmoid().item() < _MIN_PRESENCE or not liver.any():
        doubt = "No liver was recognised in this image."
    elif liver.sum() < _MIN_SHARE_OF_BEAM * beam.mask.sum():
        doubt = "Too little liver is in view."
    elif liver_p[liver > 0].mean() < _MIN_MEAN_CONFIDENCE:
        doubt = "The liver could not be outlined with confidence."

    if lesion_p.max() < _LESION_PEAK_CONFIDENCE:
        return Outline(liver > 0, np.zeros_like(beam.mask), doubt)
    count, labels = cv2.connectedComponents(((lesion_p > 0.5) & (liver > 0)).astype(np.uint8))
    candidates = [
        label
        for label in range(1, count)
        if len(inside := lesion_p[labels == label]) >= _MIN_LESION_SHARE_OF_BEAM * beam.mask.sum()
        and inside.max() >= _LESION_PEAK_CONFIDENCE
    ]
    return Outline(liver > 0, np.isin(labels, candidates), doubt)
