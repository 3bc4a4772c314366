"""A Dask scheduler and its workers, each a process on loopback, started as the manual says."""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from benchmarks.hospital import free_port, listening

DASK = (sys.executable, "-m", "dask")
_QUIET = ("--host", "127.0.0.1", "--no-dashboard")


@contextmanager
def dask_cluster(workers: Sequence[Sequence[str]], tls: Sequence[str] = ()) -> Iterator[str]:
    """Run a worker with each of these `dask` commands, and give the scheduler's address."""
    from distributed import Client, Security

    port = free_port()
    address = f"{'tls' if tls else 'tcp'}://127.0.0.1:{port}"
    names = ("--tls-ca-file", "--tls-cert", "--tls-key")
    flags = [*_QUIET, *(word for pair in zip(names, tls, strict=False) for word in pair)]
    scheduler = [*DASK, "scheduler", "--port", str(port), "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as running:
        running.enter_context(listening([*scheduler, *flags], port, stderr=subprocess.DEVNULL))
        for dask in workers:
            command = [*dask, "worker", address, "--nthreads", "1", "--no-nanny", *flags]
            worker = running.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            running.callback(worker.kill)
        files = dict(zip(("tls_ca_file", "tls_client_cert", "tls_client_key"), tls, strict=False))
        with Client(address, set_as_default=False, security=Security(**files)) as client:
            client.wait_for_workers(len(workers), timeout=120)
        yield address
