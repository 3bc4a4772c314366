"""Read the public CT scans: windowed JPEG slices, with outlines, segments and some vessels."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from liverrisk.ct.network import WINDOW_HU
from liverrisk.records.scans.arrays import Floats, Integers, Mask, Pixels
from liverrisk.records.scans.ct import Grid
from liverrisk.training.ultrasound.datasets import read_grey

_HELD_OUT = {"scan16", "scan30", "scan37", "scan42", "scan47", "scan50"}
"""Six patients, with large, small and no tumours. Five have their vessels outlined."""
_SAME_PATIENT = {
    "scan08": "scan07",
    "scan09": "scan07",
    "scan10": "scan07",
    "scan12": "scan11",
    "scan15": "scan14",
    "scan23": "scan22",
}
"""The set names no patients, but these scans plainly repeat another's anatomy."""
_FILES_APART = 2
"""Near the liver, every second slice has a file. Beyond it, fewer do."""


@dataclass(frozen=True, kw_only=True)
class SlicedScan:
    """One public CT scan, as a stack of windowed slices with their true labels."""

    name: str
    patient: str
    pixel_mm: float
    slice_mm: float
    """The distance between slices near the liver."""
    heights_mm: Floats
    grey: Pixels
    labels: Pixels
    """1 is liver and 2 is tumour."""
    segments: Pixels
    vessels: Mask | None

    def nearest(self, heights_mm: Floats) -> Integers:
        """The index of the slice that is nearest to each height."""
        return np.asarray(np.abs(heights_mm[:, None] - self.heights_mm).argmin(axis=1))

    def grey_at(self, heights_mm: Floats) -> Floats:
        """Slices at any heights, from 0 to 1, interpolated between those that have files."""
        places = np.interp(heights_mm, self.heights_mm, np.arange(len(self.grey)))
        below, above = np.floor(places).astype(int), np.ceil(places).astype(int)
        share = (places - below).astype(np.float32)[:, None, None]
        return np.asarray((self.grey[below] * (1 - share) + self.grey[above] * share) / 255)

    def volume(self) -> tuple[Floats, Grid, Integers]:
        """The scan in Hounsfield units on an even grid, and the nearest file to each slice."""
        start_mm = self.heights_mm[self.labels.any(axis=(1, 2))][0] % self.slice_mm
        heights_mm = np.arange(start_mm, self.heights_mm[-1] + 0.01, self.slice_mm)
        hu = self.grey_at(heights_mm) * (WINDOW_HU[1] - WINDOW_HU[0]) + WINDOW_HU[0]
        slices, rows, columns = hu.shape
        spacing_mm = (self.pixel_mm, self.pixel_mm, self.slice_mm)
        return hu, Grid((0, 0, 0), spacing_mm, (columns, rows, slices)), self.nearest(heights_mm)


def ct_scans(data: Path, *, held_out: bool) -> list[SlicedScan]:
    """Read the scans of the held-out patients, or those for training."""
    with (data / "ct" / "scans.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if (row["scan"] in _HELD_OUT) == held_out]
    return [_read(data / "ct" / "liver-slices" / row["scan"], row) for row in rows]


def _read(folder: Path, row: dict[str, str]) -> SlicedScan:
    paths = sorted(folder.glob("*.jpg"), key=lambda path: int(path.stem))
    grey, step_mm = np.stack([read_grey(path) for path in paths]), float(row["slice_step_mm"])

    def drawn(kind: str) -> Pixels:
        files = [path.with_name(f"{path.stem}_{kind}.png") for path in paths]
        return np.stack([read_grey(each) if each.exists() else 0 * grey[0] for each in files])

    return SlicedScan(
        name=folder.name,
        patient=_SAME_PATIENT.get(folder.name, folder.name),
        pixel_mm=float(row["pixel_mm"]),
        slice_mm=_FILES_APART * step_mm,
        heights_mm=np.array([int(path.stem) - int(paths[0].stem) for path in paths]) * step_mm,
        grey=grey,
        labels=drawn("mask"),
        segments=drawn("segments"),
        vessels=drawn("vessels") > 0 if row["vessels"] == "yes" else None,
    )
