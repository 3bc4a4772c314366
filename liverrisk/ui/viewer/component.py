"""Draw the ultrasound viewer, and say what its user has asked the server to do."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from enum import StrEnum

from pydantic import TypeAdapter

from liverrisk.ui.viewer.assembly import assemble

_viewer = assemble("viewer", "frames.js", "panel.js")


@dataclass(frozen=True)
class Mark:
    """A lesion candidate, in pixels of the whole image. In a clip, it is of one `frame`."""

    x: int
    y: int
    diameter: float
    frame: int | None


@dataclass(frozen=True)
class Calliper:
    """A line between two points of the whole image. With no scale, it has no `length_mm`."""

    start: tuple[float, float]
    end: tuple[float, float]
    frame: int
    length_mm: float | None

    def crosses(self, mark: Mark) -> bool:
        """Whether its middle lies within a candidate, in the frame in which that was marked."""
        middle = [(one + other) / 2 for one, other in zip(self.start, self.end, strict=True)]
        is_within = math.dist(middle, (mark.x, mark.y)) <= mark.diameter / 2
        return is_within and mark.frame in (None, self.frame)


@dataclass(frozen=True, kw_only=True)
class Picture:
    """One image for the viewer. Its texts are plain."""

    key: str
    address: str
    """Where its file's frames are fetched from."""
    pane: int
    title: str
    caption: str
    outline_px: list[list[int]]
    """The liver, as x and y in the pane."""
    marks: list[Mark]
    is_unreviewed: bool
    has_rejected_marks: bool
    has_details: bool
    lesions: dict[int, Calliper]
    """Those that have been measured in it for the reading, by their numbers."""
    earlier: list[str]
    """The keys of the last visit's pictures of the same view."""


class Wish(StrEnum):
    """What a button in the viewer can ask for."""

    ADD_LESION = "add"
    REJECT_CANDIDATES = "reject"
    RESTORE_CANDIDATES = "restore"
    DETAILS = "details"


@dataclass(frozen=True)
class Request:
    """A wish about the picture with this key. A new lesion comes with its calliper."""

    id: str
    wish: Wish
    picture: str
    calliper: Calliper | None = None


@dataclass(frozen=True)
class ViewerState:
    """What the viewer has sent. It repeats every request, so that a quick click is never lost."""

    requests: tuple[Request, ...] = ()
    has_loose_calliper: bool = False
    """A measurement is on the screen that has not been added to the reading."""


_STATE = TypeAdapter(ViewerState)


def show_viewer(
    pictures: Sequence[Picture],
    earlier: Sequence[Picture],
    *,
    start: str | None,
    may_record: bool,
    key: str,
) -> ViewerState:
    """Draw the viewer, opening at the picture `start`. Give each opening a `key` of its own."""
    data = {
        "pictures": list(map(asdict, pictures)),
        "earlier": list(map(asdict, earlier)),
        "start": start,
        "may_record": may_record,
    }
    shown = _viewer(data=data, key=key, on_sent_change=lambda: None)
    return _STATE.validate_python(shown.get("sent") or {})
