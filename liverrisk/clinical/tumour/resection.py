"""How much liver would remain after a resection, from the volumes of its segments.

The remnant's share is its volume over the whole liver's, both without tumour, since tumour does not
do the liver's work. A liver of 1,700 mL with a 200 mL tumour on the right, and 450 mL in segments 1
to 4, keeps 450 / 1,500, or 30%, after a right hepatectomy. It says nothing of how well that works.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import StrEnum

from liverrisk.records.scans.ct import SEGMENTS, SegmentVolume
from liverrisk.records.standing import CannotAssess, Standing


class Resection(StrEnum):
    """The anatomical resections, by their Brisbane 2000 names. Each leaves the caudate lobe."""

    RIGHT = "right hepatectomy"
    EXTENDED_RIGHT = "extended right hepatectomy"
    LEFT = "left hepatectomy"
    EXTENDED_LEFT = "extended left hepatectomy"
    LEFT_LATERAL = "left lateral sectionectomy"
    LEFT_MEDIAL = "left medial sectionectomy"
    RIGHT_ANTERIOR = "right anterior sectionectomy"
    RIGHT_POSTERIOR = "right posterior sectionectomy"
    CENTRAL = "central hepatectomy"

    @property
    def segments(self) -> tuple[int, ...]:
        """The segments that it removes."""
        return _REMOVES[self]


_REMOVES = {
    Resection.RIGHT: (5, 6, 7, 8),
    Resection.EXTENDED_RIGHT: (4, 5, 6, 7, 8),
    Resection.LEFT: (2, 3, 4),
    Resection.EXTENDED_LEFT: (2, 3, 4, 5, 8),
    Resection.LEFT_LATERAL: (2, 3),
    Resection.LEFT_MEDIAL: (4,),
    Resection.RIGHT_ANTERIOR: (5, 8),
    Resection.RIGHT_POSTERIOR: (6, 7),
    Resection.CENTRAL: (4, 5, 8),
}


@dataclass(frozen=True, kw_only=True)
class Remnant:
    """The liver that a resection would leave."""

    removed: tuple[int, ...]
    volume_ml: float
    """Without any tumour in it."""
    percent: float
    """Of the whole liver without its tumours."""
    tumour_left_ml: float
    """The outlined tumour that lies in the segments that remain."""
    standing: Standing = Standing.MEASURED


def remnant_after(
    removed: Resection | Collection[int], volumes: Mapping[int, SegmentVolume]
) -> Remnant | CannotAssess:
    """The remnant after a named resection, or after removing these segments (1 to 8)."""
    taken = set(removed.segments if isinstance(removed, Resection) else removed)
    if not taken or not taken < set(SEGMENTS):
        return CannotAssess("Choose from segments 1 to 8, and leave at least one.")
    working_ml = {number: each.whole_ml - each.tumour_ml for number, each in volumes.items()}
    if set(volumes) != set(SEGMENTS) or sum(working_ml.values()) <= 0:
        return CannotAssess("This CT has no volumes for the liver's segments.")
    kept = set(SEGMENTS) - taken
    volume_ml = sum(working_ml[each] for each in kept)
    return Remnant(
        removed=tuple(sorted(taken)),
        volume_ml=volume_ml,
        percent=100 * volume_ml / sum(working_ml.values()),
        tumour_left_ml=sum(volumes[each].tumour_ml for each in kept),
    )
