"""Sort a study's slices into passes of the scanner, and make each a volume."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np
import SimpleITK as sitk

from liverrisk.intake.images.slice_dicom import Slice, values_of
from liverrisk.records.errors import RefusedError
from liverrisk.records.scans.arrays import Floats
from liverrisk.settings import MAX_CT_VOXELS

FEWEST_SLICES = 5
_WIDEST_GAP_MM = 20
_AIR_HU, _METAL_HU = -1024, 3071


@dataclass(frozen=True)
class Stack:
    """The slices of one pass of the CT scanner, which make one volume."""

    key: str
    description: str
    slices: list[Slice]
    """In order along their normal, with no position repeated."""
    repeats_dropped: int

    @property
    def tagged_as(self) -> str | None:
        """The part of the body that its tags name, if that is one with no liver."""
        return self.slices[0].tagged_as

    def volume(self) -> tuple[sitk.Image, list[str]]:
        """Decode the slices into a volume in Hounsfield units, with notes on what was put right.

        Gantry tilt is corrected and small gaps are filled. Raises `RefusedError` for too few
        slices, too wide a gap, too many voxels, or phases that cannot be told apart.
        """
        first, depths = self.slices[0], np.array(list(map(_depth, self.slices)))
        if len(depths) < FEWEST_SLICES:
            raise RefusedError(f"It has under {FEWEST_SLICES} slices.")
        if self.repeats_dropped >= FEWEST_SLICES:
            raise RefusedError("It holds several phases, and its headers do not tell them apart.")
        gaps = np.diff(depths)
        step_mm = float(np.median(gaps))
        if gaps.max() > _WIDEST_GAP_MM:
            raise RefusedError(f"It has a gap of {gaps.max():.0f} mm between slices.")
        count = round((depths[-1] - depths[0]) / step_mm) + 1
        if count * first.shape[0] * first.shape[1] > MAX_CT_VOXELS:
            raise RefusedError(f"It has over {MAX_CT_VOXELS // 10**6} million voxels.")
        step_mm = (depths[-1] - depths[0]) / (count - 1)
        shifts = (
            np.array([first.axes @ (each.position_mm - first.position_mm) for each in self.slices])
            / first.pixel_mm
        )
        tilted, uneven = np.abs(shifts).max() > 0.25, np.abs(gaps / step_mm - 1).max() > 0.1

        hu = np.empty((len(depths), *first.shape), np.int16)
        for index, plane in enumerate(values_of(self.slices)):
            hu[index], (across, down) = np.clip(np.round(plane), _AIR_HU, _METAL_HU), shifts[index]
            if tilted:
                move = np.array([[1, 0, across], [0, 1, down]], float)
                hu[index] = cv2.warpAffine(hu[index], move, first.shape[::-1], borderValue=_AIR_HU)
        if uneven:
            places = np.interp(depths[0] + step_mm * np.arange(count), depths, range(len(depths)))
            hu = np.stack([_between(hu, place) for place in places])
        image = sitk.GetImageFromArray(hu)
        image.SetOrigin(first.position_mm.tolist())
        image.SetSpacing((*first.pixel_mm, step_mm))
        image.SetDirection(np.column_stack([*first.axes, np.cross(*first.axes)]).ravel().tolist())
        notes = {
            "Gantry tilt was corrected.": tilted,
            f"Slices are missing: gaps of up to {gaps.max():.1f} mm were filled in.": uneven,
            f"{self.repeats_dropped} repeated slices were left out.": self.repeats_dropped,
        }
        return image, [note for note, applies in notes.items() if applies]


def stacks_of(slices: Iterable[Slice]) -> list[Stack]:
    """Sort a study's slices into stacks, one for each pass of the scanner.

    Several phases can share a series, and one phase can have many acquisition numbers.
    """
    series = defaultdict(list)
    for each in {(each.header.fingerprint, each.frame): each for each in slices}.values():
        geometry = (
            each.shape,
            np.round(each.pixel_mm, 3).tobytes(),
            (each.axes.round(2) + 0).tobytes(),
        )
        series[each.series_uid, geometry].append(each)
    stacks, numbers = [], Counter[str]()
    for (series_uid, _), members in sorted(
        series.items(), key=lambda each: (each[1][0].description, each[0])
    ):
        passes = [one for sweep in _by_acquisition(members) for one in _by_order(sweep)]
        for one in passes:
            numbers[series_uid] += 1
            distinct = {_depth(each): each for each in reversed(one)}
            name = one[0].description + (f", pass {numbers[series_uid]}" if len(passes) > 1 else "")
            ordered = [distinct[depth] for depth in sorted(distinct)]
            stacks.append(
                Stack(f"{series_uid}/{numbers[series_uid]}", name, ordered, len(one) - len(ordered))
            )
    return stacks


def _depth(each: Slice) -> float:
    """A slice's position along its normal, in millimetres."""
    return round(float(each.position_mm @ np.cross(*each.axes)), 2)


def _between(hu: Floats, place: float) -> Floats:
    """The plane at a fractional index into the volume, interpolated from its two neighbours."""
    below, share = int(place), place % 1
    above = min(below + 1, len(hu) - 1)
    return np.asarray(np.round(hu[below] * (1 - share) + hu[above] * share), np.int16)


def _sweeps(blocks: Iterable[list[Slice]]) -> Iterator[list[Slice]]:
    """Join successive blocks of slices into one sweep for as long as they cover new ground."""
    sweep: list[Slice] = []
    for block in blocks:
        old, new = (list(map(_depth, each)) for each in (sweep, block))
        if sweep and min(max(old), max(new)) > max(min(old), min(new)):
            yield sweep
            sweep = []
        sweep = sweep + block
    yield sweep


def _by_acquisition(slices: list[Slice]) -> Iterator[list[Slice]]:
    """Split slices into sweeps, starting anew where an acquisition overlaps those before it."""
    numbers = sorted({each.acquisition for each in slices})
    return _sweeps([each for each in slices if each.acquisition == number] for number in numbers)


def _by_order(slices: list[Slice]) -> list[list[Slice]]:
    """Separate passes that share an acquisition number: one after another, or taking turns."""
    runs: list[list[Slice]] = [[]]
    for each in (slices := sorted(slices, key=lambda each: each.order)):
        steps = np.diff([_depth(one) for one in (*runs[-1][-2:], each)])
        if len(steps) and (steps[-1] == 0 or abs(steps[-1] - steps[0]) > 0.1 * abs(steps[0])):
            runs.append([])
        runs[-1].append(each)
    if sum(len(run) for run in runs if len(run) >= FEWEST_SLICES) > 0.8 * len(slices):
        return list(_sweeps(runs))
    by_depth = defaultdict(list)
    for each in slices:
        by_depth[_depth(each)].append(each)
    if len(set(map(len, by_depth.values()))) > 1:
        return [slices]
    return list(map(list, zip(*by_depth.values(), strict=True)))
