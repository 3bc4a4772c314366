"""Back up on request or on a schedule, restore, and export the whole registry."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from liverrisk import __version__
from liverrisk.records.access import Access, Actor, Role
from liverrisk.records.errors import RefusedError, StorageError
from liverrisk.records.progress import Progress, silent, tracked
from liverrisk.registry import access_log, backups, exporting
from liverrisk.registry.backups import Occasion
from liverrisk.registry.connection import check_room
from liverrisk.registry.copying import discard, needed_bytes
from liverrisk.registry.database import Registry
from liverrisk.settings import Backups
from liverrisk.workflows import access

_LOOK_AGAIN, _RETRY = timedelta(minutes=1), timedelta(minutes=15)
_README = """{simulated}A LiverRisk {version} registry, exported whole. It identifies patients.

tables/  One Parquet file for each table. Those named current_ hold what stands today; the others
         also hold what was corrected or withdrawn. Rows join on patient_key, and batches says who
         recorded each batch_id and when (UTC). In labs, a later row may correct or cancel an
         earlier one: see status.
files/   Each stored file, named by the SHA-256 that the tables give. Originals are unchanged.
"""


@dataclass
class Schedule:
    registry: Registry
    settings: Backups
    failure: str | None = None
    """Why the last try failed, if it did."""
    _not_before: datetime | None = None

    def check(self, now: datetime) -> None:
        """An empty registry is left alone, so that it cannot push out the backups of a lost one."""
        registry = self.registry
        if now < (self._not_before or now) or registry.simulated or not registry.latest_batch():
            return
        try:
            ages = [now - each.made_at for each in self._scheduled()]
            if not any(abs(age) < timedelta(hours=self.settings.every_hours) for age in ages):
                path = backups.new_path(registry.path, Occasion.SCHEDULED)
                backups.write(registry.connection, path)
                older = [each for each in self._scheduled() if each.path != path]
                for old in older[self.settings.keep - 1 :]:
                    discard(old.path)
            self.failure, self._not_before = None, now + _LOOK_AGAIN
        except Exception as error:
            told = isinstance(error, RefusedError | StorageError | OSError)
            self.failure = str(error) if told else f"It failed with {type(error).__name__}."
            self._not_before = now + _RETRY
            raise

    def _scheduled(self) -> list[backups.Backup]:
        own = backups.listed(self.registry.path)
        return [each for each in own if each.occasion is Occasion.SCHEDULED]


def back_up(registry: Registry, actor: Actor, target: Path | None = None) -> Path:
    actor.require(Role.ADMINISTRATOR)
    target = target or backups.new_path(registry.path, Occasion.REQUESTED)
    backups.check_new(target)
    access.copied_whole(registry, actor, "Backup", target)
    backups.write(registry.connection, target)
    return target


def restore(backup: Path, registry_path: Path, actor: Actor) -> Path | None:
    """Returns where the registry that was there has been kept."""
    actor.require(Role.ADMINISTRATOR)
    kept = backups.restore(backup, registry_path)
    with Registry(registry_path) as registry:
        what = "Restored from a backup"
        access_log.record(registry, actor.name, Access.CHANGED, what, place=backup.resolve())
    return kept


def export(
    registry: Registry, actor: Actor, folder: Path, progress: Progress = silent
) -> tuple[dict[str, int], int]:
    """Returns each table's count of rows, and the count of files."""
    actor.require(Role.ADMINISTRATOR)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise RefusedError("An export needs a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    check_room(folder, needed_bytes(registry.connection.path))
    access.copied_whole(registry, actor, "Export", folder)
    for part in ("tables", "files"):
        (folder / part).mkdir()
    rows, names = (
        exporting.write_parquet(registry, folder / "tables"),
        exporting.file_names(registry),
    )
    for sha256, name in tracked(list(names.items()), "Writing files", progress):
        (folder / "files" / name).write_bytes(registry.files.get(sha256))
    # Last, so that an export without it is known to be unfinished.
    simulated = "Every patient here is simulated.\n" * registry.simulated
    text = _README.format(simulated=simulated, version=__version__)
    (folder / "README.txt").write_text(text, encoding="utf-8")
    return rows, len(names)
