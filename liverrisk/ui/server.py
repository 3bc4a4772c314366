"""Start the dashboard with safe settings, and give its pages what they share."""

import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import streamlit as st
from streamlit.web import cli

from liverrisk import logs, settings
from liverrisk.records.errors import RefusedError
from liverrisk.registry.database import Registry
from liverrisk.settings import Settings, SignIn
from liverrisk.ui import gate
from liverrisk.workflows.backups import Schedule

_INSISTED = {
    "browser.gatherUsageStats": False,
    "client.showErrorDetails": "none",
    "client.disableDataExport": True,
    "logger.enableRich": False,
    "server.baseUrlPath": "",
    "server.enableAgentApi": False,
    "server.enableStaticServing": False,
    "server.enableXsrfProtection": True,
    "server.trustedUserHeaders": {},
}


@dataclass(frozen=True)
class Served:
    registry: Registry
    sign_in: SignIn | None
    inbox: Path | None
    backups: Schedule


_served: list[Served] = []


def run_streamlit(chosen: Settings, host: str, port: int) -> NoReturn:
    flags: dict[str, object] = {"server.address": host, "server.port": port}
    if chosen.server.key:
        flags["server.sslCertFile"] = chosen.server.certificate
        flags["server.sslKeyFile"] = chosen.server.key
    if chosen.sign_in:
        flags |= {"server.headless": True, "logger.hideWelcomeMessage": True}
        print(f"People sign in at {chosen.sign_in.url}", file=sys.stderr)
    script = str(settings.shipped("app.py"))
    cli.main(["run", script, *(f"--{name}={value}" for name, value in flags.items())])
    sys.exit()


def safe_settings() -> Settings:
    """Flags and environment variables outrank Streamlit's shipped file, so check the result."""
    logs.keep_patients_out()
    try:
        chosen, has_tls = settings.load(), bool(st.get_option("server.sslCertFile"))
        chosen.check_exposure(st.get_option("server.address"), has_tls=has_tls)
    except RefusedError as error:
        sys.exit(str(error))
    for name, value in (_INSISTED | {"server.allowedHosts": gate.hosts(chosen.sign_in)}).items():
        st.config.set_option(name, value)
    return chosen


def login_secrets(sign_in: SignIn | None) -> dict[str, Any] | None:
    """As `st.login` wants them. A restart signs everyone out, so its secret is not kept."""
    if sign_in is None:
        return None
    # Streamlit refuses a user with many groups, lest their cookie outgrow this. It is never sent.
    os.environ.setdefault("WEBSOCKETS_MAX_LINE_LENGTH", "16384")
    return {
        "auth": {
            "redirect_uri": f"{sign_in.url}/oauth2callback",
            "cookie_secret": secrets.token_hex(32),
            "client_id": sign_in.client_id,
            "client_secret": sign_in.client_secret.get_secret_value(),
            "server_metadata_url": sign_in.provider,
            # Or the provider would wave through whoever sits down at an expired screen.
            "client_kwargs": {"prompt": "login"},
        }
    }


@contextmanager
def serving(what: Served) -> Iterator[None]:
    _served.append(what)
    try:
        yield
    finally:
        _served.clear()


def served() -> Served:
    return _served[0]
