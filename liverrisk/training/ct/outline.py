"""Train the CT U-Net to outline the liver, its tumours and its vessels."""

from collections import Counter
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from liverrisk.nets.unet import SLAB, CtUNet
from liverrisk.nets.weights import save_weights, use_channels_last
from liverrisk.records.scans.arrays import Floats
from liverrisk.training.ct.crops import training_crop
from liverrisk.training.ct.slices import SlicedScan, ct_scans
from liverrisk.training.descent import descend, outline_loss
from liverrisk.training.imagenet import load_imagenet_resnet
from liverrisk.training.ultrasound.datasets import SEED

_STEPS, _LEARNING_RATE = 5300, 1.2e-3
_BATCHES = ((8, 128), (8, 128), (5, 192))
"""The number of crops and their side in pixels, by turns. Large ones show where the liver lies."""
_SHARE_BY_LABEL = {2: 0.36, 1: 0.53, 0: 0.11}
"""How often a slice is drawn that has tumour, that has only liver, and that has neither."""


def train_ct_outline(data: Path, weights: Path, checkpoints: Path) -> None:
    """Train the CT U-Net and save it as `weights`, resuming from the `checkpoints` folder."""
    torch.manual_seed(SEED)
    network = CtUNet()
    load_imagenet_resnet(network.encoder)
    use_channels_last(network)
    scans = ct_scans(data, held_out=False)
    places = [(scan, index) for scan in scans for index in range(len(scan.grey))]
    chances = _chances(scans)

    def loss(step: int, rng: np.random.Generator) -> torch.Tensor:
        count, side_px = _BATCHES[step % len(_BATCHES)]
        picks = [places[pick] for pick in rng.choice(len(places), count, p=chances)]
        batch = torch.from_numpy(
            np.stack([training_crop(scan, at, side_px, rng) for scan, at in picks])
        )
        slabs = batch[:, : len(SLAB)].contiguous(memory_format=torch.channels_last)
        return _loss(network(slabs).contiguous(), batch[:, len(SLAB) :])

    descend(network, loss, _STEPS, _LEARNING_RATE, checkpoints / "ct.checkpoint")
    save_weights(network, weights)


def _loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """The loss for liver and tumour, for each crop's tumours alone, and for vessels where known.

    Over a whole batch, one large tumour would outweigh every small one.
    """
    _, tumour, vessel, known = targets.unbind(dim=1)
    has_tumour = tumour.sum(dim=(1, 2)) > 8
    by_crop = _dice_loss(logits[:, 1].sigmoid(), tumour, (1, 2)) * has_tumour
    vessel_dice = _dice_loss(logits[:, 2].sigmoid() * known, vessel * known, (0, 1, 2))
    vessel_entropy = functional.binary_cross_entropy_with_logits(logits[:, 2], vessel, known)
    return (
        2 * outline_loss(logits[:, :2], targets[:, :2])
        + 0.4 * by_crop.sum() / has_tumour.sum().clamp(min=1)
        + 0.7 * vessel_dice
        + 4 * vessel_entropy
    )


def _dice_loss(chance: torch.Tensor, truth: torch.Tensor, axes: tuple[int, ...]) -> torch.Tensor:
    return 1 - (2 * (chance * truth).sum(axes) + 1) / ((chance + truth).sum(axes) + 1)


def _chances(scans: list[SlicedScan]) -> Floats:
    """Each slice's chance of being drawn for training.

    A scan's chance grows only slowly with its slices, and is shared with the patient's other
    scans, so that neither thin slices nor repeated visits dominate.
    """
    repeats = Counter(scan.patient for scan in scans)
    own = [1.3 if scan.vessels is not None else 1 / repeats[scan.patient] for scan in scans]
    total = np.zeros(sum(len(scan.grey) for scan in scans))
    for label, share in _SHARE_BY_LABEL.items():
        of_kind = [scan.labels.max(axis=(1, 2)) == label for scan in scans]
        weights = np.concatenate(
            [by * each / max(each.sum(), 1) ** 0.65 for by, each in zip(own, of_kind, strict=True)]
        )
        total += share * weights / weights.sum()
    return np.asarray(total / total.sum())
