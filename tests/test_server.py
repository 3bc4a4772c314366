"""With no sign-in, however the dashboard is started, only this computer can reach it."""

import http.client
import os
import socket
import subprocess
import sys

import pytest

from benchmarks.hospital import LIVERRISK, free_port, listening
from tests.support import ROOT


def streamlit(port, *flags):
    command = [sys.executable, "-m", "streamlit", "run", ROOT / "app.py", "--server.headless=true"]
    return [*command, f"--server.port={port}", *flags]


def status(port, host, path="/", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request("GET", path, headers={"Host": host, **headers})
    with connection.getresponse() as response:
        connection.close()
        return response.status


def test_streamlit_run_from_any_folder_is_local_only(tmp_path):
    port, settings = free_port(), os.environ | {"LIVERRISK_DB": str(tmp_path / "new.duckdb")}
    with listening(streamlit(port), port, cwd=tmp_path, env=settings):
        assert status(port, f"localhost:{port}") == 200
        assert {
            status(port, "clinic.example", path) for path in ("/", "/media/x", "/_stcore/health")
        } == {400}
        for through_a_proxy in ({"X-Forwarded-For": "127.0.0.1"}, {"Origin": "https://a.example"}):
            assert status(port, f"localhost:{port}", **through_a_proxy) == 403
        if sys.platform == "linux":  # A server on every address would answer on this one too.
            with pytest.raises(ConnectionRefusedError):
                socket.create_connection(("127.0.0.2", port))
    assert (tmp_path / "new.duckdb").exists()


def test_no_flag_opens_it_to_other_addresses(tmp_path):
    port, settings = free_port(), os.environ | {"LIVERRISK_DB": str(tmp_path / "new.duckdb")}
    serve = [*LIVERRISK, "serve", "--host", "127.0.0.2"]
    for command in (streamlit(port, "--server.address=127.0.0.2"), serve):
        done = subprocess.run(command, capture_output=True, text=True, env=settings, timeout=60)
        assert (done.returncode != 0, "listens only on" in done.stderr) == (True, True)


def test_usage_statistics_stay_off_and_pages_need_no_torch(tmp_path):
    """Each page is imported, as far as its first call of the guard."""
    script = f"""
import pathlib, runpy, sys, streamlit
runpy.run_path({str(ROOT / "app.py")!r})
for page in pathlib.Path({str(ROOT / "pages")!r}).glob("*.py"):
    imports, guard, _ = page.read_text(encoding="utf-8").partition("clinic = enter(")
    assert guard and "st." not in imports.split('\"\"\"')[-1].replace("list.", ""), page
    exec(imports)
print(streamlit.get_option("browser.gatherUsageStats"), "torch" in sys.modules)
"""
    settings = os.environ | {"STREAMLIT_BROWSER_GATHER_USAGE_STATS": "true"}
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, cwd=ROOT, env=settings
    )
    assert done.stdout.split() == ["False", "False"], done.stderr
