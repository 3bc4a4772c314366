"""A real server is killed just after it has acknowledged something."""

import subprocess

import pytest

from benchmarks.hospital import LIVERRISK, free_port
from liverrisk.registry.database import Registry
from tests.support.common import labs
from tests.support.connections import (
    acknowledged,
    eventually,
    import_now,
    send,
    set_up,
    storescu,
    study,
)
from tests.support.lab_messages import SAMPLE_DAY, oru

pytestmark = pytest.mark.long


def is_up(port):
    try:
        return send(port, "") == ["AE"]
    except ConnectionError:
        return False


@pytest.mark.parametrize("last", ["dicom", "hl7"])
def test_what_was_acknowledged_outlasts_a_kill(registry, monkeypatch, tmp_path, last):
    registry.__exit__()
    dicom_port, hl7_port = free_port(), free_port()
    feeds = f"""[server]\nport = {free_port()}
        [dicom]\nport = {dicom_port}\nsenders = {{SCANNER = "127.0.0.1"}}
        [hl7]\nport = {hl7_port}\nsenders = ["127.0.0.1"]"""
    set_up(monkeypatch, tmp_path, feeds)
    monkeypatch.setenv("STREAMLIT_SERVER_HEADLESS", "true")
    sendings = {
        "dicom": lambda: acknowledged(storescu(dicom_port, tmp_path, study("a", 3))) == 3,
        "hl7": lambda: send(hl7_port, oru()) == ["AA"],
    }
    with subprocess.Popen([*LIVERRISK, "serve", "--db", registry.path]) as server:
        try:
            eventually(lambda: is_up(hl7_port))
            assert all(sendings[name]() for name in sorted(sendings, key=last.__eq__))
        finally:
            server.kill()
    with Registry(registry.path) as reopened:
        assert reopened.rows("SELECT count(*) FROM received WHERE study_uid NOT NULL") == [(3,)]
        import_now(reopened)
        assert labs(reopened) == [(SAMPLE_DAY, "afp", "8")]
        assert reopened.rows("SELECT count(*), count(DISTINCT batch_id) FROM images") == [(3, 1)]
