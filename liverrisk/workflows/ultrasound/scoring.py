"""Score ultrasound files, each in a worker process."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PurePath

import numpy as np
from PIL import Image

from liverrisk.intake.images.image_file import UnusedImageError
from liverrisk.intake.sources import FileKind, Source, unpacked
from liverrisk.records.errors import RefusedError, StorageError
from liverrisk.records.progress import Progress, ignore_progress, with_progress
from liverrisk.records.scans.ultrasound import Measurement, Pane
from liverrisk.records.scans.views import Viewpoint
from liverrisk.registry.connections import left_in_pacs
from liverrisk.registry.database import Registry
from liverrisk.registry.derived import measurements
from liverrisk.registry.facts import images
from liverrisk.ultrasound.organs import verdicts, with_neighbours
from liverrisk.ultrasound.version import model_version
from liverrisk.workers.worker import Limits, WorkerFailedError
from liverrisk.workflows.imports.decoding import check_readable, read_image, with_file_in_worker
from liverrisk.workflows.pacs.originals import original_of
from liverrisk.workflows.parallel import Item, Result, map_in_threads
from liverrisk.workflows.ultrasound.cluster import files_at_once, measured_on_cluster
from liverrisk.workflows.ultrasound.scoring_in_worker import (
    ScoredImage,
    measure_here,
    measure_with_masks_here,
    measure_with_texture_here,
    steatosis_evidence_here,
)

log = logging.getLogger(__name__)

SCORING = Limits(seconds=180, memory_gb=6)
"""Enough for a worker's first image, which also loads torch and perhaps a GPU's libraries."""


@dataclass(frozen=True)
class ScoredFile:
    """The measurement of one pane of an ultrasound file that was scored without being stored."""

    name: str
    pane: int
    measurement: Measurement
    written_viewpoint: Viewpoint | None = None
    """The viewpoint that the file itself names, if any."""


def stored_pane(registry: Registry, sha256: str, number: int) -> Pane:
    """Decode a stored ultrasound file, and return its pane with this index, pixels included."""
    return read_image(*stored_file(registry, sha256)).panes[number]


def measure(source: Source, *, with_texture: bool = False) -> list[Measurement]:
    """Score an ultrasound file in a worker, and return a measurement for each pane.

    A file that could not be scored gives a single failed one.
    """
    function = measure_with_texture_here if with_texture else measure_here
    try:
        file = next(unpacked(source))
        return measured_on_cluster(function, *file, SCORING.seconds) or with_file_in_worker(
            SCORING, function, *file
        )
    except RefusedError as error:
        return [failed_measurement(error)]


def side_by_side(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Do work that scores a file, on as many items at once as there are workers to score them."""
    return map_in_threads(work, items, threads=files_at_once() if items else 1)


def save_measurements(registry: Registry, sha256: str, panes: list[Measurement]) -> None:
    """Store a file's measurements, and judge it together with its neighbours in its series."""
    measurements.save(registry, sha256, panes, model_version(), verdicts)


def score_waiting(
    registry: Registry, progress: Progress = ignore_progress, most: int | None = None
) -> int:
    """Score stored images that have no measurement yet, and return how many are left.

    An image that fails gets a measurement that says so, and so is not tried again by itself.
    """
    waiting = images.unscored_files(registry, model_version())
    now = list(waiting)[:most]

    def measured(sha256: str) -> list[Measurement]:
        try:
            return measure(_stored_source(registry, sha256))
        except StorageError:
            raise
        except Exception as error:
            log.exception("A stored image could not be read.")
            return [
                failed_measurement(
                    f"Reading it from the registry failed with {type(error).__name__}."
                )
            ]

    for sha256, panes in zip(
        with_progress(now, "Scoring images", progress), side_by_side(measured, now), strict=True
    ):
        save_every_pane(registry, sha256, panes, waiting[sha256])
    return len(waiting) - len(now)


