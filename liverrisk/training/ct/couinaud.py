"""Train the network for Couinaud's segments, on livers that are stretched and bent at random."""

from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from liverrisk.ct import couinaud
from liverrisk.nets.couinaud import LIVER_SHAPE, CouinaudNet
from liverrisk.nets.weights import save_weights
from liverrisk.training.ct.slices import SlicedScan, ct_scans
from liverrisk.training.descent import descend
from liverrisk.training.ultrasound.datasets import SEED

_STEPS, _BATCH, _LEARNING_RATE = 2400, 3, 3e-3


def train_couinaud(data: Path, weights: Path, checkpoints: Path) -> None:
    """Train the network and save it as `weights`, resuming from the `checkpoints` folder."""
    torch.manual_seed(SEED)
    network, by_patient = CouinaudNet(), dict[str, list[torch.Tensor]]()
    for scan in ct_scans(data, held_out=False):
        by_patient.setdefault(scan.patient, []).append(_framed(scan))
    patients = list(by_patient.values())

    def loss(step: int, rng: np.random.Generator) -> torch.Tensor:
        picks = [patients[at] for at in rng.choice(len(patients), _BATCH, replace=False)]
        batch = torch.stack([_altered(own[rng.integers(len(own))], rng) for own in picks])
        logits, truth = network(batch[:, :3]), functional.avg_pool3d(batch[:, 3:], 2)
        labelled = truth.sum(dim=1, keepdim=True)
        found, axes = logits.softmax(dim=1) * labelled, (0, 2, 3, 4)
        dice = 2 * (found * truth).sum(axes) / (found**2 + truth**2).sum(axes)
        entropy: torch.Tensor = -(truth * logits.log_softmax(dim=1)).sum() / labelled.sum()
        return entropy + 1 - torch.mean(dice)

    descend(network, loss, _STEPS, _LEARNING_RATE, checkpoints / "couinaud.checkpoint")
    save_weights(network, weights)


def _framed(scan: SlicedScan) -> torch.Tensor:
    """The network's three pictures of a scan and its eight true segments."""
    hu, grid, files = scan.volume()
    labels, segments = scan.labels[files], scan.segments[files]
    frame = couinaud.frame_of(labels > 0, grid)
    seen = couinaud.pictures(hu, labels > 0, labels == 2, grid, frame)
    truth = [couinaud.averaged_onto(frame, segments == each, grid) for each in range(1, 9)]
    return torch.from_numpy(np.concatenate([seen, truth]))


def _altered(planes: torch.Tensor, rng: np.random.Generator) -> torch.Tensor:
    """A framed scan, moved, stretched and bent, with other contrast and sometimes hidden veins."""

    def normal(spread: float, *shape: int) -> torch.Tensor:
        return torch.from_numpy(rng.normal(0, spread, shape).astype(np.float32))

    def smooth(spread: float, channels: int) -> torch.Tensor:
        coarse = normal(spread, 1, channels, 3, 4, 4)
        return functional.interpolate(coarse, LIVER_SHAPE, mode="trilinear", align_corners=True)

    moved = torch.eye(3, 4) + normal(0.04, 3, 4) + torch.eye(3, 4) * normal(0.05, 3, 1)
    places = functional.affine_grid(moved[None], [1, 1, *LIVER_SHAPE], align_corners=False)
    places += smooth(0.06, 3).permute(0, 2, 3, 4, 1)
    planes = functional.grid_sample(planes[None], places, align_corners=False)[0]
    planes[1] = planes[1] * rng.uniform(0.7, 1.25) + planes[0] * rng.normal(0, 0.1)
    # A tumour hides the veins in one part, and cirrhosis or an early phase in all.
    planes[2] *= rng.uniform(0.1, 1.5) * (smooth(1, 1)[0, 0] < 0.7)
    planes[1:3] += normal(0.03, 2, *LIVER_SHAPE)
    return planes
