"""What imports have left for a person: held results, unmatched images and inbox files."""

from pathlib import Path

import pandas as pd
import streamlit as st

from liverrisk.intake.sources import sources_at
from liverrisk.registry.inbox import InboxFile
from liverrisk.ui.markdown import plain
from liverrisk.ui.page import Clinic, counted, done, refusals, show_jpeg
from liverrisk.ui.picker import UPLOADING, patient_labels, preselect
from liverrisk.ui.upload_draft import new_draft
from liverrisk.workflows import corrections, inbox

_MOST_SHOWN = 25


def show_held_labs(clinic: Clinic, held: pd.DataFrame) -> None:
    st.caption("These count for nothing until they are confirmed. A wrong unit is the usual cause.")
    clinic.views("Held results", held["patient_id"].head(_MOST_SHOWN))
    for lab in held.head(_MOST_SHOWN).to_dict("records"):
        with st.container(border=True, horizontal=True, vertical_alignment="center"), refusals():
            written = f"{lab['raw_value']} {lab['raw_unit']}"
            st.text(
                f"{lab['patient_id']} · {lab['date']:%Y-%m-%d} · written as "
                f"{written}\n{lab['held_because']}",
                width="stretch",
            )
            if st.button("It is right", key=f"confirm {lab['fact_id']}"):
                corrections.confirm_labs(clinic.registry, clinic.actor, [lab["fact_id"]])
                done("Result confirmed.")
            if st.button("Remove", key=f"reject {lab['fact_id']}"):
                corrections.remove(
                    clinic.registry, clinic.actor, "labs", [lab["fact_id"]], "Implausible"
                )
                done("Result removed.")
    _more(len(held))


def show_waiting_images(clinic: Clinic, waiting: pd.DataFrame) -> None:
    """Images that name no patient are never grouped: one day's scans may be several people's."""
    whose = waiting["header_id"].fillna(waiting["sha256"])
    studies = [
        study
        for _, study in waiting.groupby(
            [whose, "header_name", "header_birth_date", "date"], dropna=False, sort=False
        )
    ]
    clinic.views("Images to match", waiting["header_id"].dropna().unique())
    labels = patient_labels(clinic) if studies else {}
    for study in studies[:_MOST_SHOWN]:
        first, fact_ids = study.iloc[0], study["fact_id"].tolist()
        picture, words, actions = st.container(border=True).columns([1, 2, 2])
        if jpeg := corrections.waiting_preview(clinic.registry, first["sha256"]):
            with picture:
                show_jpeg(jpeg, "An image that is waiting to be matched")
        born = first["header_birth_date"]
        words.text(
            f"{counted(study['sha256'].nunique(), 'image')} of {first['date']:%Y-%m-%d}\n"
            f"ID in the file: {first['header_id'] or 'none'}\n"
            f"Name in the file: {first['header_name'] or 'none'}\n"
            f"Born: {'not given' if pd.isna(born) else f'{born:%Y-%m-%d}'}\n"
            f"{first['waiting_because']}"
        )
        with actions, refusals():
            patient_id = st.selectbox(
                "They belong to",
                list(labels),
                None,
                labels.__getitem__,
                key=f"match {fact_ids[0]}",
                filter_mode="contains",
            )
            with st.container(horizontal=True):
                if st.button(
                    "File them", key=f"file {fact_ids[0]}", type="primary", disabled=not patient_id
                ):
                    corrections.match_images(
                        clinic.registry, clinic.actor, fact_ids, str(patient_id)
                    )
                    done(f"Filed under {patient_id}.")
                if st.button("Not our patient", key=f"discard {fact_ids[0]}"):
                    corrections.remove(
                        clinic.registry, clinic.actor, "images", fact_ids, "Not our patient"
                    )
                    done("Taken off the list.")
    _more(len(studies))


def show_inbox(clinic: Clinic, folder: Path | None, files: list[InboxFile]) -> None:
    if folder is None:
        st.caption("No folder is watched. Name one as `inbox` in the settings file.")
        return
    st.caption(
        plain(f"Watching {folder}. A subfolder uses the answers saved for the source of that name.")
    )
    if files and st.button(
        "Try them all again", help="For example, after adding patients or saving answers."
    ):
        inbox.retry(clinic.registry, clinic.actor, [file.path for file in files])
        done("They will be read again within a minute.")
    for file in files[:_MOST_SHOWN]:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            is_named = Path(file.path).is_absolute()
            name = file.path if is_named else "A file whose name was like an erased patient's"
            st.text(f"{name}\n{file.problems:,} refused. {file.first_problem}", width="stretch")
            if is_named and st.button("Open in the preview", key=f"open {file.path}"):
                new_draft(brought=sources_at(Path(file.path)))
                preselect(UPLOADING, None)
                st.switch_page("pages/upload.py")
            if st.button("Dealt with", key=f"dismiss {file.path}"):
                inbox.dismiss(clinic.registry, clinic.actor, file)
                done("Taken off the list. The file is untouched.")
    _more(len(files))


def _more(total: int) -> None:
    if total == 0:
        st.markdown("Nothing is waiting.")
    elif total > _MOST_SHOWN:
        st.caption(f"{total - _MOST_SHOWN:,} more will appear as these are dealt with.")
