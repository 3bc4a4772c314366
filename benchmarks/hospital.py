"""The dashboard as a hospital runs it, over TLS and with an OpenID provider, all on loopback."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import trustme

LIVERRISK = (sys.executable, "-c", "from liverrisk.cli import main; main()")
CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",  # Without a GPU, emulating one is far slower than drawing plainly.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--ignore-certificate-errors",
]
_SETTINGS = """registry = "registry.duckdb"
[server]
port = {port}
certificate = "tls.pem"
key = "tls.pem"
[sign_in]
url = "https://127.0.0.1:{port}"
provider = "http://127.0.0.1:{provider}/.well-known/openid-configuration"
client_id = "liverrisk"
client_secret = "test"
idle_minutes = {idle_minutes}
[sign_in.users]
"""


def chromium_path() -> str | None:
    """The headless shell comes first, since it draws a page in a third of the time."""
    names = ("chromium-headless-shell", "chromium", "google-chrome")
    return os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def listening(command: Sequence[Any], port: int, **options: Any) -> Iterator[str]:
    with subprocess.Popen(command, **options) as server:
        try:
            for _ in range(600):
                assert server.poll() is None, "the server stopped"
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


@contextmanager
def hospital(
    folder: Path,
    users: Mapping[str, str],
    idle_minutes: float = 30,
    command: Sequence[Any] = LIVERRISK,
    env: Mapping[str, str] = os.environ,
) -> Iterator[str]:
    """Serves `registry.duckdb` in that folder, logs to `server.log` there, and gives the URL."""
    port, provider = free_port(), free_port()
    certificate = trustme.CA().issue_cert("127.0.0.1")
    certificate.private_key_and_cert_chain_pem.write_to_path(folder / "tls.pem")
    (folder / "settings.toml").write_text(
        _SETTINGS.format(port=port, provider=provider, idle_minutes=idle_minutes)
        + "".join(f'"{user}" = "{role}"\n' for user, role in users.items())
    )
    own = {**env, "LIVERRISK_SETTINGS": str(folder / "settings.toml"), "LIVERRISK_DB": ""}
    mock = [sys.executable, "-m", "oidc_provider_mock", "--port", str(provider)]
    with (
        (folder / "server.log").open("w") as log,
        listening(mock, provider, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL),
        listening([*command, "serve"], port, env=own, cwd=folder, stdout=log, stderr=log),
    ):
        yield f"https://127.0.0.1:{port}"
