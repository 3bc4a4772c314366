"""Show what an upload holds before any of it is stored."""

from collections import Counter, defaultdict
from functools import partial
from pathlib import PurePath
from typing import Any

import pandas as pd
import streamlit as st

from liverrisk.records.imaging import Measurement
from liverrisk.records.labs import WHOLE_ORDER, Analyte, LabStatus
from liverrisk.records.patient import id_key
from liverrisk.records.views import ViewSource
from liverrisk.ui.images import choose_view, score_caption
from liverrisk.ui.markdown import plain
from liverrisk.ui.page import Clinic, counted, download, show_jpeg
from liverrisk.ui.upload_draft import Draft
from liverrisk.ultrasound.contours import with_lesions
from liverrisk.workflows.heads import active_heads, as_read_here
from liverrisk.workflows.preview import ImageDraft, Note, Preview
from liverrisk.workflows.refusals import refused_rows_csv

_MOST_ROWS = 200
_ROWS_WITHOUT_SCROLLING = 12
_KINDS = {
    "labs": "Lab results",
    "reports": "Reports",
    "biopsies": "Biopsies",
    "outcomes": "Outcomes",
    "details": "Details",
}


def contents(preview: Preview) -> dict[str, Counter[str]]:
    """For each patient, how many of each kind of thing."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for image in preview.images:
        if image.patient_id:
            counts[image.patient_id]["Images"] += 1
    for study in preview.cts:
        if study.slices:
            counts[study.patient_id][f"CT slices of {study.day}"] += len(study.slices)
    for table in preview.tables:
        for kind, frames in table.reading.facts.items():
            for patient_id, rows in pd.concat(frames)["patient_id"].value_counts().items():
                counts[str(patient_id)][_KINDS[kind]] += rows
    return counts


def show_whose(preview: Preview) -> None:
    counts = contents(preview)
    rows = [
        {
            "Patient": person.patient_id,
            "Name": person.name or "",
            "Born": str(person.birth_date or ""),
        }
        | {
            "In this upload": ", ".join(
                f"{kind[0].lower() + kind[1:] if kind[1].islower() else kind}: {n:,}"
                for kind, n in counts[person.patient_id].items()
            )
        }
        for person in (preview.directory.people[id_key(each)] for each in list(counts)[:_MOST_ROWS])
    ]
    if rows:
        st.subheader(
            "Whose data this is" + (f": {len(counts):,} patients" if len(counts) > 1 else ""),
            anchor=False,
        )
        show_rows(rows, "whose")
    if preview.duplicate_images:
        st.info(f"Stored already: {counted(preview.duplicate_images, 'image')}.")
    waiting = [
        Note(each.source.name, each.waiting_because)
        for each in preview.images
        if each.waiting_because
    ]
    if waiting:
        st.warning(
            f"Not matched: {counted(len(waiting), 'image')}. If you save, they wait on the "
            "Imports page until someone matches them."
        )
        show_notes(waiting, "waiting")


def show_refused(preview: Preview) -> None:
    if refused := preview.refused:
        st.error(f"Refused: {counted(len(refused), 'item')}. The rest can still be saved.")
        show_notes(refused, "refused")
        download("Refused rows", partial(refused_rows_csv, preview), "refused.csv")
    if tests := preview.skipped_tests:
        names = ", ".join(name for name, _ in tests.most_common(20))
        st.caption(
            plain(f"Skipped, as pending or not used: {counted(tests.total(), 'result')} ({names}).")
        )
    if preview.skipped_files:
        with st.expander(f"Skipped: {counted(len(preview.skipped_files), 'other file')}"):
            show_notes(preview.skipped_files, "skipped")


def show_labs(preview: Preview) -> None:
    frames = [frame for table in preview.tables for frame in table.reading.facts.get("labs", [])]
    if not frames:
        return
    labs = pd.concat(frame.head(_MOST_ROWS) for frame in frames).head(_MOST_ROWS)
    held = sum(int(frame["held_because"].notna().sum()) for frame in frames)
    if held:
        st.warning(
            f"Implausible: {counted(held, 'result')}. If you save, they are held on the "
            "Imports page "
            "until someone confirms them."
        )
    rows = [_lab_row(lab) for lab in labs.itertuples()]
    with st.expander("Lab results, as they will be stored", expanded=len(rows) <= 30):
        show_rows(rows, "labs")


def _lab_row(lab: Any) -> dict[str, str]:
    """The month is spelled out, so that a swapped day and month would show."""
    analyte = None if lab.analyte == WHOLE_ORDER else Analyte(lab.analyte)
    has_value = pd.notna(lab.value)
    return {
        "Patient": lab.patient_id,
        "Date": f"{lab.date:%d %b %Y}",
        "Test": analyte.label if analyte else "Whole order",
        "As written": f"{lab.raw_value} {lab.raw_unit}",
        "Stored as": f"{lab.comparator or ''}{lab.value:.8g} {analyte.unit}"
        if analyte and has_value
        else "",
        "Note": lab.held_because
        or ("" if lab.status in (LabStatus.FINAL, LabStatus.TYPED) else lab.status),
    }


def show_contact_sheet(clinic: Clinic, draft: Draft, preview: Preview) -> None:
    filed = [image for image in preview.images if image.patient_id]
    shown, heads = [image for image in filed if image.measurements], active_heads(clinic.registry)
    if not shown:
        return
    st.subheader("Images", anchor=False)
    st.caption(
        "Check each outline and viewpoint. An image with no viewpoint counts only in the "
        "overall score."
    )
    with st.grid(5, min_column_width=210, key="contact-sheet"):
        for image in shown:
            for number, measured in enumerate(image.measurements or []):
                with st.container(gap="xsmall"):
                    _show_pane(draft, image, number, as_read_here(heads, measured))
    if len(filed) > len(shown):
        st.caption(
            f"{len(filed) - len(shown):,} more images will be scored after saving. Their "
            "viewpoints can be set on each patient's page."
        )


def _show_pane(draft: Draft, image: ImageDraft, number: int, measured: Measurement) -> None:
    pane, which = image.panes[number], (image.header.fingerprint, number)
    name = PurePath(image.source.name).name + (
        f", pane {number + 1}" if len(image.panes) > 1 else ""
    )
    if measured.preview_jpeg:
        show_jpeg(with_lesions(measured.preview_jpeg, measured.lesions), name)
    start = draft.views.get(which, (pane.viewpoint or measured.suggested_viewpoint, False))
    # The key changes only with the default, since a new key loses a choice that is on its way.
    key = f"{draft.token} {which} {draft.viewpoint} {measured.suggested_viewpoint}"
    chosen = choose_view(key, *start)
    if chosen != start or which in draft.views:
        draft.views[which] = chosen
        (pane.viewpoint, pane.excluded), pane.view_source = chosen, ViewSource.PERSON
    suggested = " · viewpoint suggested" * (chosen[0] is not None and pane.view_source is None)
    scores = score_caption(measured.reason, measured.steatosis, measured.fibrosis, measured.lesions)
    st.caption(f"{plain(f'{image.patient_id} · {image.day} · {name}')}{suggested}  \n{scores}")


def show_notes(notes: list[Note], key: str) -> None:
    show_rows([{"Where": note.source, "Why": note.reason} for note in notes[:_MOST_ROWS]], key)


def show_rows(rows: list[dict[str, str]], key: str) -> None:
    """As a table whose cells wrap, so that a reason can be read whole."""
    place = st.container(
        key=f"rows-{key}",
        height="content" if len(rows) <= _ROWS_WITHOUT_SCROLLING else 380,
        border=False,
    )
    place.table(
        [{name: plain(cell) for name, cell in row.items()} for row in rows],
        border="horizontal",
        hide_index=True,
    )
