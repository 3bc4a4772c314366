"""Files, folders and archives as one flat list of files, told apart by their content."""

import io
import re
import weakref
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
from liverrisk.records.errors import RefusedError, StorageError

_HEAD_BYTES = 4096
_NESTED_ARCHIVES = 2
_STORAGE_CLASS = re.compile(rb"1\.2\.840\.10008\.(?:5\.1\.4\.1\.1|1\.3)\.([\d.]+)")
_REPORT_CLASSES = {b"88.11", b"88.22", b"88.33", b"88.34", b"88.35", b"104.1"}
"""How the UIDs end of Basic Text, Enhanced, Comprehensive and Extensible SR, and of a PDF."""
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_WORKBOOK_STREAMS = [
    f"{name}\0".encode("utf-16-le") for name in ("Workbook", "Book", "EncryptedPackage")
]
_ODS_TYPE = b"application/vnd.oasis.opendocument.spreadsheet"


class FileKind(Enum):
    """A file's format, as told from its content and never from its name."""

    DICOM = auto()
    DICOM_REPORT = auto()
    PDF = auto()
    PICTURE = auto()
    ARCHIVE = auto()
    WORKBOOK = auto()
    HL7 = auto()
    JSON = auto()
    TEXT = auto()
    MARKUP = auto()
    OTHER = auto()


_SIZE_LIMITS = {
    FileKind.DICOM_REPORT: settings.MAX_DOCUMENT_BYTES,
    FileKind.PDF: settings.MAX_DOCUMENT_BYTES,
    FileKind.ARCHIVE: settings.MAX_ARCHIVE_BYTES,
    FileKind.WORKBOOK: settings.MAX_TABLE_BYTES,
    FileKind.TEXT: settings.MAX_TABLE_BYTES,
    FileKind.MARKUP: settings.MAX_TABLE_BYTES,
    FileKind.HL7: settings.MAX_MESSAGE_BYTES,
    FileKind.JSON: settings.MAX_MESSAGE_BYTES,
}


class UnusedFileError(RefusedError):
    """The file is sound but of an unused kind, such as the index or the manual on a hospital CD."""


