"""An upload in progress: what has been brought and said so far, until it is saved or cleared."""

import uuid
from dataclasses import dataclass, field

import streamlit as st

from liverrisk.intake.questions import Question
from liverrisk.intake.sources import Source
from liverrisk.records.imaging import Measurement
from liverrisk.records.progress import tracked
from liverrisk.records.views import Viewpoint
from liverrisk.ui.page import Clinic, progress_bar
from liverrisk.workflows.parallel import in_order
from liverrisk.workflows.preview import Choices, Preview, prepare
from liverrisk.workflows.scoring import measure

IMAGES_PREVIEWED = 48
"""The rest of a large upload is scored in the background, once it is saved."""
_KEY = "upload draft"


@dataclass
class Draft:
    token: str = field(default_factory=lambda: uuid.uuid4().hex)
    """In the key of every widget, so that a new draft starts with none of the old one's input."""
    patient_id: str | None = None
    brought: list[Source] = field(default_factory=list)
    """Files that did not come through the uploader."""
    answers: dict[str, dict[str, str]] = field(default_factory=dict)
    questions: dict[str, dict[str, Question]] = field(default_factory=dict)
    """By table. They stay on screen once answered, so that an answer can be changed."""
    views: dict[tuple[str, int], tuple[Viewpoint | None, bool]] = field(default_factory=dict)
    """What was chosen for single panes, which a choice for all of them does not undo."""
    viewpoint: Viewpoint | None = None
    """The choice for all images."""
    _measured: dict[str, list[Measurement]] = field(default_factory=dict)
    _files: object = None
    _prepared: tuple[str, Preview] | None = None

    def about_files(self, identity: object) -> None:
        """An answer about one file must not apply to another that takes its name."""
        if identity != self._files:
            self._files, self._prepared = identity, None
            self.answers.clear()
            self.questions.clear()

    def preview(self, clinic: Clinic, sources: list[Source], choices: Choices) -> Preview:
        """Read again only when the choices or the registry change; score each image once."""
        state = repr((choices, clinic.registry.latest_batch()))
        if self._prepared and self._prepared[0] == state:
            return self._prepared[1]
        with progress_bar() as progress:
            preview = prepare(clinic.registry, sources, choices, clinic.today, progress)
            filed = [image for image in preview.images if image.patient_id][:IMAGES_PREVIEWED]
            new = [image for image in filed if image.header.fingerprint not in self._measured]
            results = in_order(measure, [image.source for image in new])
            for image, measured in zip(
                tracked(new, "Outlining the liver", progress), results, strict=True
            ):
                self._measured[image.header.fingerprint] = measured
        for image in filed:
            image.measurements = self._measured[image.header.fingerprint]
        for table in preview.tables:
            self.questions.setdefault(table.name, {}).update(table.reading.questions)
        self._prepared, self.viewpoint = (state, preview), choices.viewpoint
        return preview


def current_draft() -> Draft:
    draft: Draft = st.session_state.setdefault(_KEY, Draft())
    return draft


def new_draft(patient_id: str | None = None, brought: list[Source] | None = None) -> Draft:
    draft = st.session_state[_KEY] = Draft(patient_id=patient_id, brought=brought or [])
    return draft


def draft_for(patient_id: str | None) -> Draft:
    """Files may be dropped before the patient is chosen, but never follow from one to another."""
    draft = current_draft()
    if draft.patient_id not in (None, patient_id):
        return new_draft(patient_id)
    draft.patient_id = patient_id
    return draft
