"""Decode image files, each in a worker process, so that a damaged one costs only itself.

The functions whose names end in `_here` are what the worker runs. They do not import torch.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import IO, TYPE_CHECKING, TypeAlias, TypeVar

from liverrisk.intake.images.dicom import read_dicom
from liverrisk.intake.images.image_file import ImageFile, UnusedImageError
from liverrisk.intake.images.pictures import read_picture
from liverrisk.intake.images.slice_dicom import SliceFile, read_slices, values_of
from liverrisk.intake.sources import FileKind, Source
from liverrisk.records.errors import RefusedError, StorageError
from liverrisk.records.streams import stream_of
from liverrisk.settings import MAX_FRAMES
from liverrisk.ultrasound.panes import split_screens
from liverrisk.workers.pool import in_worker
from liverrisk.workers.worker import Limits, ParentCall, WorkerFailedError
from liverrisk.workflows.parallel import map_in_threads

if TYPE_CHECKING:
    import SimpleITK as sitk

Result = TypeVar("Result")
Scan: TypeAlias = SliceFile | ImageFile

IMAGE_KINDS = (FileKind.DICOM, FileKind.PICTURE)
DECODING = Limits(seconds=60, memory_gb=3)
_SECONDS_PER_GB, _COPIES_IN_MEMORY = 120, 3
_BLOCK_BYTES, _BLOCKS_KEPT = 1_000_000, 32
_LABEL_BYTES, _LABELS_KEPT = 4, 10 * MAX_FRAMES


def read_scans(
    files: Sequence[tuple[Source, FileKind | RefusedError]],
) -> Iterator[Scan | RefusedError]:
    """What `read_scan` makes of each file, in order. A refusal is yielded, not raised."""

    def read(file: tuple[Source, FileKind | RefusedError]) -> Scan | RefusedError:
        try:
            return read_scan(*file)
        except RefusedError as refusal:
            return refusal

    return map_in_threads(read, files)


def read_scan(source: Source, kind: FileKind | RefusedError) -> Scan:
    """Describe a CT or MRI file, or an ultrasound image, having checked that its pixels decode.

    The pixels are not returned, so a whole CD can be previewed in little memory.
    """
    check_readable(source, kind)
    scan = _decoded(_read_scan_here, source, kind)
    return replace(scan, source=source) if isinstance(scan, SliceFile) else scan


def read_image(source: Source, kind: FileKind | RefusedError) -> ImageFile:
    """An ultrasound image, with its pixels."""
    return _decoded(read_image_here, source, kind)


def read_mask(data: bytes) -> "sitk.Image":
    """A NIfTI mask that a reader has brought."""
    from liverrisk.intake.images.nifti import nifti_from_bytes

    try:
        return in_worker(DECODING, nifti_from_bytes, data)
    except WorkerFailedError as failure:
        raise RefusedError(f"It cannot be read as NIfTI. {failure}") from failure


def with_file_in_worker(
    limits: Limits,
    function: Callable[[Source, FileKind], Result],
    source: Source,
    kind: FileKind | RefusedError,
) -> Result:
    """Call the function on an image file, in a worker process.

    A large file is allowed more than `limits`, since a picture or a deflated DICOM file is read
    whole. If `kind` is a refusal, it is raised.
    """
    if isinstance(kind, RefusedError):
        raise kind
    if kind not in IMAGE_KINDS:
        raise UnusedImageError("It is not a DICOM, PNG or JPEG image.")
    size_gb = source.size / 1e9
    limits = Limits(
        seconds=limits.seconds + _SECONDS_PER_GB * size_gb,
        memory_gb=limits.memory_gb + _COPIES_IN_MEMORY * size_gb,
    )
    with source.open() as stream:
        read_block = ParentCall[[int], bytes](partial(_read_block, stream))
        return in_worker(limits, _with_file_here, function, source.size, read_block, kind)


def check_readable(source: Source, kind: FileKind | RefusedError) -> None:
    """Read an image file to its end, and raise `RefusedError` if its disc or archive is damaged.

    A worker reads only the frames that it uses, so it would not reach an archive's checksum.
    """
    if kind in IMAGE_KINDS:
        with source.open() as stream:
            number = 0
            while len(_read_block(stream, number)) == _BLOCK_BYTES:
                number += 1


def _read_block(stream: IO[bytes], number: int) -> bytes:
    try:
        stream.seek(number * _BLOCK_BYTES)
        return stream.read(_BLOCK_BYTES)
    except StorageError:
        raise
    except Exception as error:  # A scratched disc and each decompressor fail in their own ways.
        raise RefusedError("It cannot be read: its disc or archive is damaged.") from error


def _decoded(
    function: Callable[[Source, FileKind], Result], source: Source, kind: FileKind | RefusedError
) -> Result:
    try:
        return with_file_in_worker(DECODING, function, source, kind)
    except WorkerFailedError as failure:
        raise RefusedError(
            f"It could not be decoded, and is probably damaged. {failure} Export it again."
        ) from failure


def _with_file_here(
    function: Callable[[Source, FileKind], Result],
    size: int,
    read_block: Callable[[int], bytes],
    kind: FileKind,
) -> Result:
    """In the worker, call `function` on a file whose blocks come from the parent as they are read.

    So neither process holds the whole of a long clip.
    """
    block = lru_cache(_BLOCKS_KEPT)(read_block)

    def from_block(position: int, count: int) -> bytes:
        number, within = divmod(position, _BLOCK_BYTES)
        return block(number)[within : within + count]

    # To find each compressed frame, pydicom goes again through the short labels of all the others.
    label = lru_cache(_LABELS_KEPT)(from_block)

    def read_at(position: int, count: int) -> bytes:
        return label(position, count) if count <= _LABEL_BYTES else from_block(position, count)

    try:
        return function(Source("", size, partial(stream_of, size, read_at)), kind)
    finally:
        block.cache_clear()  # A reference cycle could keep the stream until the next collection.


def _read_scan_here(source: Source, kind: FileKind) -> Scan:
    if kind is FileKind.DICOM and (slices := read_slices(source)):
        count = sum(1 for _ in values_of(slices))  # So that damage is refused now, not found later.
        first, no_source = slices[0], Source.of_bytes("", b"")
        return SliceFile(no_source, first.header, first.modality, first.study_uid, count)
    image = read_image_here(source, kind)
    panes = tuple(replace(pane, frames_rgb=()) for pane in image.panes)
    return replace(image, panes=panes, screen_rgb=None)


def read_image_here(source: Source, kind: FileKind) -> ImageFile:
    """Decode an ultrasound file in this process, with a pane for each part of a split screen."""
    with source.open() as stream:
        image = read_dicom(stream) if kind is FileKind.DICOM else read_picture(stream)
    panes = split_screens(image.panes)
    # One header cannot describe both halves of a split screen.
    header = image.header if len(panes) == 1 else replace(image.header, viewpoint=None)
    return replace(image, header=header, panes=panes)
