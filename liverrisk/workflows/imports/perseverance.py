"""Import files while nobody watches, so that no one file can hold up the others for ever."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Generic, Protocol, TypeVar

from liverrisk.intake.sources import Source
from liverrisk.records.access import Actor
from liverrisk.records.errors import RefusedError, StorageError
from liverrisk.registry.database import Registry
from liverrisk.registry.imports import attempts
from liverrisk.workflows.imports.drafts import Choices, Note, failure_reason
from liverrisk.workflows.imports.preview import prepare
from liverrisk.workflows.imports.saving import save

_ATTEMPTS_TOGETHER = 2
"""If the process ends this often while reading the same files, each gets one attempt alone."""
_NEVER_FINISHED = "LiverRisk stopped each time that it was reading this file. Export it again."


class Counted(Protocol):
    @property
    def hash(self) -> str:
        """The name under which attempts at a file are counted."""


File = TypeVar("File", bound=Counted)


@dataclass(frozen=True)
class Perseverance(Generic[File]):
    """Calls `store` on files until each has been through it, or through `give_up` with a reason."""

    registry: Registry
    store: Callable[[Sequence[File]], None]
    give_up: Callable[[File, str], None]

    def import_all(self, files: Sequence[File]) -> None:
        """Import these files together if that can be done. A `StorageError` leaves them waiting."""
        crashes = attempts.unfinished(self.registry)
        self._import([file for file in files if crashes[file.hash] < _ATTEMPTS_TOGETHER])
        for file in files:
            if crashes[file.hash] == _ATTEMPTS_TOGETHER:
                self._import([file])
            elif crashes[file.hash] > _ATTEMPTS_TOGETHER:
                self.give_up(file, _NEVER_FINISHED)
                attempts.forget(self.registry, [file.hash])

    def _import(self, files: Sequence[File]) -> None:
        """If they fail together, halve them until the one at fault is alone."""
        if not files:
            return
        hashes, failure = [file.hash for file in files], None
        attempts.start(self.registry, hashes)
        try:
            self.store(files)
        except StorageError:
            self.registry.start_afresh()
            attempts.forget(self.registry, hashes)
            raise
        except Exception as error:
            failure = str(error) if isinstance(error, RefusedError) else failure_reason(error)
        attempts.forget(self.registry, hashes)
        if failure and len(files) == 1:
            self.give_up(files[0], failure)
        elif failure:
            self._import(files[: len(files) // 2])
            self._import(files[len(files) // 2 :])


def refuse_unread(
    registry: Registry, actor: Actor, source: Source, choices: Choices, reason: str, today: date
) -> None:
    """List a file as refused without reading it, so that only a person tries it again."""
    preview = prepare(registry, [], choices, today)
    preview.names, preview.brought_in = [source.name], {source.name: source.name}
    preview.refused_files.append(Note(source.name, reason, files=(source,)))
    save(registry, preview, actor, today)
