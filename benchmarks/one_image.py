"""Importing one image, or one CT, beside 1.2 million images, against that beside 123,000.

The simulated clinics' images share a few files. Here each is given its own fingerprint, file and
measurement, as in a real registry, and there are as many CT slices as images.
"""

import statistics
import tempfile
from collections import defaultdict
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np

from benchmarks.common import import_path, seconds
from benchmarks.large_clinics import LARGE, SMALL, clinic_files
from liverrisk.phantom.dicom import as_dicom, ct_as_dicom
from liverrisk.phantom.liver import SimulatedLiver, render
from liverrisk.records.scans.ct import Grid, Phase
from liverrisk.records.scans.views import Viewpoint
from liverrisk.registry.database import Registry
from liverrisk.registry.storage.files import SHELF_BYTES
from liverrisk.ultrasound.version import model_version
from liverrisk.workflows.ultrasound.scoring import score_waiting

PATIENT = "SIM0001"
ROUNDS = 6
CT_SLICES = 20


def give_each_image_its_own_file(path: Path) -> None:
    """Only rows are made: the files, 50 to a shelf, have no bytes, and measurements no values."""
    with Registry(path) as registry, registry.transaction() as cursor:
        cursor.execute(
            """CREATE OR REPLACE TABLE images AS SELECT * REPLACE (
                   sha256(fact_id || 'file') AS sha256, sha256(fact_id || 'image') AS fingerprint)
               FROM images;
               INSERT INTO files SELECT sha256, 1000 + row_number() OVER () // 50, 600000
               FROM images;
               INSERT INTO ct_slices (
                   fact_id, batch_id, patient_key, date, study_uid, sha256, fingerprint)
               SELECT nextval('fact_ids'), batch_id, patient_key, date,
                   '1.2.826.' || hash(fact_id // 300), sha256, fingerprint FROM images
               WHERE patient_key IS NOT NULL"""
        )
        cursor.execute(
            "INSERT INTO files SELECT 'Fills the last shelf', max(shelf), ? FROM files",
            [SHELF_BYTES],
        )
        cursor.execute(
            "INSERT INTO measurements (sha256, pane, model_version) SELECT sha256, pane, ? "
            "FROM images",
            [model_version()],
        )


def time_imports(registry: Registry, folder: Path) -> dict[str, float]:
    """The median seconds of each kind of import. The first round, which warms up, is left out."""
    phantom = render(SimulatedLiver(), Viewpoint.RIGHT_INTERCOSTAL, 0)
    rng, taken = np.random.default_rng(), defaultdict(list)
    image, ct = folder / "image.dcm", folder / "ct"
    ct.mkdir()
    for _ in range(ROUNDS):
        noisy = phantom.grey + (phantom.grey > 0) * rng.integers(0, 4, phantom.grey.shape, np.uint8)
        image.write_bytes(as_dicom(replace(phantom, grey=noisy), PATIENT, date.today()))
        taken["A new image"].append(seconds(lambda: import_path(registry, image)))
        taken["The same image again"].append(seconds(lambda: import_path(registry, image)))
        taken["Scoring it"].append(seconds(lambda: score_waiting(registry)))

        day = date.today() - timedelta(days=int(rng.integers(300)))
        hu = rng.normal(50, 10, (CT_SLICES, 64, 64))
        grid = Grid((0, 0, 0), (1, 1, 5), (64, 64, CT_SLICES))
        slices = ct_as_dicom({Phase.PORTAL: hu}, grid, PATIENT, day)
        for number, data in enumerate(slices.values()):
            (ct / str(number)).write_bytes(data)
        taken[f"A CT of {CT_SLICES} slices"].append(seconds(lambda: import_path(registry, ct)))
    return {what: statistics.median(each[1:]) for what, each in taken.items()}


def main() -> None:
    times, images = {}, {}
    with clinic_files() as paths:
        for size, path in paths.items():
            give_each_image_its_own_file(path)
            with Registry(path) as registry, tempfile.TemporaryDirectory() as scratch:
                ((images[size],),) = registry.rows("SELECT count(*) FROM images")
                times[size] = time_imports(registry, Path(scratch))
    for what, taken in times[LARGE].items():
        print(
            f"{what}: {1000 * taken:.0f} ms beside {images[LARGE]:,} images, "
            f"{taken / times[SMALL][what]:.2f} times that beside {images[SMALL]:,}"
        )


if __name__ == "__main__":
    main()
