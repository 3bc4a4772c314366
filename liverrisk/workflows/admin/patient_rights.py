"""An administrator gives a patient their whole record, or erases it."""

import io
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from liverrisk.intake.cells.text import as_text, quoted
from liverrisk.records.access import Actor, Role, Search
from liverrisk.records.admin import Erasure
from liverrisk.records.errors import RefusedError
from liverrisk.records.facts.patient import id_key
from liverrisk.records.history import History
from liverrisk.registry.database import Registry
from liverrisk.registry.facts import change_history, patients
from liverrisk.registry.privacy import access_log, erased_ids, erasure, erasure_lists, exporting
from liverrisk.registry.storage import backups
from liverrisk.reports.spreadsheets import Format, as_file
from liverrisk.workflows.patient.corrections import required_text
from liverrisk.workflows.patient.review import review
from liverrisk.workflows.patients import history_of

_README = """One patient's whole record, from LiverRisk. Times are UTC.

review.pdf   The summary as of {today}.
history.csv  Everything that was ever recorded, by whom, and what was corrected or removed.
access.csv   Who viewed, changed, signed or exported it.
tables/      Each kind of record in full. A row with stands = False was corrected or removed.
files/       Original images, masks and key images, named by the SHA-256 in the tables. An image
             with an instance_uid has its original in the PACS.
"""


@dataclass(frozen=True)
class Candidates:
    """The records that an erasure of one id would take."""

    ids: list[str]
    """The id, and those that were merged with it."""
    history: History | None
    """`None` if only withdrawn records have this id."""
    withdrawn_names: list[str]
    """The names on records whose import was withdrawn. They are in no list, but are in the file."""


@dataclass(frozen=True)
class Erased:
    """What an erasure could not reach, for the administrator to follow up."""

    copies: dict[Path, str]
    """The backups and exports that may still hold the patient, each with what is known of it."""
    shared_files: int
    """How many files, once theirs, are filed under another. Headers or pixels may name them."""
    unwritten_lists: list[Path]
    """Where the list of erasures could not be put beside the backups."""


def whole_record(registry: Registry, actor: Actor, patient_id: str, today: date) -> bytes:
    """Everything about one patient, as a ZIP file."""
    from liverrisk.workflows.patient.printing import review_pdf

    actor.require(Role.ADMINISTRATOR)
    reviewed = review(registry, patient_id, today)
    key, keys = reviewed.history.key, _subject(registry, patient_id, withdrawn=False).patient_keys
    seen = access_log.search(registry, Search(patient_key=key)).drop(columns="patient_keys")
    trail = change_history.changes_of_patient(registry, key)
    trail["record"] = trail["record"].str.replace(r"(?s)^image · .*", "image", regex=True)
    # An import is named after its files, and those may be named after other patients.
    seen["what"] = seen["what"].str.replace(r"(?s)^(Import \d+): .*", r"\1", regex=True)
    tables = {
        "history": trail.drop(columns="source"),
        "access": seen,
        **{
            f"tables/{name}": rows
            for name, rows in exporting.patient_tables(registry, keys).items()
        },
    }
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("README.txt", _README.format(today=today))
        archive.writestr("review.pdf", review_pdf(reviewed))
        for name, rows in tables.items():
            archive.writestr(f"{name}.csv", as_file(rows, Format.CSV, simulated=registry.simulated))
        for sha256, name in exporting.file_names(registry, keys).items():
            archive.writestr(f"files/{name}", registry.files.get(sha256))
    return stream.getvalue()


def preview_erasure(registry: Registry, actor: Actor, patient_id: str, today: date) -> Candidates:
    """What erasing this id would take, for an administrator to check first. Nothing is changed."""
    actor.require(Role.ADMINISTRATOR)
    ids = sorted(set(_subject(registry, patient_id).id_keys))
    standing = [each for each in ids if patients.key_of(registry, each)]
    withdrawn = erasure.person_to_erase(
        registry, id_key(patient_id), standing=False, withdrawn=True
    )
    return Candidates(
        ids,
        history_of(registry, standing[0], today) if standing else None,
        (erasure.names_of(registry, withdrawn) or ["no name"]) if withdrawn else [],
    )


def erase(
    registry: Registry,
    actor: Actor,
    patient_id: str,
    reason: str,
    *,
    withdrawn_only: bool = False,
    seen_ids: Sequence[str] | None = None,
) -> Erased:
    """Erase a patient, and keep them out of later imports and restores.

    `withdrawn_only` is for a withdrawn record whose id now belongs to someone else.

    `seen_ids` are the merged ids that the person was told would go.
    """
    actor.require(Role.ADMINISTRATOR)
    reason = required_text(as_text(reason))
    with registry.write_lock:
        if seen_ids and set(seen_ids) != set(_subject(registry, patient_id).id_keys):
            raise RefusedError(
                "This record has just been merged or separated, so nothing was erased. Discard "
                "this, and look at it again."
            )
        who = _subject(registry, patient_id, standing=not withdrawn_only)
        elsewhere = access_log.copies_since(registry, who.patient_keys)
        shared_files = erasure.erase(registry, who, actor, reason, bar_ids=not withdrawn_only)
        unwritten = erasure_lists.publish(registry)
    return Erased(_copies(registry, who, elsewhere), shared_files, unwritten)


def standing_erasure(registry: Registry, patient_id: str) -> Erasure | None:
    """The erasure that bars this id, if there is one."""
    erasures = erased_ids.list_erasures(registry)
    return next((e for e in erasures if e.bars_ids and e.covers(id_key(patient_id))), None)


def lift_erasure(registry: Registry, actor: Actor, erasure_id: str, reason: str) -> None:
    """Let an erased patient's ids be used again, as when they return to the clinic."""
    actor.require(Role.ADMINISTRATOR)
    with registry.write_lock:
        erasure.lift(registry, erasure_id, actor, required_text(as_text(reason)))
        erasure_lists.publish(registry)


def _subject(
    registry: Registry, patient_id: str, *, standing: bool = True, withdrawn: bool = True
) -> erasure.Person:
    if who := erasure.person_to_erase(
        registry, id_key(patient_id), standing=standing, withdrawn=withdrawn
    ):
        return who
    raise RefusedError(f"There is no patient {quoted(patient_id)} in this registry.")


def _copies(registry: Registry, who: erasure.Person, elsewhere: list[Path]) -> dict[Path, str]:
    """The backups and exports that may still hold an erased patient, with what is known of each."""
    folder = backups.folder_of(registry.path).resolve()
    found = {}
    for path in sorted({*folder.glob("*.duckdb"), *elsewhere} - {registry.connection.path}):
        if path.is_dir():
            found[path] = "An export, made while they were in the registry"
        elif not path.exists():
            found[path] = "No longer there. If it was moved, it holds them"
        elif (holds := backups.holds_patient(path, who.patient_keys, who.id_keys)) is not False:
            found[path] = "Holds them" if holds else "Could not be read, and may hold them"
    return found
