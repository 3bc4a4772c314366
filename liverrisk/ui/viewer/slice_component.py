"""Draw the viewer of CT and MRI slices, and say what its user has marked for the server."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field

from pydantic import TypeAdapter

from liverrisk.records.facts.findings import Modality
from liverrisk.ui.viewer.assembly import assemble
from liverrisk.workflows.ct.slice_runs import SLICES_PER_RUN

_viewer = assemble("slice_viewer", "slices.js", "overlays.js", "slice_panel.js")


@dataclass(frozen=True)
class PaintedFeature:
    """A suggested feature to tint: its bit in the mask "paint", and the outlines that have it."""

    name: str
    bit: int
    numbers: list[int]


@dataclass(frozen=True, kw_only=True)
class Stack:
    """One phase or series for the viewer. Its title is plain text."""

    title: str
    address: str
    """Where its slices are fetched from."""
    columns: int
    rows: int
    pixel_mm: tuple[float, float]
    """Across, then down."""
    sides: tuple[str, str]
    """The letters for the patient's sides at the left edge and the top edge."""
    plane: str
    """Stacks with the same plane scroll together, by their `levels_mm`."""
    levels_mm: list[float]
    """Each slice's position, rising."""
    reach_mm: float
    """How far a slice can be from a level, and still be shown for it."""
    start: int
    """The slice to open at."""
    window: tuple[float, float]
    """The values that are black and white at first."""
    is_aligned: bool = False
    """It was warped to fit another phase, so its lengths are not exact."""
    masks: dict[str, str] = field(default_factory=dict)
    """The addresses of the masks for its overlays, by their names in `Analysis.arrays`."""
    features: list[PaintedFeature] = field(default_factory=list)
    parenchyma_bit: int = 0
    slices_per_run: int = SLICES_PER_RUN


@dataclass(frozen=True)
class Marked:
    """A slice of the stack at `address`, as the user saw it on asking for a box or a key image."""

    address: str
    index: int
    window: tuple[float, float]
    ends_mm: tuple[tuple[float, float], tuple[float, float]] | None
    """A calliper's ends or a box's corners: across and down from the image's top left corner."""


_MARKED = TypeAdapter(Marked)


def show_slices(
    modality: Modality,
    stacks: Sequence[Stack],
    *,
    key: str,
    may_record: bool,
    presets: Mapping[str, tuple[float, float]] | None = None,
    outlines: Mapping[str, int] | None = None,
    earlier: Sequence[Stack | None] = (),
    earlier_label: str = "",
) -> Marked | None:
    """Draw the viewer, and return what has just been marked: a box on a CT, or an MRI's key image.

    Give each study a `key` of its own. `outlines` has the slice that each button goes to, and
    `earlier` an earlier study's counterpart of each of `stacks`.
    """
    data = {
        "study": key,
        "modality": str(modality),
        "stacks": list(map(asdict, stacks)),
        "earlier": [each and asdict(each) for each in earlier],
        "earlier_label": earlier_label,
        "presets": dict(presets or {}),
        "outlines": dict(outlines or {}),
        "may_outline": may_record and modality is Modality.CT,
        "may_take_key_images": may_record and modality is Modality.MRI,
    }
    marked = _viewer(data=data, key=key, on_marked_change=lambda: None).get("marked")
    return _MARKED.validate_python(marked) if marked else None
