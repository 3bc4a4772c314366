"""Train the shipped LI-RADS assistant on nodules of known enhancement, put into real livers."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage

from liverrisk.ct import assistant_training, enhancement
from liverrisk.ct.assistant import ASSISTANT_JSON
from liverrisk.ct.assistant_training import Example
from liverrisk.ct.grid import array_spacing_mm, bounding_box, cropped_grid
from liverrisk.phantom.ct import LIVER_HU, Nodule, insert_nodule
from liverrisk.records.facts.tumour import Answer, Answers, Feature
from liverrisk.records.scans.arrays import Floats, Mask
from liverrisk.records.scans.ct import Grid, Phase
from liverrisk.training.ct.slices import ct_scans
from liverrisk.training.ultrasound.datasets import SEED

_NODULES_PER_LIVER, _LARGEST_MM, _MIXED_FROM_MM = 30, 130, 30


def train_assistant(data: Path, out: Path) -> dict[str, Any]:
    """Train the assistant on simulated nodules, and write it to `out`.

    Returns its agreement with the known answers, cross-validated by patient.
    """
    rng, examples = np.random.default_rng(SEED), []
    scans = [*ct_scans(data, held_out=False), *ct_scans(data, held_out=True)]
    for number, scan in enumerate({scan.patient: scan for scan in scans}.values()):
        hu, grid, files = scan.volume()
        box = bounding_box(scan.labels[files], 20, grid)
        hu, liver, grid = hu[box], scan.labels[files][box] == 1, cropped_grid(grid, box)
        depth_mm = ndimage.distance_transform_edt(liver, array_spacing_mm(grid))
        examples += [_example(number, hu, depth_mm, grid, rng) for _ in range(_NODULES_PER_LIVER)]
    assistant, card = assistant_training.train(examples, simulated=True)
    out.write_bytes(ASSISTANT_JSON.dump_json(assistant, indent=1) + b"\n")
    return asdict(card)


def _example(
    patient: int, hu: Floats, depth_mm: Floats, grid: Grid, rng: np.random.Generator
) -> Example:
    """Put a random nodule into a real liver, and measure its signs from an imperfect outline."""
    diameter_mm = float(
        np.exp(rng.uniform(np.log(10), np.log(min(_LARGEST_MM, 2.8 * depth_mm.max()))))
    )
    places = np.argwhere(depth_mm >= 0.35 * diameter_mm)
    place, seed = places[rng.integers(len(places))], np.zeros(hu.shape, bool)
    seed[tuple(place)] = True
    box = bounding_box(seed, diameter_mm / 2 + 18, grid)
    x, y, z = (grid.origin_mm + place[::-1] * grid.spacing_mm).tolist()
    nodule, answers = _random_nodule((x, y, z), diameter_mm, rng)
    liver, grid = depth_mm[box] > 0, cropped_grid(grid, box)

    # Only the portal phase is real. The others keep its texture, with paler vessels and new noise.
    phases, texture = {Phase.PORTAL: hu[box].copy()}, ndimage.gaussian_filter(hu[box], 0.7)
    simulated = [Phase.ARTERIAL, Phase.DELAYED] if rng.random() < 0.7 else [Phase.ARTERIAL]
    for phase in simulated:
        level = LIVER_HU[phase] + 0.4 * (texture - np.median(texture[liver]))
        noise = rng.normal(0, rng.uniform(5, 14), liver.shape)
        phases[phase] = (np.where(liver, level, texture) + noise).astype(np.float32)
    mask = insert_nodule(phases, liver, grid, nodule, rng)
    for phase in phases.keys() - {Phase.PORTAL}:
        phases[phase] = ndimage.shift(
            phases[phase], np.full(3, rng.normal(0, 0.5)), order=1, mode="nearest"
        )
    signs, _ = enhancement.measure(phases, _misdraw(mask, rng), liver & ~mask, grid)
    return Example(patient, diameter_mm, signs, answers)


def _random_nodule(
    centre_mm: tuple[float, float, float], diameter_mm: float, rng: np.random.Generator
) -> tuple[Nodule, Answers]:
    """A nodule with a random pattern of enhancement, and the true answer for each feature."""
    kind = rng.choice(
        ["hyperenhancing", "isoenhancing", "rim", "not enhancing"], p=[0.58, 0.22, 0.12, 0.08]
    )
    washout = bool(kind in ("hyperenhancing", "isoenhancing") and rng.random() < 0.6)
    capsule = bool(kind != "not enhancing" and diameter_mm > 14 and rng.random() < 0.4)
    bright, dark, level = rng.uniform(12, 60), -rng.uniform(10, 40), rng.uniform(-4, 14)
    body_hu = {
        "hyperenhancing": (bright, dark if washout else level),
        "isoenhancing": (rng.uniform(-10, 4), dark if washout else level),
        "rim": (rng.uniform(-30, 0), level),
        "not enhancing": (rng.uniform(-60, -25), rng.uniform(-90, -50)),
    }[str(kind)]
    rim_hu = (bright, rng.choice([dark, level])) if kind == "rim" else None
    necrotic_share = rng.uniform(0.1, 0.5)
    is_large = diameter_mm > _MIXED_FROM_MM
    is_necrotic = is_large and rng.random() < 0.6
    mosaic_hu = rng.uniform(0, 0.8) * bright if is_large and kind == "hyperenhancing" else 0
    capsule_hu = max(body_hu[1], 0) + rng.uniform(20, 50)
    nodule = Nodule(
        centre_mm=centre_mm,
        diameter_mm=diameter_mm,
        body_hu=(body_hu[0] - mosaic_hu, body_hu[1]),
        rim_hu=rim_hu,
        necrotic_share=necrotic_share if is_necrotic else 0.0,
        capsule_hu=capsule_hu if capsule else 0.0,
        capsule_share=rng.uniform(0.5, 1),
        dead_in_middle=rng.random() < 0.6,
        mosaic_hu=mosaic_hu,
    )
    present = {
        Feature.APHE: kind == "hyperenhancing",
        Feature.WASHOUT: washout,
        Feature.CAPSULE: capsule,
    }
    return nodule, {
        feature: Answer.PRESENT if is_so else Answer.ABSENT for feature, is_so in present.items()
    }


def _misdraw(mask: Mask, rng: np.random.Generator) -> Mask:
    """A mask that is slightly shifted and resized, as a network or a reader would outline it."""
    blurred = ndimage.gaussian_filter(mask.astype(np.float32), 1)
    return np.asarray(
        ndimage.shift(blurred, rng.normal(0, 0.4, 3), order=1)
        > rng.uniform(0.3, 0.6) * blurred.max()
    )
