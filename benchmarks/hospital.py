"""The dashboard as a hospital runs it, over TLS and with an OpenID provider, all on loopback."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import trustme

LIVERRISK = (sys.executable, "-c", "from liverrisk.cli import main; main()")
MOCK_PROVIDER = (sys.executable, "-m", "oidc_provider_mock")
CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",  # Without a GPU, emulating one is far slower than drawing plainly.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--ignore-certificate-errors",
]
_PORTS = range(11_000, 16_000)
"""Below those that the system gives to outgoing connections, and none that Chromium refuses."""
_ports = islice(cycle(_PORTS), 97 * os.getpid() % len(_PORTS), None)  # Processes start apart.
_START_SECONDS, _STOP_SECONDS = 180, 45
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
{more}
[sign_in.users]
"""


def chromium_path() -> str | None:
    """The headless shell comes first, since it draws a page in a third of the time."""
    names = ("chromium-headless-shell", "chromium", "google-chrome")
    return os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)


def free_port() -> int:
    """A port that is free, and will stay so for the seconds that a server takes to start."""
    for port in islice(_ports, len(_PORTS)):
        with suppress(OSError), socket.socket() as probe:
            probe.bind(("127.0.0.1", port))
            return port
    raise OSError("No port is free.")


def _is_listening(port: int) -> bool:
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


@contextmanager
def listening(command: Sequence[Any], port: int, **options: Any) -> Iterator[str]:
    """Run a server's command until the block ends, and give its address once it listens."""
    with subprocess.Popen(command, **options) as server:
        try:
            deadline = time.monotonic() + _START_SECONDS
            while not _is_listening(port):
                assert server.poll() is None, "the server stopped"
                assert time.monotonic() < deadline, "the server did not start"
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()
            try:
                server.wait(_STOP_SECONDS)
            except subprocess.TimeoutExpired:  # Uvicorn waits for a browser's open connections.
                server.kill()


@contextmanager
def own_computer(
    command: Sequence[Any], port: int, env: Mapping[str, str] = os.environ, **options: Any
) -> Iterator[str]:
    """Serves with no sign-in, and gives a link that gets in. Append `/PAGE` for a deep link."""
    token = secrets.token_hex(16)
    own = {**env, "LIVERRISK_TOKEN": token, "STREAMLIT_SERVER_HEADLESS": "true"}
    with listening(command, port, env=own, **options) as address:
        yield f"{address}/?token={token}&next="


@contextmanager
def provider(port: int, command: Sequence[Any] = MOCK_PROVIDER) -> Iterator[str]:
    """An OpenID provider that signs in anyone as whoever they say they are."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with listening([*command, "--port", str(port)], port, **quiet) as address:
        yield address


@contextmanager
def with_sign_in(
    folder: Path,
    provider_port: int,
    users: Mapping[str, str],
    idle_minutes: float = 30,
    command: Sequence[Any] = LIVERRISK,
    env: Mapping[str, str] = os.environ,
    more_settings: str = "",
) -> Iterator[str]:
    """Serves `registry.duckdb` in that folder, logs to `server.log` there, and gives the URL."""
    port = free_port()
    certificate = trustme.CA().issue_cert("127.0.0.1")
    certificate.private_key_and_cert_chain_pem.write_to_path(folder / "tls.pem")
    settings = _SETTINGS.format(
        port=port, provider=provider_port, idle_minutes=idle_minutes, more=more_settings
    )
    listed = "".join(f'"{user}" = "{role}"\n' for user, role in users.items())
    (folder / "settings.toml").write_text(settings + listed)
    own = {**env, "LIVERRISK_SETTINGS": str(folder / "settings.toml"), "LIVERRISK_DB": ""}
    with (
        (folder / "server.log").open("w") as log,
        listening([*command, "serve"], port, env=own, cwd=folder, stdout=log, stderr=log),
    ):
        yield f"https://127.0.0.1:{port}"


@contextmanager
def hospital(
    folder: Path,
    users: Mapping[str, str],
    idle_minutes: float = 30,
    command: Sequence[Any] = LIVERRISK,
    env: Mapping[str, str] = os.environ,
) -> Iterator[str]:
    """The dashboard, as `with_sign_in` serves it, and its provider."""
    port = free_port()
    with provider(port), with_sign_in(folder, port, users, idle_minutes, command, env) as url:
        yield url
