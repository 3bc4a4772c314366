"""What a worker process runs to score one ultrasound file. Only workers import torch."""

import math
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from liverrisk.intake.images.image_file import ImageFile
from liverrisk.intake.images.labels import labels_of
from liverrisk.intake.sources import FileKind, Source
from liverrisk.records.scans.arrays import Mask
from liverrisk.records.scans.ultrasound import Measurement
from liverrisk.records.scans.views import Viewpoint
from liverrisk.ultrasound.organs import with_label
from liverrisk.workers.pool import CORES
from liverrisk.workflows.imports.decoding import read_image_here

if TYPE_CHECKING:
    from liverrisk.ultrasound.liver import Liver
    from liverrisk.ultrasound.scoring import Scorer


@dataclass(frozen=True)
class PackedMasks:
    """Each pane's liver and lesion masks, the size of the whole image, compressed."""

    data: bytes
    shape: tuple[int, ...]

    @classmethod
    def of(cls, masks: Mask) -> "PackedMasks":
        return cls(zlib.compress(np.packbits(masks).tobytes(), 1), masks.shape)

    def of_panes(self, chosen: list[bool]) -> dict[str, Mask]:
        """The "liver" and "lesion" masks of the chosen panes together."""
        bits = np.frombuffer(zlib.decompress(self.data), np.uint8)
        masks = np.unpackbits(bits, count=math.prod(self.shape)).reshape(self.shape)
        liver, lesion = np.asarray(masks[chosen].any(axis=0))
        return {"liver": liver, "lesion": lesion}


@dataclass(frozen=True)
class ScoredImage:
    """An ultrasound file's measurements, one for each pane, and the viewpoint that it names."""

    panes: list[Measurement]
    written_viewpoint: Viewpoint | None
    masks: PackedMasks | None = None


def measure_here(source: Source, kind: FileKind) -> list[Measurement]:
    """Decode an ultrasound file and measure each of its panes, in this process."""
    return [measurement for measurement, _ in _measured(read_image_here(source, kind))]


def measure_with_texture_here(source: Source, kind: FileKind) -> list[Measurement]:
    """As `measure_here`, and with all that training would otherwise need the file for."""
    from liverrisk.ultrasound.texture import pane_texture

    image = read_image_here(source, kind)
    return [
        replace(each, texture=pane_texture(pane, each.outline_px)) if each.outline_px else each
        for pane, (each, _) in zip(image.panes, _measured(image), strict=True)
    ]


def measure_bytes_here(
    measure: Callable[[Source, FileKind], list[Measurement]], data: bytes, kind: FileKind
) -> list[Measurement]:
    """Apply one of the two functions above to a file that has been sent to a cluster's worker."""
    return measure(Source.of_bytes("", data), kind)


def measure_with_masks_here(source: Source, kind: FileKind) -> ScoredImage:
    """Measure each pane of an ultrasound file, and also return its liver and lesion masks."""
    image = read_image_here(source, kind)
    measurements, masks = [], []
    for pane, (measurement, found) in zip(image.panes, _measured(image), strict=True):
        measurements.append(measurement)
        masks.append(drawn := np.zeros((2, *pane.image_shape), bool))
        if found:
            (top, left), (rows, columns) = pane.corner_px, found.beam.image_shape
            window = (slice(top, top + rows), slice(left, left + columns))
            drawn[0][window] = found.beam.on_image(found.outline.liver)
            drawn[1][window] = found.beam.on_image(found.outline.lesion)
    return ScoredImage(measurements, image.header.viewpoint, PackedMasks.of(np.array(masks)))


def steatosis_evidence_here(source: Source, kind: FileKind, pane: int) -> bytes | None:
    """A picture of which pixels drove a pane's steatosis score. `None` if no liver was found."""
    scorer = _scorer()
    liver = scorer.score(read_image_here(source, kind).panes[pane])[1]
    return liver.evidence(scorer.steatosis) if liver else None


def _measured(image: ImageFile) -> "Iterator[tuple[Measurement, Liver | None]]":
    """Each pane's measurement with its label, and the frame that is shown if it was scored."""
    for pane, label in zip(image.panes, labels_of(image), strict=True):
        measurement, found = _scorer().score(pane)
        measurement = replace(measurement, turn=image.header.turn)
        yield with_label(measurement, label), found


def _scorer() -> "Scorer":
    from liverrisk.nets.inference import share_cores
    from liverrisk.ultrasound.scoring import shipped_scorer

    share_cores(CORES)
    return shipped_scorer()
