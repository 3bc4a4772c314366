"""Sort an MRI's slices into stacks to scroll through. Nothing is resampled, and none is dropped."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator

import numpy as np

from liverrisk.intake.images.slice_dicom import Slice, values_of
from liverrisk.records.scans.arrays import Floats, Integers
from liverrisk.records.scans.ct import MRI_BRIGHTEST, MriSeries

_SIDES = ("RL", "AP", "FH")
"""Along each of the patient's axes, the side that it runs from and the side that it runs to."""
_WINDOW_PERCENTILES = (0.5, 99.5)


def mri_stacks(slices: Iterable[Slice]) -> Iterator[tuple[str, list[Slice]]]:
    """Each stack's title, and its slices in order of level, with no level repeated.

    A series that holds several echoes, b-values or times gives a stack for each.
    """
    distinct = {(each.header.fingerprint, each.frame): each for each in slices}.values()
    in_order = sorted(distinct, key=lambda each: (each.series_number, each.series_uid, each.order))
    titles = Counter[str]()
    for series in _grouped(in_order, lambda each: (each.series_uid, _geometry(each))):
        parts = _without_repeats(series)
        for part in parts:
            differences = [
                own
                for own, *others in zip(*(e[0].weighting for e in (part, *parts)), strict=True)
                if own and len(set(others)) > 1
            ]
            title = ", ".join([part[0].description, *differences])
            titles[title] += 1
            number = f" ({titles[title]})" if titles[title] > 1 else ""
            yield title + number, sorted(part, key=_level_mm)


def decoded(title: str, slices: list[Slice]) -> tuple[MriSeries, Integers]:
    """A stack's description and its values, scaled to `MRI_BRIGHTEST`, since they have no unit."""
    first, values = slices[0], np.empty((len(slices), *slices[0].shape), np.float32)
    for index, plane in enumerate(values_of(slices)):
        values[index] = plane
    values *= MRI_BRIGHTEST / (max(values.max(), -values.min()) or 1)
    black, white = np.percentile(values[:, ::4, ::4], _WINDOW_PERCENTILES).tolist()
    left, top = (_SIDES[np.abs(axis).argmax()][_runs_backwards(axis)] for axis in first.axes)
    series = MriSeries(
        title=title,
        shape=first.shape,
        pixel_mm=first.pixel_mm,
        sides=(left, top),
        plane=f"{first.frame_of_reference} {(_normal(first).round(2) + 0).tolist()}",
        levels_mm=list(map(_level_mm, slices)),
        window=(black, max(white, black + 2)),
    )
    return series, values.round().astype(np.int16)


def _without_repeats(series: list[Slice]) -> list[list[Slice]]:
    """Split a series until no part repeats a level: by weighting, acquisition, and then order.

    A series with no repeats stays whole, since one stack can take several breath-holds.
    """
    seen = Counter[Hashable]()

    def turn(each: Slice) -> int:
        seen[place := (each.weighting, each.acquisition, _level_mm(each))] += 1
        return seen[place]

    parts = [series]
    for key in (lambda each: each.weighting, lambda each: each.acquisition, turn):
        parts = [
            piece
            for part in parts
            for piece in (
                [part] if len(set(map(_level_mm, part))) == len(part) else _grouped(part, key)
            )
        ]
    return parts


def _grouped(slices: list[Slice], key: Callable[[Slice], Hashable]) -> list[list[Slice]]:
    groups = defaultdict(list)
    for each in slices:
        groups[key(each)].append(each)
    return list(groups.values())


def _geometry(each: Slice) -> Hashable:
    return each.shape, np.round(each.pixel_mm, 3).tobytes(), (each.axes.round(2) + 0).tobytes()


def _runs_backwards(direction: Floats) -> bool:
    """Whether a direction runs against the patient's axis that it is nearest to."""
    return bool(direction[np.abs(direction).argmax()] < 0)


def _normal(each: Slice) -> Floats:
    """The direction through a slice, the same whichever way up the slice is."""
    normal = np.cross(*each.axes)
    return -normal if _runs_backwards(normal) else normal


def _level_mm(each: Slice) -> float:
    return round(float(each.position_mm @ _normal(each)), 2)
