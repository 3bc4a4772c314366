"""Score ultrasound files. Torch is imported only once there is something to score."""

from dataclasses import dataclass
from pathlib import Path, PurePath

import cv2
import numpy as np
from PIL import Image

from liverrisk.intake.dicom import read_dicom
from liverrisk.intake.image_file import ImageFile, NotUltrasoundError
from liverrisk.intake.pictures import read_picture
from liverrisk.intake.sources import Kind, Source, unpacked
from liverrisk.records.arrays import Mask
from liverrisk.records.errors import RefusedError
from liverrisk.records.imaging import Measurement, Pane
from liverrisk.records.progress import Progress, silent, tracked
from liverrisk.registry import images
from liverrisk.registry.database import Registry
from liverrisk.ultrasound.contours import contours_of
from liverrisk.ultrasound.panes import split_screens
from liverrisk.ultrasound.version import model_version

IMAGE_KINDS = (Kind.DICOM, Kind.PICTURE)


@dataclass(frozen=True)
class Lesion:
    """A candidate for a reader to look at, in the pixels of the whole image."""

    centre_px: tuple[int, int]
    diameter_px: float
    diameter_mm: float | None


@dataclass(frozen=True)
class ScoredFile:
    name: str
    pane: int
    measurement: Measurement
    lesions: tuple[Lesion, ...] = ()


def read_image(source: Source, kind: Kind | RefusedError) -> ImageFile:
    if isinstance(kind, RefusedError):
        raise kind
    if kind not in IMAGE_KINDS:
        raise NotUltrasoundError("It is not a DICOM, PNG or JPEG image.")
    with source.open() as stream:
        image = read_dicom(stream) if kind is Kind.DICOM else read_picture(stream)
    return ImageFile(image.header, split_screens(image.panes))


def measure(source: Source) -> list[Measurement]:
    """One for each pane."""
    from liverrisk.ultrasound.scoring import shipped_scorer

    return [shipped_scorer().score(pane)[0] for pane in read_image(*next(unpacked(source))).panes]


def score_waiting(registry: Registry, progress: Progress = silent, most: int | None = None) -> int:
    """Score stored images that have no measurement yet, and return how many are left."""
    waiting = images.unscored(registry, model_version())
    now = list(waiting)[:most]
    for sha256 in tracked(now, "Scoring images", progress):
        try:
            measured = measure(Source.of_bytes(sha256, registry.files.get(sha256)))
        except (RefusedError, OSError, cv2.error) as error:
            measured = [Measurement(f"It could not be scored. {error}")] * waiting[sha256]
        missing = [Measurement("This pane was not found again.")] * (
            waiting[sha256] - len(measured)
        )
        images.save_measurements(registry, sha256, measured + missing, model_version())
    return len(waiting) - len(now)


def score_files(sources: list[Source], masks: Path | None, progress: Progress) -> list[ScoredFile]:
    """In a folder or an archive, files that are not ultrasound are passed over."""
    scored: list[ScoredFile] = []
    stems: set[str] = set()
    files = [each for source in sources for each in unpacked(source)]
    for source, kind in tracked(files, "Scoring images", progress):
        try:
            panes = read_image(source, kind).panes
        except RefusedError as error:
            if source.chosen or not isinstance(error, NotUltrasoundError):
                scored.append(ScoredFile(source.name, 0, Measurement(str(error))))
            continue
        liver, lesion = np.zeros((2, *panes[0].image_shape), bool)
        scored += [_score_pane(source.name, n, pane, liver, lesion) for n, pane in enumerate(panes)]
        if masks:
            masks.mkdir(parents=True, exist_ok=True)
            stem = _unused_stem(source.name, stems)
            for name, mask in (("liver", liver), ("lesion", lesion)):
                Image.fromarray(mask.astype(np.uint8) * 255).save(masks / f"{stem}_{name}.png")
    if not scored:
        raise RefusedError("No ultrasound image was found there.")
    return scored


def _score_pane(name: str, number: int, pane: Pane, liver: Mask, lesion: Mask) -> ScoredFile:
    """Also paints this pane's part of the whole image's masks."""
    from liverrisk.ultrasound.scoring import shipped_scorer

    measurement, found = shipped_scorer().score(pane)
    if found is None:
        return ScoredFile(name, number, measurement)
    (top, left), (rows, columns) = pane.corner_px, found.beam.image_shape
    window = (slice(top, top + rows), slice(left, left + columns))
    liver[window] = found.beam.on_image(found.outline.liver)
    lesion[window] = found.beam.on_image(found.outline.lesion)
    lesions = []
    for contour in contours_of(lesion[window]):
        (x, y), radius = cv2.minEnclosingCircle(contour)
        diameter_mm = pane.mm_per_px and round(2 * radius * pane.mm_per_px, 1)
        lesions.append(Lesion((left + round(x), top + round(y)), round(2 * radius, 1), diameter_mm))
    return ScoredFile(name, number, measurement, tuple(lesions))


def _unused_stem(name: str, used: set[str]) -> str:
    """Folders on a CD repeat their file names, and one mask must not overwrite another."""
    base = stem = PurePath(name).stem
    copy = 1
    while stem.lower() in used:
        copy += 1
        stem = f"{base}-{copy}"
    used.add(stem.lower())
    return stem
