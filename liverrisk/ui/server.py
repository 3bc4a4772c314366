"""Start the dashboard so that only this computer can reach it, and give it its registry."""

import ipaddress
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import streamlit as st
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from streamlit.web import cli

from liverrisk import settings
from liverrisk.records.errors import RefusedError
from liverrisk.registry.database import Registry

_open: list[Registry] = []


def run_streamlit(host: str, port: int) -> NoReturn:
    script = str(settings.shipped("app.py"))
    cli.main(["run", script, "--server.address", host, "--server.port", str(port)])
    sys.exit()


def insist_on_safe_settings() -> None:
    """Flags and environment variables outrank the shipped settings file, so check the result."""
    try:
        settings.check_local(st.get_option("server.address"))
    except RefusedError as error:
        sys.exit(str(error))
    st.config.set_option("browser.gatherUsageStats", False)


@contextmanager
def serving(registry: Registry) -> Iterator[None]:
    _open.append(registry)
    try:
        yield
    finally:
        _open.clear()


def open_registry() -> Registry:
    return _open[0]


class _LoopbackOnly:
    """For when some other server hosts the app, and listens where it likes."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        client = scope.get("client")
        if client and not ipaddress.ip_address(client[0]).is_loopback:
            await PlainTextResponse("Only this computer may connect.", 403)(scope, receive, send)
        else:
            await self.app(scope, receive, send)


MIDDLEWARE = [
    Middleware(_LoopbackOnly),
    Middleware(TrustedHostMiddleware, allowed_hosts=settings.LOCAL_HOSTS, www_redirect=False),
]
