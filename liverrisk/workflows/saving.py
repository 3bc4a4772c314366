"""Store a previewed import: the images' bytes first, then all of its facts in one transaction."""

from dataclasses import dataclass, field
from datetime import date
from pathlib import PurePath

import pandas as pd

from liverrisk.intake.text import quoted
from liverrisk.records.access import Actor, Role
from liverrisk.records.errors import RefusedError
from liverrisk.records.patient import DETAILS
from liverrisk.records.progress import Progress, silent, tracked
from liverrisk.registry import ct, facts, images, patients
from liverrisk.registry.database import Batch, Registry
from liverrisk.registry.images import ImageRow
from liverrisk.ultrasound.version import model_version
from liverrisk.workflows.preview import TYPED, ImageDraft, Note, Preview, TableDraft

_NAMES_IN_LABEL = 3


@dataclass
class Summary:
    """Counts are of image files and of rows; a row with several results counts once for each."""

    batch_id: int | None = None
    stored: int = 0
    duplicates: int = 0
    skipped: int = 0
    held: int = 0
    refused: list[Note] = field(default_factory=list)
    holds: list[Note] = field(default_factory=list)
    """Why each held item is held."""

    def count(self, offered: int, added: int, *, held: bool = False) -> None:
        self.duplicates += offered - added
        if held:
            self.held += added
        else:
            self.stored += added


def save(
    registry: Registry, preview: Preview, actor: Actor, today: date, progress: Progress = silent
) -> Summary:
    """Safe to repeat: whatever is there already counts as a duplicate."""
    actor.require(Role.CLINICIAN)
    summary = Summary(
        duplicates=preview.duplicate_images,
        skipped=len(preview.skipped_files) + preview.skipped_tests.total(),
        refused=preview.refused,
    )
    stored_files = []
    for draft in tracked(preview.images, "Storing images", progress):
        try:
            with draft.source.open() as stream:
                sha256 = registry.files.put(stream)
        except RefusedError as error:
            summary.refused.append(Note(draft.source.name, str(error)))
            continue
        stored_files.append((draft, sha256))
        if draft.measurements:
            images.save_measurements(registry, sha256, draft.measurements, model_version())

    cts = [
        (
            study,
            [
                (registry.files.put_bytes(each.source.read()), each.header.fingerprint)
                for each in tracked(study.slices, "Storing CT", progress)
            ],
        )
        for study in preview.cts
        if study.slices
    ]

    with registry.batch(actor, _label(preview.names), is_import=True) as batch:
        for table in tracked(preview.tables, "Storing tables", progress):
            _save_table(batch, table, summary, today)
        if stored_files:
            _save_images(registry, batch, stored_files, summary)
        for study, files in cts:
            summary.count(
                len(files), ct.append(batch, study.patient_id, study.day, study.study_uid, files)
            )
    summary.batch_id = batch.batch_id if batch.facts else None
    return summary


def not_assessed(registry: Registry, summary: Summary) -> list[Note]:
    """The import's images that were kept without a score, once they have been through scoring."""
    if summary.batch_id is None:
        return []
    return [Note(*row) for row in images.not_assessed(registry, summary.batch_id, model_version())]


def _save_table(batch: Batch, draft: TableDraft, summary: Summary, today: date) -> None:
    reading = draft.reading
    new_ids = patients.register(batch, reading.patients) if len(reading.patients) else set()
    for kind, frames in reading.facts.items():
        rows = pd.concat(frames)
        if kind == "details":
            news = patients.append_details(batch, rows, today)
            for position, detail, value, standing in patients.contradicted(batch):
                where = f"{draft.name}, {draft.table.sheet.row_word} {rows.index[position]}"
                reason = (
                    f"{DETAILS[detail].label} was {quoted(value)} once, and is now "
                    f"{quoted(standing or 'unknown')}. It was not changed back, in case this list "
                    "is the older. If it is right, edit the patient."
                )
                summary.refused.append(Note(where, reason))
            new_rows = set(rows.index[sorted(news)])
            new_rows.update(
                reading.patients.drop_duplicates().loc[lambda ids: ids.isin(new_ids)].index
            )
            summary.count(rows.index.nunique(), len(new_rows))
            continue
        is_held = rows["held_because"].notna() if kind == "labs" else pd.Series(False, rows.index)
        for held, part in ((False, rows[~is_held]), (True, rows[is_held])):
            if len(part):
                added = facts.append(batch, kind, part, typed=draft.name == TYPED)
                summary.count(len(part), added, held=held)
                if held and added:
                    summary.holds += [
                        Note(f"{draft.name}, {draft.table.sheet.row_word} {row}", reason)
                        for row, reason in part["held_because"].items()
                    ]


def _save_images(
    registry: Registry, batch: Batch, files: list[tuple[ImageDraft, str]], summary: Summary
) -> None:
    # Looked up again, now under the write lock: another import may have stored them meanwhile.
    owners = images.owners(registry)
    rows: list[ImageRow] = []
    for draft, sha256 in files:
        header, waits = draft.header, draft.patient_id is None
        known = owners.get(header.fingerprint) or (waits and header.fingerprint in owners)
        summary.count(1, 0 if known else 1, held=waits)
        if known:
            continue
        if draft.waiting_because:
            summary.holds.append(Note(draft.source.name, draft.waiting_because))
        rows += [
            ImageRow(
                draft.patient_id,
                draft.day,
                sha256,
                number,
                header.fingerprint,
                PurePath(draft.source.name).name,
                scanner=header.scanner,
                mm_per_px=pane.mm_per_px,
                viewpoint=pane.viewpoint,
                view_source=pane.view_source,
                excluded=pane.excluded,
                header_id=header.patient_id,
                header_name=header.patient_name if waits else None,
                header_birth_date=header.birth_date if waits else None,
                waiting_because=draft.waiting_because,
            )
            for number, pane in enumerate(draft.panes)
        ]
    queue = images.waiting(registry)
    matched = queue["fingerprint"].isin({row.fingerprint for row in rows if row.patient_id})
    facts.retract(
        batch, "images", queue.loc[matched, "fact_id"].tolist(), "Imported again, and matched"
    )
    images.append(batch, rows)


def _label(names: list[str]) -> str:
    shown = ", ".join(PurePath(name).name for name in names[:_NAMES_IN_LABEL]) or TYPED
    more = len(names) - _NAMES_IN_LABEL
    return f"{shown} and {more:,} more" if more > 0 else shown
