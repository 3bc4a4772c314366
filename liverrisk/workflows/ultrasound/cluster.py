"""Score ultrasound files on the Dask cluster that the settings name, if they name one.

Whatever the cluster does not score is scored by the local workers, with the same result.
"""

import atexit
from collections.abc import Callable
from functools import cache

from liverrisk import settings
from liverrisk.connections.cluster import ClusterClient, ClusterError
from liverrisk.intake.sources import FileKind, Source
from liverrisk.records.errors import RefusedError
from liverrisk.records.scans.ultrasound import Measurement
from liverrisk.settings.connections import Cluster
from liverrisk.ultrasound.version import model_version
from liverrisk.workers.pool import CORES
from liverrisk.workflows.imports.decoding import IMAGE_KINDS
from liverrisk.workflows.ultrasound.scoring_in_worker import measure_bytes_here

_LARGEST_SENT_BYTES = 100_000_000
_FILES_PER_THREAD = 2
"""So that a worker's next file has reached it by the time it finishes one."""


def configured_cluster() -> ClusterClient | None:
    cluster = settings.as_started().scoring
    return _client_of(cluster) if cluster else None


def files_at_once() -> int:
    """How many files to have in hand, to keep the cluster's workers or else the cores busy."""
    cluster = configured_cluster()
    return (_FILES_PER_THREAD * cluster.threads() if cluster else 0) or CORES


def measured_on_cluster(
    measure: Callable[[Source, FileKind], list[Measurement]],
    source: Source,
    kind: FileKind | RefusedError,
    seconds: float,
) -> list[Measurement] | None:
    """A file's measurements, or `None` if it is to be scored here."""
    cluster = configured_cluster()
    if not (cluster and kind in IMAGE_KINDS and source.size <= _LARGEST_SENT_BYTES):
        return None
    try:
        if cluster.threads():
            return cluster.run(seconds, measure_bytes_here, measure, source.read(), kind)
    except ClusterError:
        pass
    return None


@cache
def _client_of(cluster: Cluster) -> ClusterClient:
    client = ClusterClient(cluster, model_version)
    atexit.register(client.close)
    return client
