"""Score ultrasound files. Torch is imported only once there is something to score."""

from dataclasses import dataclass, replace
from pathlib import Path, PurePath

import cv2
import numpy as np
from PIL import Image

from liverrisk.intake.dicom import read_dicom
from liverrisk.intake.image_file import ImageFile, UnusedImageError
from liverrisk.intake.pictures import read_picture
from liverrisk.intake.sources import Kind, Source, unpacked
from liverrisk.records.arrays import Mask
from liverrisk.records.errors import RefusedError
from liverrisk.records.imaging import Measurement, Pane
from liverrisk.records.progress import Progress, silent, tracked
from liverrisk.records.views import Viewpoint
from liverrisk.registry import images
from liverrisk.registry.database import Registry
from liverrisk.ultrasound.panes import split_screens
from liverrisk.ultrasound.version import model_version
from liverrisk.workflows.parallel import in_order

IMAGE_KINDS = (Kind.DICOM, Kind.PICTURE)


@dataclass(frozen=True)
class ScoredFile:
    name: str
    pane: int
    measurement: Measurement
    written_viewpoint: Viewpoint | None = None


def read_image(source: Source, kind: Kind | RefusedError) -> ImageFile:
    if isinstance(kind, RefusedError):
        raise kind
    if kind not in IMAGE_KINDS:
        raise UnusedImageError("It is not a DICOM, PNG or JPEG image.")
    with source.open() as stream:
        image = read_dicom(stream) if kind is Kind.DICOM else read_picture(stream)
    panes = split_screens(image.panes)
    # One header cannot describe both halves of a split screen.
    return ImageFile(
        image.header if len(panes) == 1 else replace(image.header, viewpoint=None), panes
    )


def stored_pane(registry: Registry, sha256: str, number: int) -> Pane:
    source = Source.of_bytes(sha256, registry.files.get(sha256))
    return read_image(*next(unpacked(source))).panes[number]


def measure(source: Source) -> list[Measurement]:
    """One for each pane."""
    from liverrisk.ultrasound.scoring import shipped_scorer

    return [shipped_scorer().score(pane)[0] for pane in read_image(*next(unpacked(source))).panes]


def score_waiting(registry: Registry, progress: Progress = silent, most: int | None = None) -> int:
    """Score stored images that have no measurement yet, and return how many are left."""
    waiting = images.unscored(registry, model_version())
    now = list(waiting)[:most]

    def measured(sha256: str) -> list[Measurement]:
        try:
            panes = measure(Source.of_bytes(sha256, registry.files.get(sha256)))
        except (RefusedError, OSError, cv2.error) as error:
            return [Measurement(f"It could not be scored. {error}")] * waiting[sha256]
        return panes + [Measurement("This pane was not found again.")] * (
            waiting[sha256] - len(panes)
        )

    for sha256, panes in zip(
        tracked(now, "Scoring images", progress), in_order(measured, now), strict=True
    ):
        images.save_measurements(registry, sha256, panes, model_version())
    return len(waiting) - len(now)


def steatosis_evidence(registry: Registry, sha256: str, pane: int) -> bytes | None:
    """A picture of which pixels drove a stored image's steatosis score."""
    from liverrisk.ultrasound.scoring import shipped_scorer

    scorer = shipped_scorer()
    liver = scorer.score(stored_pane(registry, sha256, pane))[1]
    return liver.evidence(scorer.steatosis) if liver else None


def score_files(sources: list[Source], masks: Path | None, progress: Progress) -> list[ScoredFile]:
    """In a folder or an archive, files that are not ultrasound are passed over."""
    scored: list[ScoredFile] = []
    stems: set[str] = set()
    files = [each for source in sources for each in unpacked(source)]
    results = in_order(lambda file: _score_file(*file), files)
    for (source, _), (panes, outlines) in zip(
        tracked(files, "Scoring images", progress), results, strict=True
    ):
        scored += panes
        if masks and outlines:
            masks.mkdir(parents=True, exist_ok=True)
            stem = _unused_stem(source.name, stems)
            for name, mask in outlines.items():
                Image.fromarray(mask.astype(np.uint8) * 255).save(masks / f"{stem}_{name}.png")
    if not scored:
        raise RefusedError("No ultrasound image was found there.")
    return scored


def _score_file(
    source: Source, kind: Kind | RefusedError
) -> tuple[list[ScoredFile], dict[str, Mask]]:
    """With the liver and lesion masks of the whole image."""
    from liverrisk.ultrasound.scoring import shipped_scorer

    try:
        image = read_image(source, kind)
    except RefusedError as error:
        clutter = isinstance(error, UnusedImageError) and not source.chosen
        return [] if clutter else [ScoredFile(source.name, 0, Measurement(str(error)))], {}
    liver, lesion = np.zeros((2, *image.panes[0].image_shape), bool)
    scored = []
    for number, pane in enumerate(image.panes):
        measurement, found = shipped_scorer().score(pane)
        scored.append(ScoredFile(source.name, number, measurement, image.header.viewpoint))
        if found:
            (top, left), (rows, columns) = pane.corner_px, found.beam.image_shape
            window = (slice(top, top + rows), slice(left, left + columns))
            liver[window] = found.beam.on_image(found.outline.liver)
            lesion[window] = found.beam.on_image(found.outline.lesion)
    return scored, {"liver": liver, "lesion": lesion}


def _unused_stem(name: str, used: set[str]) -> str:
    """Folders on a CD repeat their file names, and one mask must not overwrite another."""
    base = stem = PurePath(name).stem
    copy = 1
    while stem.lower() in used:
        copy += 1
        stem = f"{base}-{copy}"
    used.add(stem.lower())
    return stem
