"""An administrator gives a patient their whole record, or erases it."""

import io
import zipfile
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from liverrisk.intake.text import as_text, quoted
from liverrisk.records.access import Actor, Role
from liverrisk.records.errors import RefusedError
from liverrisk.records.history import History
from liverrisk.records.patient import id_key
from liverrisk.registry import access_log, audit, backups, erasure, exporting, patients
from liverrisk.registry.access_log import Search
from liverrisk.registry.database import Registry
from liverrisk.reports.spreadsheets import Format, as_file
from liverrisk.workflows.corrections import stated
from liverrisk.workflows.patients import history_of
from liverrisk.workflows.review import review

_README = """One patient's whole record, from LiverRisk. Times are UTC.

review.pdf   The summary as of {today}.
history.csv  Everything that was ever recorded, by whom, and what was corrected or removed.
access.csv   Who viewed, changed, signed or exported it.
tables/      Each kind of record in full. A row with stands = False was corrected or removed.
files/       Original images, masks and key images, named by the SHA-256 in the tables.
"""


@dataclass(frozen=True)
class Candidates:
    """What has one id."""

    ids: list[str]
    """With those merged into it."""
    history: History | None
    withdrawn_names: list[str]
    """Of records whose import was withdrawn. They are in no list, but are still in the file."""


@dataclass(frozen=True)
class Erased:
    copies: dict[Path, str]
    """The backups and exports that may still hold the patient, each with what is known of it."""
    shared_files: int
    """Once theirs, and now filed under someone else. Their headers or pixels may name them."""


def whole_record(registry: Registry, actor: Actor, patient_id: str, today: date) -> bytes:
    """A ZIP."""
    from liverrisk.workflows.printing import review_pdf

    actor.require(Role.ADMINISTRATOR)
    reviewed = review(registry, patient_id, today)
    key, keys = reviewed.history.key, _subject(registry, patient_id, withdrawn=False).patient_keys
    seen = access_log.search(registry, Search(patient_key=key)).drop(columns="patient_keys")
    trail = audit.patient_trail(registry, key)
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


def to_be_erased(registry: Registry, actor: Actor, patient_id: str, today: date) -> Candidates:
    actor.require(Role.ADMINISTRATOR)
    ids = sorted(set(_subject(registry, patient_id).id_keys))
    standing = [each for each in ids if patients.key_of(registry, each)]
    withdrawn = erasure.subject(registry, id_key(patient_id), standing=False, withdrawn=True)
    return Candidates(
        ids,
        history_of(registry, standing[0], today) if standing else None,
        (erasure.names_of(registry, withdrawn) or ["no name"]) if withdrawn else [],
    )


def erase(
    registry: Registry, actor: Actor, patient_id: str, reason: str, *, withdrawn_only: bool = False
) -> Erased:
    """`withdrawn_only` is for a withdrawn record whose id now belongs to someone else."""
    actor.require(Role.ADMINISTRATOR)
    reason = stated(as_text(reason))
    with registry.write_lock:
        who = _subject(registry, patient_id, standing=not withdrawn_only)
        elsewhere = access_log.copies_since(registry, who.patient_keys)
        shared_files = erasure.erase(registry, who, actor, reason)
    return Erased(_copies(registry, who, elsewhere), shared_files)


def _subject(
    registry: Registry, patient_id: str, *, standing: bool = True, withdrawn: bool = True
) -> erasure.Subject:
    if who := erasure.subject(registry, id_key(patient_id), standing=standing, withdrawn=withdrawn):
        return who
    raise RefusedError(f"There is no patient {quoted(patient_id)} in this registry.")


def _copies(registry: Registry, who: erasure.Subject, elsewhere: list[Path]) -> dict[Path, str]:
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
