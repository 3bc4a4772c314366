"""Phantom images, each scored once by the real path, for visits to share."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from liverrisk.demo.simulation import Scan
from liverrisk.intake.sources import Source
from liverrisk.phantom.dicom import MANUFACTURER, as_dicom
from liverrisk.phantom.liver import Liver, render
from liverrisk.records.imaging import Measurement
from liverrisk.records.progress import Progress, tracked
from liverrisk.records.views import Viewpoint, ViewSource
from liverrisk.registry import images
from liverrisk.registry.database import Registry
from liverrisk.registry.images import ImageRow
from liverrisk.ultrasound.version import model_version
from liverrisk.workflows.parallel import in_order
from liverrisk.workflows.scoring import measure

_FAT_PERCENT = np.array([2, 20, 45, 80])
_NODULARITY = np.array([0, 0.25, 0.5, 0.75, 1])
_LESION_MM = 26
# Three images in each view group; the subcostal kidney view counts in two.
PROTOCOL = (
    *[Viewpoint.LEFT_LONGITUDINAL] * 2,
    Viewpoint.LEFT_TRANSVERSE,
    *[Viewpoint.RIGHT_INTERCOSTAL] * 3,
    Viewpoint.INTERCOSTAL_KIDNEY,
    *[Viewpoint.SUBCOSTAL_KIDNEY] * 2,
    Viewpoint.SUBCOSTAL_VEINS,
)
_SHOWS_LESION = PROTOCOL.index(Viewpoint.RIGHT_INTERCOSTAL)


@dataclass(frozen=True)
class Library:
    files: dict[tuple[int, int, int, bool], str]
    """By fat level, nodularity level, place in the protocol, and whether there is a lesion."""

    @classmethod
    def build(cls, registry: Registry, progress: Progress) -> "Library":
        levels = list(product(range(len(_FAT_PERCENT)), range(len(_NODULARITY))))
        wanted = [(*level, place, False) for level in levels for place in range(len(PROTOCOL))]
        wanted += [(*level, _SHOWS_LESION, True) for level in levels]

        def scored(seed: int) -> tuple[bytes, list[Measurement]]:
            fat, nodularity, place, lesion = wanted[seed]
            liver = Liver(_FAT_PERCENT[fat], _NODULARITY[nodularity], (_LESION_MM,) * lesion)
            data = as_dicom(render(liver, PROTOCOL[place], seed))
            return data, measure(Source.of_bytes("phantom", data))

        files, results = {}, in_order(scored, range(len(wanted)))
        for kind, (data, measured) in zip(
            tracked(wanted, "Scoring phantom images", progress), results, strict=True
        ):
            files[kind] = registry.files.put_bytes(data)
            images.save_measurements(registry, files[kind], measured, model_version())
        return cls(files)

    def study(self, patient_id: str, scan: Scan, rng: np.random.Generator) -> list[ImageRow]:
        """Each image is drawn from the levels either side of the truth, so that scores vary."""
        fat = np.interp(scan.fat_percent, _FAT_PERCENT, range(len(_FAT_PERCENT)))
        nodularity = np.interp(scan.nodularity, _NODULARITY, range(len(_NODULARITY)))
        rows = []
        for place, viewpoint in enumerate(PROTOCOL):
            lesion = bool(scan.lesion_mm) and place == _SHOWS_LESION
            sha256 = self.files[
                int(fat + rng.random()), int(nodularity + rng.random()), place, lesion
            ]
            name = f"phantom-{place + 1}.dcm"
            rows.append(
                ImageRow(
                    patient_id,
                    scan.day,
                    sha256,
                    0,
                    sha256,
                    name,
                    MANUFACTURER,
                    None,
                    viewpoint,
                    ViewSource.PERSON,
                )
            )
        return rows
