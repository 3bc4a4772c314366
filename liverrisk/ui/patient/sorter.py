"""The screen on which a whole ultrasound study is sorted by view group, in the browser."""

from dataclasses import asdict, dataclass
from datetime import date

import streamlit as st

from liverrisk.records.history import History
from liverrisk.records.scans.organs import Placing, Unplaced
from liverrisk.records.scans.views import Viewpoint
from liverrisk.ui import forms
from liverrisk.ui.common.components import component
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import Clinic
from liverrisk.ui.forms import Form
from liverrisk.ui.patient.contact_sheet import picture_urls
from liverrisk.ui.patient.image_words import candidates_text, section_of, sorting_note
from liverrisk.workflows.patient import corrections
from liverrisk.workflows.patient.review import Review, review
from liverrisk.workflows.patient.visit_images import VisitImage, images_of, placings_to_save

_PLACINGS: dict[str, Placing] = {
    str(each): each for each in (Unplaced.UNSURE, *Viewpoint, Unplaced.LIVER, Unplaced.EXCLUDED)
}
_sorter = component(__file__)


@dataclass(frozen=True, kw_only=True)
class _Card:
    """One image in the sorter. Its texts are plain."""

    fact_id: int
    picture_url: str | None
    file_name: str
    placing: str
    note: str
    candidates: str


def sorter_dialog(clinic: Clinic, patient: Review, day: date, images: list[VisitImage]) -> None:
    """Open the sorter on these images of one visit."""
    cards = [
        _Card(
            fact_id=image.fact_id,
            picture_url=url,
            file_name=image.file_name,
            placing=str(image.placing),
            note=sorting_note(image),
            candidates=candidates_text(image),
        )
        for image, url in zip(images, picture_urls(clinic, images), strict=True)
    ]
    forms.dialog(
        f"Sort the ultrasound of {day}", _sort, clinic, patient.history, day, images, cards
    )


def _sort(
    form: Form,
    clinic: Clinic,
    history: History,
    day: date,
    images: list[VisitImage],
    cards: list[_Card],
) -> None:
    patient_id = history.patient_id
    st.markdown(f"**{plain(patient_id)}** {plain(history.patient.name or '')}")
    rows = [
        {"placing": name, "label": each.label, "section": section_of(each)}
        for name, each in _PLACINGS.items()
    ]
    # What was moved is kept here too, in case the browser draws the dialog anew.
    moved: dict[str, str] = form.remember("moved", {})
    shown = _sorter(
        data={"rows": rows, "cards": list(map(asdict, cards)), "moved": dict(moved)},
        key=f"sorter {form.opening}",
        on_moved_change=lambda: None,
    )
    moved |= shown.get("moved") or {}
    placed = {e.fact_id: _PLACINGS[moved.get(str(e.fact_id), str(e.placing))] for e in images}
    form.count_as_work("moved", any(placed[each.fact_id] != each.placing for each in images))

    def save() -> None:
        now = images_of(review(clinic.registry, patient_id, clinic.today), day)
        corrections.sort_images(
            clinic.registry, clinic.actor, placings_to_save(images, placed, now)
        )

    needs_change = not placings_to_save(images, placed, images)
    form.submit("Confirm this sorting", save, "The images are sorted.", needs_change=needs_change)
