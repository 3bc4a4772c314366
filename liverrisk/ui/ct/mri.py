"""The MRI viewer, and the key images taken in it, which are saved with the reading."""

import hashlib
from dataclasses import replace

import numpy as np
import streamlit as st

from liverrisk.records.access import Role
from liverrisk.records.facts.findings import Modality
from liverrisk.records.facts.tumour import Reading
from liverrisk.records.scans.ct import MriSeries
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import finish_change, show_jpeg
from liverrisk.ui.ct.viewer import viewer_key
from liverrisk.ui.forms import Form
from liverrisk.ui.server.frames_route import volume_address
from liverrisk.ui.viewer.slice_component import Stack, show_slices
from liverrisk.workflows.ct import key_images
from liverrisk.workflows.ct.key_images import TakenImage
from liverrisk.workflows.ct.review import OpenStudy

_IMAGES_IN_A_ROW = 4
_LONE_SLICE_MM = 5


@st.fragment
def show_mri(study: OpenStudy) -> None:
    """Draw an MRI's series, and keep for its reading any key image that a clinician takes."""
    stacks = {name: _stack(study, name, each) for name, each in study.analysis.mri_series.items()}
    marked = show_slices(
        Modality.MRI,
        list(stacks.values()),
        key=viewer_key(study),
        may_record=study.actor.has(Role.CLINICIAN),
    )
    if marked:
        name = next((n for n, each in stacks.items() if each.address == marked.address), None)
        if name is None:
            st.error("More of this MRI has just arrived. Take the key image again.")
            return
        image = key_images.take(study, name, marked.index, marked.window, marked.ends_mm)
        if image not in unsaved_images(study):
            unsaved_images(study).append(image)
        finish_change("Key image taken. It is saved with the reading.")


def unsaved_images(study: OpenStudy) -> list[TakenImage]:
    """The key images that this person has taken of an MRI since saving. Change it in place."""
    taken: list[TakenImage] = st.session_state.setdefault(f"taken {viewer_key(study)}", [])
    return taken


def count_as_work(form: Form, study: OpenStudy) -> None:
    """Make the new key images part of a form's unsaved work, which go when that is discarded."""
    key = f"taken for {viewer_key(study)}"
    if st.session_state.get(key, form.opening) != form.opening:
        unsaved_images(study).clear()
    st.session_state[key] = form.opening
    form.count_as_work("key images", bool(unsaved_images(study)))


def show_saved_images(study: OpenStudy, saved: Reading) -> None:
    """Draw the key images of a recorded reading."""
    with st.grid(_IMAGES_IN_A_ROW):
        for image in key_images.saved_images(study, saved):
            with st.container(gap="xsmall"):
                show_jpeg(image.jpeg, f"Observation {image.lesion}")
                st.caption(plain(f"Observation {image.lesion}: {image.caption}"))


def key_image_fields(
    form: Form, study: OpenStudy, saved: Reading | None, reading: Reading
) -> list[TakenImage]:
    """Draw each key image with the observation that it shows, and return those that are kept.

    `saved` is the reading that is being corrected, and `reading` the one on screen.
    """
    offered = {
        hashlib.sha256(f"{each.lesion}".encode() + each.jpeg).hexdigest(): each
        for each in (*key_images.saved_images(study, saved), *unsaved_images(study))
    }
    if not offered:
        st.caption("For the board to see a lesion, press **Take a key image** in the viewer.")
        return []
    numbers, kept = {each.number: f"Observation {each.number}" for each in reading.lesions}, []
    with st.grid(_IMAGES_IN_A_ROW):
        for place, (name, image) in enumerate(offered.items(), start=1):
            with st.container(gap="xsmall"):
                show_jpeg(image.jpeg, f"Key image {place}")
                st.caption(plain(image.caption))
                if form.checkbox(f"Leave out key image {place}", name=f"{name} out"):
                    continue
                label = f"Key image {place} shows"
                number = form.select(label, numbers, image.lesion, name=name, required=True)
                kept.append(replace(image, lesion=number))
    return kept


def _stack(study: OpenStudy, name: str, series: MriSeries) -> Stack:
    gaps_mm = np.diff(series.levels_mm)
    return Stack(
        title=series.title,
        address=volume_address(study.study.patient_key, name, study.analysis.arrays[name]),
        columns=series.shape[1],
        rows=series.shape[0],
        pixel_mm=series.pixel_mm,
        sides=series.sides,
        plane=series.plane,
        levels_mm=series.levels_mm,
        reach_mm=0.6 * float(np.median(gaps_mm) if len(gaps_mm) else _LONE_SLICE_MM),
        start=len(series.levels_mm) // 2,
        window=series.window,
    )
