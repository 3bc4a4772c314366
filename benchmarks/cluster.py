"""Scoring on two local Dask workers, against one, and against the usual local workers."""

import os
import tempfile
from pathlib import Path

from benchmarks.common import seconds
from benchmarks.dask_cluster import DASK, dask_cluster
from benchmarks.simulated_scans import studies_of
from liverrisk.connections.troubles import troubles_of
from liverrisk.intake.sources import Source
from liverrisk.records.connections import Connection
from liverrisk.settings import SETTINGS_VARIABLE
from liverrisk.workflows.ultrasound.cluster import configured_cluster
from liverrisk.workflows.ultrasound.scoring import measure, side_by_side


def scoring_seconds(files: list[Source]) -> float:
    list(side_by_side(measure, files[:16]))  # Loads the networks.
    return seconds(lambda: list(side_by_side(measure, files)))


def on_cluster(files: list[Source], workers: int) -> float:
    with tempfile.TemporaryDirectory() as scratch, dask_cluster([DASK] * workers) as address:
        settings = Path(scratch) / "settings.toml"
        settings.write_text(f'[scoring]\nscheduler = "{address}"')
        os.environ[SETTINGS_VARIABLE] = str(settings)
        taken, cluster = scoring_seconds(files), configured_cluster()
        assert cluster
        assert not troubles_of(Connection.CLUSTER)
        cluster.close()
    return taken


if __name__ == "__main__":
    scans = [Source.of_bytes("scan", each) for each in studies_of(list("ABCDEFGHIJ"))]
    local, one, two = scoring_seconds(scans), on_cluster(scans, 1), on_cluster(scans, 2)
    print(
        f"Two Dask workers: {one / two:.2f} times as fast as one ({1000 * two / len(scans):.0f} ms)"
    )
    print(f"Against the local workers: {local / two:.2f} times as fast")
