"""Import what a PACS or a lab system leaves in a folder, without changing anything there."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

from liverrisk.intake.sources import FileKind, Source, sources_at, unpacked
from liverrisk.records.access import Actor, Role
from liverrisk.records.errors import RefusedError
from liverrisk.registry.database import Registry
from liverrisk.registry.imports import inbox
from liverrisk.registry.imports.inbox import InboxFile
from liverrisk.registry.storage.own_files import own_file_test
from liverrisk.workflows.imports.drafts import Choices
from liverrisk.workflows.imports.inbox_listing import Lister, as_they_are_now
from liverrisk.workflows.imports.perseverance import Perseverance, refuse_unread
from liverrisk.workflows.imports.preview import prepare
from liverrisk.workflows.imports.saved_answers import INBOX
from liverrisk.workflows.imports.saving import save
from liverrisk.workflows.imports.table_drafts import ends_its_last_line

ACTOR = Actor("inbox", Role.CLINICIAN)
SETTLE_SECONDS = 20
UNFINISHED_LINE_SECONDS = 600
"""A table that stops mid-line may have stopped mid-number, so it gets much longer."""


class Inbox:
    """Watches one folder, and imports each new file once it has stopped changing."""

    def __init__(self, registry: Registry, folder: Path) -> None:
        self.registry, self.folder = registry, folder
        self._lister = Lister(folder)
        self._dealt_with: set[InboxFile] = set()
        """The files that are known to need no reading, so that the registry is not asked again."""
        self._unchanged_since: dict[InboxFile, float] = {}

    def check(self, now_seconds: float, today: date) -> None:
        """Import the files that have stopped changing. A subfolder's name is its source's."""
        # Timed by watching, since a copied file keeps its old modification time.
        self._unchanged_since = {
            file: self._unchanged_since.get(file, now_seconds) for file in self._unread(now_seconds)
        }
        by_source = defaultdict(list)
        for file, since in self._unchanged_since.items():
            if _is_complete(file, now_seconds - since):
                by_source[self.source_of(file.path)].append(file)
        for source, files in sorted(by_source.items()):
            files.sort(key=lambda file: (file.modified_ns, file.path))
            self._import(source, files, today)

    def source_of(self, path: str) -> str:
        """The name of the system that sent a file: its top subfolder, or `INBOX` if it has none."""
        folders = Path(path).relative_to(self.folder).parts[:-1]
        return folders[0].encode(errors="replace").decode() if folders else INBOX

    def _unread(self, now_seconds: float) -> set[InboxFile]:
        """The files still to be read. Between listings, only the waiting ones are looked at."""
        if self._lister.is_due(now_seconds):
            files = self._lister.files(now_seconds)
            self._dealt_with &= files
        else:
            files = as_they_are_now(self._unchanged_since)
        files -= self._dealt_with
        if not files:
            return files
        is_own = own_file_test(self.registry)
        unread = {
            file for file in inbox.unread(self.registry, files) if not is_own(Path(file.path))
        }
        self._dealt_with |= files - unread
        return unread

    def _import(self, source: str, files: list[InboxFile], today: date) -> None:
        registry, choices = self.registry, Choices(source_name=source, unattended=True)

        def store(part: Sequence[InboxFile]) -> None:
            preview = prepare(registry, list(map(_source, part)), choices, today)
            # If one changed while it was being read, the next check starts its wait again.
            if as_they_are_now(part) == set(part):
                save(registry, preview, ACTOR, today)
                inbox.finish(registry, part)

        def give_up(file: InboxFile, reason: str) -> None:
            refuse_unread(registry, ACTOR, _source(file), choices, reason, today)
            inbox.finish(registry, [file])

        Perseverance(registry, store, give_up).import_all(files)


def _source(file: InboxFile) -> Source:
    return replace(sources_at(Path(file.path))[0], chosen=False)


def _is_complete(file: InboxFile, unchanged_seconds: float) -> bool:
    """Whether a file has been unchanged for long enough to be taken as fully written."""
    if unchanged_seconds >= UNFINISHED_LINE_SECONDS:
        return True
    if unchanged_seconds < SETTLE_SECONDS or file.size == 0:
        return False
    try:
        source = _source(file)
        if next(unpacked(source), None) not in ((source, FileKind.TEXT), (source, FileKind.HL7)):
            return True
        with source.open() as stream:
            stream.seek(max(0, file.size - 2))
            return ends_its_last_line(stream.read(2))
    except (OSError, RefusedError):  # It is going, or cannot be read: the next check will tell.
        return False
