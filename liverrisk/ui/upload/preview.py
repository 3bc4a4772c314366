"""Show what an upload holds before any of it is stored."""

from collections import Counter, defaultdict
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from liverrisk.records.conventions import Units
from liverrisk.records.facts.labs import WHOLE_ORDER, Analyte, LabStatus
from liverrisk.records.facts.patient import id_key
from liverrisk.records.imports.accounts import Counts
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import counted, download
from liverrisk.workflows.imports.ct_slices import slice_count
from liverrisk.workflows.imports.drafts import Note, Preview
from liverrisk.workflows.imports.forecast import Forecast
from liverrisk.workflows.imports.refusal_groups import RefusalGroup, group_refusals
from liverrisk.workflows.imports.refused_rows import refused_rows_csv

_MOST_ROWS = 200
_ROWS_WITHOUT_SCROLLING = 12
_KINDS = {
    "labs": "Lab results",
    "reports": "Reports",
    "biopsies": "Biopsies",
    "outcomes": "Outcomes",
    "endoscopies": "Endoscopies",
    "appointments": "Appointments",
    "details": "Details",
    "diagnoses": "Diagnoses and medicines",
}


def count_contents(preview: Preview) -> dict[str, Counter[str]]:
    """Count an upload's images, CT slices and records: by patient ID, then by the kind's label."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for image in preview.images:
        if image.patient_id:
            counts[image.patient_id]["Images"] += 1
    for study in preview.cts:
        if study.files and study.patient_id:
            kind = f"{study.modality} slices of {study.day}"
            counts[study.patient_id][kind] += slice_count(study.files)
    for table in preview.tables:
        for kind, frames in table.reading.facts.items():
            for patient_id, rows in pd.concat(frames)["patient_id"].value_counts().items():
                counts[str(patient_id)][_KINDS[kind]] += rows
    return counts


def show_whose(preview: Preview) -> None:
    """List the patients in an upload with what it holds for each, and any images left unmatched."""
    counts = count_contents(preview)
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
    if waiting := preview.unmatched:
        st.warning(
            f"Not matched: {counted(sum(each.count for each in waiting), 'image')}. If you save, "
            "they wait on the Imports page until someone matches them."
        )
        show_notes(waiting, "waiting")


def not_stored_phrases(counts: Counts) -> list[str]:
    """Phrases such as "3 refused", for each kind of record that an import does not store."""
    endings = {
        "already there": counts.duplicates,
        "held for a person to check": counts.held,
        "refused": counts.refused,
        "left out": counts.left_out,
    }
    return [f"{count:,} {ending}" for ending, count in endings.items() if count]


def show_account(forecast: Forecast) -> None:
    """Say how many records the upload has, and how many are new, held, refused and so on."""
    counts = forecast.counts
    endings = "; ".join([f"{counts.stored:,} new", *not_stored_phrases(counts)])
    st.container(key="upload-account").markdown(
        f"**{counted(counts.received, 'record')} in this upload:** {endings}."
    )


def show_refused(preview: Preview, forecast: Forecast) -> None:
    """List what in the upload cannot be stored and why, and what a rule leaves out."""
    if forecast.refused:
        st.error("These cannot be stored as they are. If you save, they wait on the Imports page.")
        show_refusal_groups(group_refusals(forecast.refused), "refused")
        download("Refused rows", partial(refused_rows_csv, preview), "refused.csv")
    if left_out := preview.left_out:
        names = ", ".join(name for (_, name), _ in left_out.most_common(8) if name)
        with st.expander(
            plain(f"Left out: {left_out.total():,}" + (f" ({names})" if names else ""))
        ):
            rows = [
                {"What": name or "rows", "How many": f"{count:,}", "Rule": rule.label}
                for (rule, name), count in left_out.most_common(_MOST_ROWS)
            ]
            show_rows(rows, "left-out")
            if preview.skipped_files:
                show_notes(preview.skipped_files, "skipped")


def show_changes(forecast: Forecast) -> None:
    """List the stored records that saving would change, with the old value beside the new."""
    if not forecast.changes:
        return
    st.subheader("What will change", anchor=False)
    if forecast.altered:
        st.warning(f"This changes or adds to {counted(forecast.altered, 'stored record')}.")
    rows = [
        {
            "Patient": each.patient_id,
            "Record": f"{each.what}, {each.day:%d %b %Y}" if each.day else each.what,
            "Now": each.before or "nothing",
            "After saving": each.after or "stops counting",
        }
        for each in forecast.changes
    ]
    show_rows(rows, "changes")
    if more := forecast.total_changes - len(rows):
        st.caption(f"And {more:,} more.")


def show_labs(preview: Preview, units: Units) -> None:
    """List the upload's first lab results, as written and as they will be stored."""
    frames = [frame for table in preview.tables for frame in table.reading.facts.get("labs", [])]
    if not frames:
        return
    labs = pd.concat(frame.head(_MOST_ROWS) for frame in frames).head(_MOST_ROWS)
    held = sum(int(frame["held_because"].notna().sum()) for frame in frames)
    if held:
        st.warning(
            f"To be checked: {counted(held, 'result')}. If you save, they are held on the "
            "Imports page until someone confirms them."
        )
    rows = [_lab_row(lab, units) for lab in labs.itertuples()]
    with st.expander("Lab results, as they will be stored", expanded=len(rows) <= 30):
        show_rows(rows, "labs")


def _lab_row(lab: Any, units: Units) -> dict[str, str]:
    """One lab result as table cells. The month is in letters, so that a swap with the day shows."""
    analyte = None if lab.analyte == WHOLE_ORDER else Analyte(lab.analyte)
    stored = [lab.interpretation] if pd.notna(lab.interpretation) else []
    if analyte and pd.notna(lab.value):
        comparator = lab.comparator if pd.notna(lab.comparator) else ""
        value = analyte.value_in(units, lab.value)
        stored.append(f"{comparator}{value:.8g} {analyte.unit_in(units)}")
    return {
        "Patient": lab.patient_id or "",
        "Date": f"{lab.date:%d %b %Y}" if pd.notna(lab.date) else "",
        "Test": analyte.label if analyte else "Whole order",
        "As written": f"{lab.raw_value} {lab.raw_unit}",
        "Stored as": ", ".join(stored),
        "Note": lab.held_because
        or ("" if lab.status in (LabStatus.FINAL, LabStatus.TYPED) else lab.status),
    }


def show_refusal_groups(groups: list[RefusalGroup], key: str) -> None:
    """Draw a table of reasons for refusal, each with how many it stands for and some examples."""
    rows = []
    for group in groups[:_MOST_ROWS]:
        heading = {"Reason": group.title, "How many": f"{group.count:,}"}
        for note in group.examples:
            rows.append(heading | {"For example": note.source, "Why": note.reason})
            heading = dict.fromkeys(heading, "")
    show_rows(rows, key)


def show_notes(notes: list[Note], key: str) -> None:
    """Draw the first notes as a table of where each problem is, and why."""
    show_rows([{"Where": note.source, "Why": note.reason} for note in notes[:_MOST_ROWS]], key)


def show_rows(rows: list[dict[str, str]], key: str) -> None:
    """Draw rows of text as a table whose cells wrap, so that a reason can be read whole."""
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