def save_every_pane(registry: Registry, sha256: str, panes: list[Measurement], count: int) -> None:
    """Store a measurement, if only a failed one, for each of the `count` panes that a file has."""

    def save(own: list[Measurement]) -> None:
        missing = own[0] if own[0].failed else Measurement("This pane was not found again.")
        save_measurements(registry, sha256, own + [missing] * (count - len(own)))

    try:
        save(panes)
    except (StorageError, RefusedError):
        raise
    except Exception:
        log.exception("An image's measurement could not be stored.")
        save([failed_measurement("Its measurement could not be stored.")])


def steatosis_evidence(registry: Registry, sha256: str, pane: int) -> bytes | None:
    """A picture of which pixels drove a stored image's steatosis score, if it can be made."""
    draw = partial(steatosis_evidence_here, pane=pane)
    try:
        return with_file_in_worker(SCORING, draw, *stored_file(registry, sha256))
    except RefusedError:
        return None


def score_files(sources: list[Source], masks: Path | None, progress: Progress) -> list[ScoredFile]:
    """Score ultrasound files without a registry.

    With `masks`, PNG masks are written to that folder. In a folder or an archive, files that are
    not ultrasound are passed over.
    """
    files = [each for source in sources for each in unpacked(source)]
    results = map_in_threads(lambda file: _score_file(*file), files)
    found = [
        (source.name, image)
        for (source, _), image in zip(
            with_progress(files, "Scoring images", progress), results, strict=True
        )
    ]
    judged = map(_if_it_counts, with_neighbours([e for _, image in found for e in image.panes]))
    scored: list[ScoredFile] = []
    stems: set[str] = set()
    for name, image in found:
        panes = list(islice(judged, len(image.panes)))
        scored += [ScoredFile(name, *each, image.written_viewpoint) for each in enumerate(panes)]
        if masks and image.masks:
            masks.mkdir(parents=True, exist_ok=True)
            stem = _unused_stem(name, stems)
            for kind, mask in image.masks.of_panes([not each.reason for each in panes]).items():
                Image.fromarray(mask.astype(np.uint8) * 255).save(masks / f"{stem}_{kind}.png")
    if not scored:
        raise RefusedError("No ultrasound image was found there.")
    return scored


def _if_it_counts(measured: Measurement) -> Measurement:
    """A measurement without any scores that need a person's word, since here nobody can give it."""
    if not (reason := measured.set_aside_because):
        return measured
    return Measurement(
        reason, shows_liver=measured.shows_liver, label=measured.label, doubt=measured.doubt
    )


def _score_file(source: Source, kind: FileKind | RefusedError) -> ScoredImage:
    try:
        check_readable(source, kind)
        return with_file_in_worker(SCORING, measure_with_masks_here, source, kind)
    except WorkerFailedError as failure:
        return ScoredImage([failed_measurement(failure)], None)
    except RefusedError as error:
        clutter = isinstance(error, UnusedImageError) and not source.chosen
        return ScoredImage([] if clutter else [Measurement(str(error))], None)


def stored_file(registry: Registry, sha256: str) -> tuple[Source, FileKind | RefusedError]:
    """An image's file and its kind, as decoding takes them. It may have to come from the PACS."""
    try:
        source = _stored_source(registry, sha256)
    except OSError:
        if not (file := left_in_pacs.find(registry, sha256)):
            raise
        source = original_of(file)
    return next(unpacked(source))


def _stored_source(registry: Registry, sha256: str) -> Source:
    stored = registry.files.find(sha256)
    return Source(sha256, stored.size, stored.open)


def failed_measurement(cause: Exception | str) -> Measurement:
    """The measurement of a file that could not be scored, which only a person has tried again."""
    return Measurement(f"It could not be scored. {cause}", failed=True)


def _unused_stem(name: str, used: set[str]) -> str:
    """A file stem that is not in `used`, which is then added to it.

    Folders on a CD repeat their file names, and one mask must not overwrite another.
    """
    base = stem = PurePath(name).stem
    copy = 1
    while stem.lower() in used:
        copy += 1
        stem = f"{base}-{copy}"
    used.add(stem.lower())
    return stem