@dataclass(frozen=True)
class Source:
    """A file that is opened only when needed, so that a whole CD need not fit in memory."""

    name: str
    size: int
    opener: Callable[[], IO[bytes]]
    chosen: bool = True
    """Picked by the user, rather than found in a folder or archive."""
    path: Path | None = None
    """Where it is on this computer; `None` for an upload or a member of an archive."""
    collected_for: str | None = None
    """If a feed brought it, the ID of the patient whom it may be about, or else "".

    Nobody may be able to bring it again, so it is kept even if it is refused.
    """

    @classmethod
    def of_bytes(cls, name: str, data: bytes) -> "Source":
        """A source for a file that is in memory, such as an upload."""
        return cls(name, len(data), partial(io.BytesIO, data))

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Open the file as a binary stream.

        Raises `RefusedError` if it is unreadable or damaged.
        """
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
    """The file at `path`, or every file under it if it is a folder.

    A missing file is still a source, which is refused when it is opened.
    """
    if not path.is_dir():
        return [_file(path, str(path), chosen=True)]
    files = sorted(each for each in path.rglob("*") if each.is_file())
    return [_file(each, str(each), chosen=False) for each in files]


def unpacked(source: Source, depth: int = 0) -> Iterator[tuple[Source, FileKind | RefusedError]]:
    """The source or, for an archive, all that is in it; each with its kind or its refusal."""
    try:
        kind = _kind(source)
        limit = _SIZE_LIMITS.get(kind, settings.MAX_FILE_BYTES)
        if source.size > limit:
            raise RefusedError(f"It is over the limit of {limit / 1e6:,.0f} MB for such a file.")
        members = _members(source, depth) if kind is FileKind.ARCHIVE else None
    except RefusedError as refusal:
        yield source, refusal
    except StorageError:  # The registry that holds it is at fault, and not the file.
        raise
    except Exception:  # Each decompressor has its own error for a damaged stream.
        yield source, RefusedError("It is damaged or incomplete, and cannot be read.")
    else:
        if members is None:
            yield source, kind
        for member in members or ():
            yield from unpacked(member, depth + 1)


def check_expansion(archive: zipfile.ZipFile) -> None:
    """Raise `RefusedError` if a ZIP holds too many files, or would expand too far.

    zipfile never yields more than a member's declared size, so the declared sizes bind.
    """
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


def is_binary(head: bytes) -> bool:
    """Whether a file that starts with these bytes is something other than text."""
    is_wide = head.startswith((b"\xff\xfe", b"\xfe\xff"))
    return not is_wide and sum(byte < 9 for byte in head) > len(head) / 50


def _file(path: Path, name: str, *, chosen: bool) -> Source:
    size = path.stat().st_size if path.exists() else 0
    printable = name.encode(errors="replace").decode()
    return Source(printable, size, lambda: path.open("rb"), chosen, path)


def _members(source: Source, depth: int) -> list[Source]:
    if depth >= _NESTED_ARCHIVES:
        raise RefusedError("It is an archive inside an archive inside an archive. Unpack it first.")
    # The members share this stream, which closes when the last of them is dropped.
    stream = source.opener()
    try:
        archive = zipfile.ZipFile(stream)
    except Exception:
        stream.close()
        raise
    weakref.finalize(archive, stream.close)
    check_expansion(archive)
    return [
        Source(f"{source.name}/{each.filename}", each.file_size, partial(archive.open, each), False)
        for each in archive.infolist()
        if not each.is_dir() and not each.filename.startswith("__MACOSX/")
    ]


def _kind(source: Source) -> FileKind:
    with source.open() as stream:
        head = stream.read(_HEAD_BYTES)
        if head[128:132] == b"DICM" or head[:2] in (b"\x08\x00", b"\x02\x00", b"\x00\x08"):
            # A file's own class comes before those of the files that it refers to.
            own_class = _STORAGE_CLASS.search(head)
            is_report = own_class and own_class[1] in _REPORT_CLASSES
            return FileKind.DICOM_REPORT if is_report else FileKind.DICOM
        if head.startswith(b"PK") and head[2:3] < b" ":
            return _kind_of_zip(zipfile.ZipFile(stream))
        if head.startswith(_COMPOUND_FILE):  # So are Word's files, and the folders' Thumbs.db.
            whole = head + stream.read(settings.MAX_TABLE_BYTES)
            is_workbook = any(name in whole for name in _WORKBOOK_STREAMS)
            return FileKind.WORKBOOK if is_workbook else FileKind.OTHER
    if head.startswith((b"\x89PNG", b"\xff\xd8\xff")):
        return FileKind.PICTURE
    start = head.replace(b"\x00", b"").lstrip(b"\xef\xbb\xbf\xff\xfe\x0b \t\r\n")
    if start.startswith((b"MSH", b"FHS", b"BHS")) and not start[3:4].isalnum():
        return FileKind.HL7
    if re.match(rb"(\[\s*)?\{", start):
        return FileKind.JSON
    if start.startswith(b"%PDF"):
        return FileKind.PDF if b" obj" in head else FileKind.OTHER
    if is_binary(head):
        return FileKind.OTHER
    return FileKind.MARKUP if start.startswith(b"<") else FileKind.TEXT


def _kind_of_zip(archive: zipfile.ZipFile) -> FileKind:
    """Whether a ZIP is a workbook, another office document, or an archive of files."""
    names = archive.namelist()
    if "mimetype" in names:
        with archive.open("mimetype") as stream:
            return FileKind.WORKBOOK if stream.read(len(_ODS_TYPE)) == _ODS_TYPE else FileKind.OTHER
    if "[Content_Types].xml" in names:
        return FileKind.WORKBOOK if "xl/workbook.xml" in names else FileKind.OTHER
    return FileKind.ARCHIVE
