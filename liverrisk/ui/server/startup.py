"""Start the dashboard with safe settings, and give its pages what they share."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn
from urllib.parse import urlsplit

import streamlit as st
from streamlit.web import cli

from liverrisk import logs, settings
from liverrisk.records.errors import RefusedError
from liverrisk.settings import Settings, SignIn
from liverrisk.settings.section import LOCAL_HOSTS
from liverrisk.ui.server import access_token
from liverrisk.ui.server.access_token import AccessToken
from liverrisk.ui.server.sessions import VISIT_FIELD, VISIT_HEADER
from liverrisk.workflows.admin.backups import Schedule
from liverrisk.workflows.connections import Connections

if TYPE_CHECKING:
    from liverrisk.registry.database import Registry

HEALTH = "/_stcore/health"
_INSISTED = {
    "browser.gatherUsageStats": False,
    "client.showErrorDetails": "none",
    "client.disableDataExport": True,
    "logger.enableRich": False,
    "server.baseUrlPath": "",
    "server.enableAgentApi": False,
    "server.enableStaticServing": False,
    "server.enableXsrfProtection": True,
}


@dataclass(frozen=True)
class Served:
    """What the running server shares with every page: the registry, and how it is set up."""

    registry: "Registry"
    sign_in: SignIn | None
    inbox: Path | None
    backups: Schedule
    connections: Connections
    token: AccessToken | None = None
    """The token that guards a real registry without sign-in. Otherwise it is `None`."""


_served: list[Served] = []


def run_streamlit(chosen: Settings, host: str, port: int) -> NoReturn:
    """Run the dashboard in this process on `host` and `port`, and exit when it stops."""
    flags: dict[str, object] = {"server.address": host, "server.port": port}
    if chosen.server.key:
        flags["server.sslCertFile"] = chosen.server.certificate
        flags["server.sslKeyFile"] = chosen.server.key
    if chosen.sign_in:
        flags["server.headless"] = True
    script = str(settings.shipped("app.py"))
    cli.main(["run", script, *(f"--{name}={value}" for name, value in flags.items())])
    sys.exit()


def safe_settings() -> Settings:
    """Load LiverRisk's settings, and force the Streamlit options that keep patients' data safe.

    Exits if the settings are invalid or would expose the registry. Flags and environment variables
    outrank Streamlit's shipped file, so it is the options in force that are checked.
    """
    logs.keep_patients_out()
    try:
        chosen, has_tls = settings.as_started(), bool(st.get_option("server.sslCertFile"))
        chosen.fixed_token()
        chosen.check_exposure(st.get_option("server.address"), has_tls=has_tls)
    except RefusedError as error:
        sys.exit(str(error))
    by_sign_in = {
        "server.allowedHosts": hosts(chosen.sign_in),
        "server.trustedUserHeaders": {VISIT_HEADER: VISIT_FIELD} if chosen.sign_in else {},
    }
    for name, value in (_INSISTED | by_sign_in).items():
        st.config.set_option(name, value)
    return chosen


def hosts(sign_in: SignIn | None) -> list[str]:
    """The host names that a request may ask for."""
    return [*LOCAL_HOSTS, *([str(urlsplit(sign_in.url).hostname)] if sign_in else [])]


@contextmanager
def announce_link(chosen: Settings, registry: "Registry") -> Iterator[AccessToken | None]:
    """Print the dashboard's link, and without sign-in open it in the browser on a desktop.

    Yields the access token of a real registry that has no sign-in, and otherwise `None`.
    """
    if chosen.sign_in:
        print(f"People sign in at {chosen.sign_in.url}", file=sys.stderr)
        yield None
        return
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    link = f"{scheme}://{st.get_option('server.address')}:{st.get_option('server.port')}"
    with ExitStack() as until_stopped:
        token = None
        if not registry.simulated:
            issuing = access_token.issue_token(registry.path, chosen.fixed_token())
            token = until_stopped.enter_context(issuing)
            link = token.link(link)
        print(f"Open LiverRisk at {link}", flush=True)
        if not st.get_option("server.headless"):
            until_stopped.enter_context(access_token.opened_in_browser(link))
        yield token


@contextmanager
def serving(what: Served) -> Iterator[None]:
    """Make `what` available from `running_server` until the block ends."""
    _served.append(what)
    try:
        yield
    finally:
        _served.clear()


def running_server() -> Served:
    """The running server's registry and set-up. It can be called only within `serving`."""
    return _served[0]
