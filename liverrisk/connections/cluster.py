"""Run a function on those workers of a Dask cluster that have the same models as this process."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

from liverrisk.connections import troubles
from liverrisk.records.connections import Connection
from liverrisk.records.errors import RefusedError
from liverrisk.settings.connections import Cluster

if TYPE_CHECKING:
    from distributed import Client, Future

Result = TypeVar("Result")

_CONNECT_SECONDS, _ASK_SECONDS, _RECHECK_SECONDS = 5, 60, 60


class ClusterError(RefusedError):
    """The cluster did not do the work. That says nothing about the file, so do it here."""


class ClusterClient:
    """A connection to one scheduler, which threads share. It connects when first needed.

    `version` is a module-level function, and must give the same on a worker as it does here.
    """

    def __init__(self, cluster: Cluster, version: Callable[[], str]) -> None:
        self._cluster, self._version = cluster, version
        self._client: Client | None = None
        self._threads: dict[str, int] = {}
        self._checked_at: float | None = None
        self._lock = threading.Lock()

    def threads(self) -> int:
        """How many calls the fit workers can run at once: none if the cluster cannot be used."""
        with self._lock:
            if self._checked_at is None or time.monotonic() > self._checked_at + _RECHECK_SECONDS:
                with suppress(ClusterError):
                    self._check()
            return sum(self._threads.values())

    def test(self) -> int:
        """Check every worker now, and return how many are fit. Raises `ClusterError` if none is."""
        with self._lock:
            self._check()
            return len(self._threads)

    def run(self, seconds: float, function: Callable[..., Result], *arguments: object) -> Result:
        """Call a module-level function on a fit worker. Raises its refusal, or `ClusterError`."""
        client, workers = self._client, list(self._threads)
        if not (client and workers):
            raise ClusterError("No worker is fit.")
        try:
            call = (self._version, self._version(), function, *arguments)
            future: Future[Result] = client.submit(
                _if_same_version, *call, workers=workers, pure=False
            )
            try:
                result: Result = future.result(seconds)
            finally:
                future.release()
        except Exception as error:
            if isinstance(error, RefusedError) and not isinstance(error, ClusterError):
                raise
            self._checked_at = None
            raise _trouble(f"A worker failed with {type(error).__name__}.") from error
        return result

    def close(self) -> None:
        client, self._client, self._threads = self._client, None, {}
        if client:
            with suppress(Exception):
                client.close(_CONNECT_SECONDS)

    def _check(self) -> None:
        """Find the workers whose models are the same as ours."""
        try:
            if not (self._client and self._client.status == "running"):
                self.close()
                self._client = self._connect()
            threads, ours = self._client.nthreads(), self._version()
            asking = self._client.run
            versions = asking(self._version, on_error="return", callback_timeout=_ASK_SECONDS)
        except ImportError as error:
            raise _trouble("Dask is not installed. Install the extra “cluster”.") from error
        except Exception as error:
            self.close()
            raise _trouble(f"{self._cluster.scheduler} does not answer.") from error
        finally:
            self._checked_at = time.monotonic()
        self._threads = {
            name: count for name, count in threads.items() if versions.get(name) == ours
        }
        for name in threads.keys() - self._threads.keys():
            theirs = versions.get(name)
            has = f"models {theirs}" if isinstance(theirs, str) else "no LiverRisk that loads"
            _trouble(f"The worker {name} is not used: it has {has}, and ours are {ours}.")
        if not self._threads:
            raise _trouble("The cluster has no worker with our models.")

    def _connect(self) -> "Client":
        from distributed import Client, Security

        cluster, security = self._cluster, None
        if cluster.certificate:
            security = Security(
                require_encryption=True,
                tls_ca_file=str(cluster.authority),
                tls_client_cert=str(cluster.certificate),
                tls_client_key=str(cluster.key),
            )
        return Client(
            cluster.scheduler, timeout=_CONNECT_SECONDS, set_as_default=False, security=security
        )


def _if_same_version(
    version: Callable[[], str], ours: str, function: Callable[..., Result], *arguments: object
) -> Result:
    """On the worker, check its version again, since it may have been restarted at one address."""
    if version() != ours:
        raise ClusterError("It has other models.")
    return function(*arguments)


def _trouble(text: str) -> ClusterError:
    troubles.report(Connection.CLUSTER, text)
    return ClusterError(text)
