"""Files, folders and archives as one flat list of files, told apart by their content."""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import IO

from liverrisk import settings
from liverrisk.records.errors import RefusedError

_HEAD_BYTES = 4096
_NESTED_ARCHIVES = 2


class Kind(Enum):
    DICOM = auto()
    PICTURE = auto()
    ARCHIVE = auto()
    WORKBOOK = auto()
    HL7 = auto()
    JSON = auto()
    TEXT = auto()
    OTHER = auto()


_SIZE_LIMITS = {
    Kind.ARCHIVE: settings.MAX_ARCHIVE_BYTES,
    Kind.WORKBOOK: settings.MAX_TABLE_BYTES,
    Kind.TEXT: settings.MAX_TABLE_BYTES,
    Kind.HL7: settings.MAX_MESSAGE_BYTES,
    Kind.JSON: settings.MAX_MESSAGE_BYTES,
}


@dataclass(frozen=True)
class Source:
    """A file that is opened only when needed, so that a whole CD need not fit in memory."""

    name: str
    size: int
    opener: Callable[[], IO[bytes]]
    chosen: bool = True
    """Picked by the user, rather than found in a folder or archive."""

    @classmethod
    def of_bytes(cls, name: str, data: bytes) -> "Source":
        return cls(name, len(data), partial(io.BytesIO, data))

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            stream = self.opener()
        except (OSError, RuntimeError, zipfile.BadZipFile) as error:
            locked = "password" in str(error)
            cause = "it needs a password" if locked else getattr(error, "strerror", "it is damaged")
            raise RefusedError(f"It cannot be opened: {cause}.") from error
        try:
            with stream:
                yield stream
        except (EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise RefusedError("It is damaged inside its archive.") from error

    def read(self) -> bytes:
        with self.open() as stream:
            return stream.read()


def sources_at(path: Path) -> list[Source]:
    """A missing file is still a source, which is refused when it is opened."""
    if not path.is_dir():
        return [_file(path, str(path), chosen=True)]
    files = sorted(each for each in path.rglob("*") if each.is_file())
    return [_file(each, str(each), chosen=False) for each in files]


def unpacked(source: Source, depth: int = 0) -> Iterator[tuple[Source, Kind | RefusedError]]:
    """The source or, for an archive, all that is in it; each with its kind or its refusal."""
    try:
        kind = _kind(source)
        limit = _SIZE_LIMITS.get(kind, settings.MAX_FILE_BYTES)
        if source.size > limit:
            raise RefusedError(f"It is over the limit of {limit / 1e6:,.0f} MB for such a file.")
        members = _members(source, depth) if kind is Kind.ARCHIVE else None
    except RefusedError as refusal:
        yield source, refusal
    except Exception:  # Each decompressor has its own error for a damaged stream.
        yield source, RefusedError("It is damaged or incomplete, and cannot be read.")
    else:
        if members is None:
            yield source, kind
        for member in members or ():
            yield from unpacked(member, depth + 1)


def check_expansion(archive: zipfile.ZipFile) -> None:
    """zipfile never yields more than a member's declared size, so the declared sizes bind."""
    members = archive.infolist()
    expanded = sum(member.file_size for member in members)
    packed = sum(member.compress_size for member in members)
    if len(members) > settings.MAX_ARCHIVE_FILES:
        raise RefusedError(f"It holds over {settings.MAX_ARCHIVE_FILES:,} files. Split it.")
    allowed = min(settings.MAX_ARCHIVE_BYTES, max(settings.MAX_ARCHIVE_EXPANSION * packed, 10**8))
    if expanded > allowed:
        raise RefusedError(
            f"It would expand to {expanded / 1e6:,.0f} MB. The limit is "
            f"{settings.MAX_ARCHIVE_EXPANSION} times an archive's size, and "
            f"{settings.MAX_ARCHIVE_BYTES / 1e9:.0f} GB."
        )


def _file(path: Path, name: str, *, chosen: bool) -> Source:
    size = path.stat().st_size if path.exists() else 0
    printable = name.encode(errors="replace").decode()
    return Source(printable, size, lambda: path.open("rb"), chosen)


def _members(source: Source, depth: int) -> list[Source]:
    if depth >= _NESTED_ARCHIVES:
        raise RefusedError("It is an archive inside an archive inside an archive. Unpack it first.")
    # The members share this stream, which closes when the last of them is dropped.
    archive = zipfile.ZipFile(source.opener())
    check_expansion(archive)
    return [
        Source(f"{source.name}/{each.filename}", each.file_size, partial(archive.open, each), False)
        for each in archive.infolist()
        if not each.is_dir() and not each.filename.startswith("__MACOSX/")
    ]


def _kind(source: Source) -> Kind:
    with source.open() as stream:
        head = stream.read(_HEAD_BYTES)
        if head[128:132] == b"DICM" or head[:2] in (b"\x08\x00", b"\x02\x00", b"\x00\x08"):
            return Kind.DICOM
        if head.startswith(b"PK"):
            names = zipfile.ZipFile(stream).namelist() if head[2:3] < b" " else None
            if names is not None:
                office = "[Content_Types].xml" in names or "mimetype" in names
                document = Kind.WORKBOOK if "xl/workbook.xml" in names else Kind.OTHER
                return document if office else Kind.ARCHIVE
    if head.startswith((b"\x89PNG", b"\xff\xd8\xff")):
        return Kind.PICTURE
    wide = head.startswith((b"\xff\xfe", b"\xfe\xff"))
    start = head.replace(b"\x00", b"").lstrip(b"\xef\xbb\xbf\xff\xfe\x0b \t\r\n")
    if start.startswith((b"MSH", b"FHS", b"BHS")) and not start[3:4].isalnum():
        return Kind.HL7
    if start.startswith(b"{"):
        return Kind.JSON
    binary = sum(byte < 9 for byte in head) > len(head) / 50 and not wide
    return Kind.OTHER if binary or start.startswith((b"%PDF", b"<")) else Kind.TEXT
