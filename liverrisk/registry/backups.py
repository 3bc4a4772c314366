"""A registry's backups: writing one, listing them, and putting one back."""

import shutil
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path

import duckdb

from liverrisk import settings
from liverrisk.records.errors import RefusedError, StorageError
from liverrisk.registry.connection import Connection, InUseError, connect, log_of
from liverrisk.registry.copying import PARTIAL, copied
from liverrisk.registry.migrate import format_version

_STAMP = "%Y-%m-%dT%H%M%S.%fZ"
_WRITING = threading.RLock()


class Occasion(StrEnum):
    SCHEDULED = "scheduled"
    REQUESTED = "requested"
    UPGRADE = "before-upgrade"
    RESTORE = "before-restore"


@dataclass(frozen=True)
class Backup:
    path: Path
    made_at: datetime
    occasion: Occasion
    size_bytes: int


def folder_of(registry_path: Path) -> Path:
    return settings.load().backups.folder_of(registry_path)


def new_path(registry_path: Path, occasion: Occasion) -> Path:
    folder = folder_of(registry_path)
    # Not its parents: a backup disk that is not mounted must be an error.
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise StorageError(f"No backup can be written in {folder}: {error.strerror}.") from error
    return folder / f"{datetime.now(UTC):{_STAMP}}_{occasion}.duckdb"


def listed(registry_path: Path) -> list[Backup]:
    """Newest first."""
    found = []
    for path in sorted(folder_of(registry_path).glob("*.duckdb"), reverse=True):
        stamp, _, occasion = path.stem.partition("_")
        with suppress(ValueError, FileNotFoundError):  # Someone's own file, or one just deleted.
            made_at = datetime.strptime(stamp, _STAMP).replace(tzinfo=UTC)
            found.append(Backup(path, made_at, Occasion(occasion), path.stat().st_size))
    return found


def check_new(target: Path) -> None:
    if target.exists() or log_of(target).exists() or not target.parent.is_dir():
        raise RefusedError("A backup needs the name of a new file, in a folder that exists.")


def write(connection: Connection, target: Path) -> None:
    with _WRITING:
        check_new(target)
        clear_unfinished(connection.path)
        with connection.cursor() as cursor, copied(cursor, connection.path, target) as copy:
            copy.rename(target)


def clear_unfinished(registry_path: Path) -> None:
    """What a crash left behind."""
    with _WRITING:
        for path in folder_of(registry_path).glob(f"*.duckdb{PARTIAL}*"):
            if path.is_file():
                path.unlink()


def holds_patient(
    backup: Path, patient_keys: Sequence[int], id_keys: Sequence[str] = ()
) -> bool | None:
    """`None` if it cannot be read."""
    try:
        with connect(backup, read_only=True) as cursor:
            query = "FROM patients WHERE list_contains(?, patient_key) OR list_contains(?, id_key)"
            return bool(cursor.execute(query, [list(patient_keys), list(id_keys)]).fetchall())
    except (RefusedError, duckdb.Error):
        return None


def restore(backup: Path, registry_path: Path) -> Path | None:
    """Returns where the registry that was there has been kept."""
    registry_path = registry_path.resolve()
    if not backup.is_file():
        raise RefusedError(f"There is no backup at {backup}.")
    if registry_path.exists() and backup.samefile(registry_path):
        raise RefusedError("That is the registry itself. Name a backup.")
    registry_path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with connect(backup, read_only=True) as cursor:
            if not format_version(cursor):
                raise RefusedError(f"{backup} is empty.")
            ((simulated,),) = cursor.execute("SELECT simulated FROM about").fetchall()
            _check_replaceable(registry_path, simulated=simulated)
            with copied(cursor, backup, registry_path) as copy:
                # Again, since the copy may have taken minutes.
                _check_replaceable(registry_path, simulated=simulated)
                kept = _set_aside(registry_path)
                copy.rename(registry_path)
    except duckdb.Error as error:
        raise RefusedError(f"{backup} could not be copied, so nothing was restored.") from error
    return kept


def _check_replaceable(path: Path, *, simulated: bool) -> None:
    if not path.exists():
        return
    try:
        with connect(path, read_only=True) as cursor:
            kinds = cursor.execute("SELECT simulated FROM about").fetchall()
    except InUseError:
        raise
    except (RefusedError, duckdb.Error):
        if path.is_file() and path.suffix == ".duckdb":
            return  # A damaged registry is what backups are for.
        raise RefusedError(f"{path} is not a registry, so it was not replaced.") from None
    if kinds != [(simulated,)]:
        raise RefusedError("One is the demo and the other is real. Restore it to a new --db.")


def _set_aside(path: Path) -> Path | None:
    if not (path.exists() or log_of(path).exists()):
        return None
    kept = new_path(path, Occasion.RESTORE)
    for here, there in ((path, kept), (log_of(path), log_of(kept))):
        if here.exists():
            shutil.move(here, there)
    return kept
