"""Rows of ultrasound images with their scores, sent as one element.

As Streamlit's own images, captions and buttons, two visits would be half of the patient page's
elements, and would take the browser longer than its charts.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from liverrisk.ui.common.components import component
from liverrisk.ui.common.page import Clinic, inline_url
from liverrisk.ultrasound.contours import draw_lesions
from liverrisk.workflows.patient.review import preview_images
from liverrisk.workflows.patient.visit_images import VisitImage

_sheet = component(__file__)


@dataclass(frozen=True, kw_only=True)
class Tile:
    """One image on a contact sheet. Its texts are plain."""

    fact_id: int
    picture_url: str | None
    section: str
    is_set_aside: bool
    """Its section starts folded away."""
    viewpoint: str
    is_suggested: bool
    scores: str
    candidates: str
    """Empty if there is no lesion candidate."""


def picture_urls(clinic: Clinic, images: Sequence[VisitImage]) -> list[str | None]:
    """Each image's preview with its outlines, or `None` if it has none yet."""
    previews = preview_images(clinic.registry, [each.preview for each in images if each.preview])
    return [
        each.preview and inline_url(draw_lesions(previews[each.preview], each.candidates))
        for each in images
    ]


def show_contact_sheet(tiles: Sequence[Tile], key: str) -> int | None:
    """Draw the tiles, and return the `fact_id` of one whose "Look closer" has just been pressed."""
    pressed = _sheet(data=list(map(asdict, tiles)), key=key, on_closer_change=lambda: None)
    fact_id: int | None = pressed.get("closer")
    return fact_id
