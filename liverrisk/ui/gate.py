"""What every request passes before Streamlit sees it.

A page can guard only its own script. Downloads, uploads and dialogs come by other routes, so they
are guarded here.
"""

import asyncio
import ipaddress
from contextlib import suppress
from functools import partial
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.web.server.starlette.starlette_server_config import USER_COOKIE_NAME

from liverrisk.records.access import Role
from liverrisk.settings import LOCAL_HOSTS, SignIn
from liverrisk.ui import sign_ins
from liverrisk.ui.sign_ins import COOKIE, Visit

_HEALTH = "/_stcore/health"
_OPEN = (_HEALTH, "/_stcore/host-config", "/_stcore/stream")
_GUARDED = ("/_stcore/", "/media/", "/component/", "/app/")
_FROM_A_PROXY = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip", "via")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; "
    "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
}
_LOOK_SECONDS = 1


def middleware(sign_in: SignIn | None) -> list[Middleware]:
    return [
        Middleware(TrustedHostMiddleware, allowed_hosts=hosts(sign_in), www_redirect=False),
        Middleware(_WithHeaders),
        Middleware(_SignedInOnly, sign_in) if sign_in else Middleware(_LoopbackOnly),
    ]


def hosts(sign_in: SignIn | None) -> list[str]:
    return [*LOCAL_HOSTS, *([str(urlsplit(sign_in.url).hostname)] if sign_in else [])]


class _WithHeaders:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                if scope["path"].startswith("/media/"):
                    headers["Cache-Control"] = "no-store"
            await send(message)

        await self.app(scope, receive, with_headers)


class _LoopbackOnly:
    """With no sign-in, even if another server hosts the app or a proxy is put in front of it."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self.app
        if scope["type"] != "lifespan" and not _is_local(HTTPConnection(scope)):
            app = PlainTextResponse("Without sign-in, only this computer may connect.", 403)
        await app(scope, receive, send)


def _is_local(request: HTTPConnection) -> bool:
    origin = request.headers.get("origin")
    return (
        not any(name in request.headers for name in _FROM_A_PROXY)
        and (request.client is None or ipaddress.ip_address(request.client.host).is_loopback)
        and (origin is None or urlsplit(origin).hostname in LOCAL_HOSTS)
    )


class _SignedInOnly:
    def __init__(self, app: ASGIApp, sign_in: SignIn) -> None:
        self.app, self.sign_in = app, sign_in

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or scope["path"] == _HEALTH:
            return await self.app(scope, receive, send)
        request = HTTPConnection(scope)
        visit = sign_ins.live(request.cookies.get(COOKIE))
        if refusal := self._refusal(request, visit):
            return await PlainTextResponse(refusal, 403)(scope, receive, send)
        _give_identity(scope, visit)
        if visit and scope["path"] in ("/auth/logout", "/oauth2callback"):
            visit.ended = True
        if scope["path"] == "/oauth2callback":
            # Signing out comes back this way too, with neither.
            tried = "code" in request.query_params or "error" in request.query_params
            send = partial(self._keep_identity, send, tried=tried)
        # A third subprotocol resumes an open page, which may still show a patient.
        if scope["type"] == "websocket" and (visit or len(scope["subprotocols"]) > 2):
            receive = partial(_while_live, visit, receive, send)
        return await self.app(scope, receive, send)

    def _refusal(self, request: HTTPConnection, visit: Visit | None) -> str | None:
        url, path = self.sign_in.url, request.scope["path"]
        if not request.url.is_secure or request.headers.get("origin", url) != url:
            return f"Open {url} instead. A proxy must send X-Forwarded-Proto: https."
        may_move_files = visit and visit.actor and visit.actor.has(Role.CLINICIAN)
        if path.startswith(_GUARDED) and path not in _OPEN and not may_move_files:
            return "This needs a clinician's sign-in."
        return None

    async def _keep_identity(self, send: Send, message: Message, *, tried: bool) -> None:
        """The browser gets a token in place of Streamlit's cookies."""
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            cookies, identity = headers.getlist("set-cookie"), []
            del headers["set-cookie"]
            for cookie in cookies:
                if not cookie.startswith(USER_COOKIE_NAME):
                    headers.append("set-cookie", cookie)
                elif "Max-Age=0" not in cookie:
                    identity.append(cookie.partition(";")[0])
            if identity:
                token = sign_ins.begin(Visit(identity, 60 * self.sign_in.idle_minutes))
                headers.append(
                    "set-cookie", f"{COOKIE}={token}; Path=/; Secure; HttpOnly; SameSite=Lax"
                )
            elif tried:
                headers["location"] = f"/?{sign_ins.FAILED}=1"
        await send(message)


def _give_identity(scope: Scope, visit: Visit | None) -> None:
    headers = MutableHeaders(scope=scope)
    sent = "; ".join(headers.getlist("cookie")).split(";")
    others = [each.strip() for each in sent if USER_COOKIE_NAME not in each]
    headers["cookie"] = "; ".join([*others, *(visit.identity_cookies if visit else [])])


async def _while_live(visit: Visit | None, receive: Receive, send: Send) -> Message:
    """The browser's next message. Once the sign-in has ended, its page is cleared instead."""
    waiting = asyncio.ensure_future(receive())
    try:
        while True:
            await asyncio.wait([waiting], timeout=_LOOK_SECONDS)
            if waiting.done() and waiting.result()["type"] != "websocket.receive":
                return waiting.result()
            if not (visit and visit.is_live):
                break
            if waiting.done():
                if _is_activity(waiting.result()):
                    visit.keep_alive()
                return waiting.result()
    finally:
        waiting.cancel()
    to_the_door = ForwardMsg()
    to_the_door.auth_redirect.url = "/"
    with suppress(OSError):  # It has gone already.
        await send({"type": "websocket.send", "bytes": to_the_door.SerializeToString()})
    return {"type": "websocket.disconnect", "code": 1008}


def _is_activity(message: Message) -> bool:
    """A progress bar that refreshes itself is not."""
    sent = BackMsg.FromString(message.get("bytes") or b"")
    return sent.WhichOneof("type") != "app_heartbeat" and not sent.rerun_script.is_auto_rerun
