"""Play a hospital's other systems, all on loopback: a scanner, a laboratory and a PACS."""

import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from datetime import timedelta

from benchmarks import orthanc
from benchmarks.orthanc import in_study
from liverrisk import settings
from liverrisk.registry.database import utc_now
from liverrisk.workflows.connections import Connections
from liverrisk.workflows.feeds.importing import import_received
from tests.support.common import TODAY, dicom, need, noise

PATIENCE_SECONDS = 120


def set_up(monkeypatch, folder, text):
    """Make `text` the settings of this process and its children, as if just started."""
    path = folder / f"settings-{time.monotonic_ns()}.toml"
    path.write_text(text)
    monkeypatch.setenv("LIVERRISK_SETTINGS", str(path))
    return settings.as_started()


def need_orthanc():
    need(orthanc.PROGRAM and orthanc.PLUG_IN.exists(), "orthanc and orthanc-dicomweb are missing")


def study(name, files, patient_id="007", day="20260217", first=0, **tags):
    """Small images of noise, each different."""
    seed = sum(name.encode()) * 1000
    numbers = range(first, first + files)
    return [in_study(dicom(noise(seed + n), patient_id, day), name, n, **tags) for n in numbers]


@contextmanager
def listening(registry, chosen):
    connections = Connections(registry, chosen, "127.0.0.1")
    try:
        for feed in connections.feeds:
            feed.open()
            assert feed.failure is None
        yield connections
    finally:
        for feed in connections.feeds:
            feed.close()


def import_now(registry):
    later = utc_now() + timedelta(minutes=1)
    assert import_received(registry, later, TODAY, timedelta(seconds=30)) == 0


def storescu(port, folder, files, *options, calling="SCANNER", called="LIVERRISK"):
    """Send files with DCMTK, and return what it printed, or fail if it was not installed."""
    program = shutil.which("storescu", path="/usr/bin:/usr/local/bin")  # Not pynetdicom's.
    need(program, "dcmtk is missing")
    paths = [folder / f"sent-{number}.dcm" for number in range(len(files))]
    for path, data in zip(paths, files, strict=True):
        path.write_bytes(data)
    titles = ["-aet", calling, "-aec", called]
    command = [program, "-v", "-R", *titles, *map(str, options), "127.0.0.1", str(port), *paths]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    return done.stdout + done.stderr


def acknowledged(printed):
    return printed.count("Received Store Response (Success)")


@contextmanager
def laboratory(port, source="127.0.0.1", tls=None):
    with socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS, (source, 0)) as plain:
        if not tls:
            yield plain
            return
        with tls.wrap_socket(plain, server_hostname="127.0.0.1") as wrapped:
            yield wrapped


def framed(message):
    return b"\x0b" + (message.encode() if isinstance(message, str) else message) + b"\x1c\r"


def answer(peer):
    """The next ACK, or "" if the listener hangs up."""
    data = b""
    while not data.endswith(b"\x1c\r"):
        try:
            byte = peer.recv(1)
        except ConnectionResetError:
            byte = b""
        if not byte:
            return ""
        data += byte
    return data[1:-2].decode()


def send(port, *messages, **how):
    """Send each over MLLP, and return each one's MSA-1."""
    codes = []
    with laboratory(port, **how) as peer:
        for message in messages:
            peer.sendall(framed(message))
            codes.append(answer(peer).partition("MSA|")[2][:2])
    return codes


def eventually(condition, seconds=PATIENCE_SECONDS):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.05)
    return result
