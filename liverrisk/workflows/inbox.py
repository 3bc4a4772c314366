"""Import what a PACS or a lab system leaves in a folder, without changing anything there."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

from liverrisk.intake.sources import Kind, Source, sources_at, unpacked
from liverrisk.records.access import Actor, Role
from liverrisk.registry import inbox
from liverrisk.registry.database import Registry
from liverrisk.registry.inbox import InboxFile
from liverrisk.workflows.preview import Choices, Note, prepare
from liverrisk.workflows.saving import save
from liverrisk.workflows.sources import saved_answers

ACTOR = Actor("inbox", Role.CLINICIAN)
SETTLE_SECONDS = 20
UNFINISHED_LINE_SECONDS = 600
"""A table that stops mid-line may have stopped mid-number, so it gets much longer."""
_PARTIAL_SUFFIXES = (".part", ".partial", ".tmp", ".filepart", ".crdownload")


@dataclass
class Inbox:
    registry: Registry
    folder: Path
    _unchanged_since: dict[InboxFile, float] = field(default_factory=dict)

    def check(self, now_seconds: float, today: date) -> None:
        """Import the files that have stopped changing. A subfolder's name is its source's."""
        new = inbox.unread(self.registry, self._listing())
        # Timed by watching, since a copied file keeps its old modification time.
        self._unchanged_since = {file: self._unchanged_since.get(file, now_seconds) for file in new}
        by_source = defaultdict(list)
        for file, since in self._unchanged_since.items():
            if _is_complete(file, now_seconds - since):
                by_source[self.source_of(file.path)].append(file)
        for source, files in sorted(by_source.items()):
            self._import(
                source, sorted(files, key=lambda file: (file.modified_ns, file.path)), today
            )

    def source_of(self, path: str) -> str:
        folders = Path(path).relative_to(self.folder).parts[:-1]
        return folders[0] if folders else ACTOR.name

    def _listing(self) -> set[InboxFile]:
        files = set()
        for path in self.folder.rglob("*"):
            partial = path.name.startswith((".", "~")) or path.suffix.lower() in _PARTIAL_SUFFIXES
            try:
                if path.is_file() and not partial:
                    status = path.stat()
                    files.add(InboxFile(str(path), status.st_size, status.st_mtime_ns))
            except OSError:  # Renamed or removed since it was listed.
                continue
        return files

    def _import(self, source: str, files: list[InboxFile], today: date) -> None:
        sources = [replace(_source(file), chosen=False) for file in files]
        choices = Choices(answers=saved_answers(self.registry, source))
        preview = prepare(self.registry, sources, choices, today)
        if not self._listing().issuperset(files):
            return  # One changed while it was being read. The next check starts its wait again.
        refused = save(self.registry, preview, ACTOR, today).refused
        inbox.record(self.registry, [_with_problems(file, refused) for file in files])


def problems(registry: Registry) -> list[InboxFile]:
    return inbox.with_problems(registry)


def retry(registry: Registry, actor: Actor, paths: list[str]) -> None:
    actor.require(Role.CLINICIAN)
    inbox.forget(registry, paths)


def dismiss(registry: Registry, actor: Actor, file: InboxFile) -> None:
    actor.require(Role.CLINICIAN)
    inbox.record(registry, [InboxFile(file.path, file.size, file.modified_ns)])


def _source(file: InboxFile) -> Source:
    return sources_at(Path(file.path))[0]


def _is_complete(file: InboxFile, unchanged_seconds: float) -> bool:
    if unchanged_seconds >= UNFINISHED_LINE_SECONDS:
        return True
    if unchanged_seconds < SETTLE_SECONDS or file.size == 0:
        return False
    source = _source(file)
    if next(unpacked(source), None) not in ((source, Kind.TEXT), (source, Kind.HL7)):
        return True
    with source.open() as stream:
        stream.seek(max(0, file.size - 2))
        return stream.read().rstrip(b"\x00")[-1:] in (b"\n", b"\r", b"\x1c")


def _with_problems(file: InboxFile, refused: list[Note]) -> InboxFile:
    own = tuple(file.path + joint for joint in (", ", " [", "/"))
    notes = [note for note in refused if note.source == file.path or note.source.startswith(own)]
    return replace(file, problems=len(notes), first_problem=notes[0].reason if notes else None)
