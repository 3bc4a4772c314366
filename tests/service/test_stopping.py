"""The server stops when told to, whatever it is doing, and blames no file for it."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from types import SimpleNamespace

import psutil
import pytest

from benchmarks.hospital import free_port
from liverrisk.registry.database import Registry
from liverrisk.service.background import running
from liverrisk.settings import Settings
from liverrisk.workflows.connections import Connections
from tests.ct.test_anatomy import as_files
from tests.support import body_parts
from tests.support.common import ROOT, bring, dicom, noise
from tests.workers.test_workers import has_ended

pytestmark = pytest.mark.long

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="They use /proc and signals.")
PATIENCE_SECONDS = 120


def worker_with_torch(server):
    """Waits for one, which has then begun to score or to segment."""
    for _ in range(10 * PATIENCE_SECONDS):
        for child in psutil.Process(server.pid).children():
            with suppress(psutil.Error):
                if any("libtorch" in each.path for each in child.memory_maps()):
                    return child
        time.sleep(0.1)
    raise AssertionError("No worker loaded torch.")


@pytest.mark.parametrize(
    ("stop", "work"),
    [
        (signal.SIGTERM, "scoring"),
        (signal.SIGINT, "scoring"),
        (signal.SIGTERM, "CT"),
        (signal.SIGINT, "CT"),
    ],
)
def test_the_server_stops_while_a_worker_is_stuck(registry, tmp_path, stop, work):
    head = as_files(body_parts.head(), body_parts.GRID)
    bring(registry, head if work == "CT" else {"a": dicom(noise(shape=(400, 500)))})
    registry.connection.close()
    command = [sys.executable, "-m", "streamlit", "run", ROOT / "app.py", "--server.headless=true"]
    with (
        (tmp_path / "log").open("w") as log,
        subprocess.Popen(
            [*command, f"--server.port={free_port()}"],
            env=os.environ | {"LIVERRISK_DB": str(registry.path)},
            stdout=log,
            stderr=log,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as server,
    ):
        try:
            worker = worker_with_torch(server)
            worker.suspend()
            os.killpg(server.pid, stop)  # To every process, as Ctrl-C and systemd do.
            server.wait(PATIENCE_SECONDS)
            assert has_ended(worker.pid)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)
    assert "failed" not in (tmp_path / "log").read_text()
    with Registry(registry.path) as reopened:
        assert reopened.rows("FROM measurements") == reopened.rows("FROM ct_analyses") == []
        waiting = reopened.rows("SELECT finished, attempts FROM jobs")
    assert waiting == ([(False, 0)] if work == "CT" else [])


def test_a_backup_in_the_middle_of_a_query_is_cut_short(registry):
    begun, ended = threading.Event(), threading.Event()

    def copy_for_ever(_):
        begun.set()
        try:
            registry.rows("SELECT sum(hash(range)) FROM range(1000000000000)")
        finally:
            ended.set()

    with running(
        registry,
        None,
        SimpleNamespace(check=copy_for_ever),
        Connections(registry, Settings(), "127.0.0.1"),
    ):
        assert begun.wait(PATIENCE_SECONDS)
    assert ended.wait(PATIENCE_SECONDS)
