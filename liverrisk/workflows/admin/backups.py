"""Back up on request or on a schedule, restore, and export the whole registry."""

import shutil
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from liverrisk import __version__
from liverrisk.records.access import Access, Actor, Role
from liverrisk.records.admin import Backup, Occasion
from liverrisk.records.errors import RefusedError, StorageError
from liverrisk.records.progress import Progress, ignore_progress, with_progress
from liverrisk.registry.database import Registry
from liverrisk.registry.privacy import access_log, erasure, erasure_lists, exporting
from liverrisk.registry.storage import backups, restoring
from liverrisk.registry.storage.connection import check_room
from liverrisk.registry.storage.copying import discard, needed_bytes
from liverrisk.registry.storage.restoring import Restored
from liverrisk.settings import Backups
from liverrisk.workflows.access_log import log_whole_copy

_LOOK_AGAIN, _RETRY = timedelta(minutes=1), timedelta(minutes=15)
_README = """{simulated}A LiverRisk {version} registry, exported whole. It identifies patients.

tables/  One Parquet file for each table. Those named current_ hold what stands today; the others
         also hold what was corrected or withdrawn. Rows join on patient_key, and batches says who
         recorded each batch_id and when (UTC). In labs, a later row may correct or cancel an
         earlier one: see status.
files/   Each stored file, named by the SHA-256 that the tables give. Originals are unchanged.
         An image with an instance_uid has its original in the PACS, and only a preview here.
"""


@dataclass
class Schedule:
    """Makes a registry's scheduled backups, and deletes the oldest beyond the number to keep."""

    registry: Registry
    settings: Backups
    failure: str | None = None
    """Why the last try failed, if it did."""
    _not_before: datetime | None = None

    def check(self, now: datetime) -> None:
        """Make a backup if one is due. A failure is noted in `failure`, and raised.

        A simulated registry is not backed up. Nor is an empty one, so that it cannot push out the
        backups of a lost one.
        """
        registry = self.registry
        if now < (self._not_before or now) or registry.simulated or not registry.latest_batch():
            return
        try:
            ages = [now - each.made_at for each in self._scheduled()]
            if not any(abs(age) < timedelta(hours=self.settings.every_hours) for age in ages):
                path = backups.new_path(registry.path, Occasion.SCHEDULED)
                backups.write(registry.connection, path)
                erasure_lists.publish(registry)
                older = [each for each in self._scheduled() if each.path != path]
                for old in older[self.settings.keep - 1 :]:
                    discard(old.path)
            self.failure, self._not_before = None, now + _LOOK_AGAIN
        except Exception as error:
            told = isinstance(error, RefusedError | StorageError | OSError)
            self.failure = str(error) if told else f"It failed with {type(error).__name__}."
            self._not_before = now + _RETRY
            raise

    def _scheduled(self) -> list[Backup]:
        own = backups.list_backups(self.registry.path)
        return [each for each in own if each.occasion is Occasion.SCHEDULED]


def back_up(registry: Registry, actor: Actor, target: Path | None = None) -> Path:
    """Write a backup to `target`, or to the registry's backup folder, and return its path."""
    actor.require(Role.ADMINISTRATOR)
    target = target or backups.new_path(registry.path, Occasion.REQUESTED)
    backups.check_new(target)
    log_whole_copy(registry, actor, "Backup", target)
    backups.write(registry.connection, target)
    return target


def restore(backup: Path, registry_path: Path, actor: Actor) -> Restored:
    """Make a backup the registry, without any patient who has been erased since."""
    actor.require(Role.ADMINISTRATOR)
    restored = restoring.restore(backup, registry_path, actor)
    with Registry(registry_path) as registry:
        what = "Restored from a backup"
        access_log.record(registry, actor.name, Access.CHANGED, what, place=backup.resolve())
        erasure_lists.publish(registry)
    return restored


def check_not_demo(backup: Path) -> None:
    """Refuse a backup of the demo.

    It guards a restore that names no registry, and so means the real one.
    """
    if restoring.is_simulated(backup):
        raise RefusedError("That is a backup of the demo. Say where to restore it, with --db.")


def export(
    registry: Registry, actor: Actor, folder: Path, progress: Progress = ignore_progress
) -> tuple[dict[str, int], int]:
    """Write the whole registry to an empty folder, as Parquet tables and stored files.

    Returns each table's count of rows, and the count of files.
    """
    actor.require(Role.ADMINISTRATOR)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise RefusedError("An export needs a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    check_room(folder, needed_bytes(registry.connection.path))
    log_whole_copy(registry, actor, "Export", folder)
    for part in ("tables", "files"):
        (folder / part).mkdir()
    rows, names = (
        exporting.write_parquet(registry, folder / "tables"),
        exporting.file_names(registry),
    )
    for sha256, name in with_progress(list(names.items()), "Writing files", progress):
        stored = registry.files.find(sha256)
        with (folder / "files" / name).open("wb") as copy:
            shutil.copyfileobj(stored.open(), copy)
    # Last, so that an export without it is known to be unfinished.
    simulated = "Every patient here is simulated.\n" if registry.simulated else ""
    text = _README.format(simulated=simulated, version=__version__)
    (folder / "README.txt").write_text(text, encoding="utf-8")
    return rows, len(names)


def list_backups(registry: Registry) -> list[Backup]:
    """The registry's backups, newest first."""
    return backups.list_backups(registry.path)


def backup_folder(registry: Registry) -> Path:
    return backups.folder_of(registry.path)


def holding_erased_patients(registry: Registry, made: list[Backup]) -> list[Backup]:
    """Those of these backups that still hold a patient who has since been erased."""
    erased = erasure.erased_keys(registry)
    return [each for each in made if erased and backups.holds_patient(each.path, erased)]
