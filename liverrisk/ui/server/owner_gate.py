"""With no sign-in, let in only this computer; and to a real registry, only the token's holder."""

import ipaddress
from html import escape
from urllib.parse import urlencode, urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from liverrisk.ui.server.access_token import AccessToken
from liverrisk.ui.server.notice_page import notice_page
from liverrisk.ui.server.startup import HEALTH, running_server

_FROM_A_PROXY = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip", "via")
_COOKIE_SECONDS = 30 * 24 * 3600
_WRONG_TOKEN = """<p role="alert">That is not this registry's token. A new one is made each time
LiverRisk starts.</p>"""
_HOW_TO_GET_IN = """<p>This registry needs its token. Open the link that LiverRisk printed when it
started, and this browser will be remembered.</p>
<p>Or paste the token here. It is in the file ending <code>.token</code> beside the registry, which
only the account that started LiverRisk can read.</p>
<form>{kept}<input name="token" type="password" aria-label="Token" autocomplete="off" required>
<button>Open</button></form>"""


class OwnerOnly:
    """Middleware that admits only this computer, and to a real registry only with its token.

    It holds even if another server hosts the app, or a proxy is put in front of it.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = None if scope["type"] == "lifespan" else _own_answer(HTTPConnection(scope))
        if answer and scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await (answer or self.app)(scope, receive, send)


def _own_answer(request: HTTPConnection) -> Response | None:
    """The response to send in the app's place, or `None` to let the request through.

    It is a refusal, or a redirect that exchanges a link's token for a cookie.
    """
    if not _is_local(request):
        return PlainTextResponse("Without sign-in, only this computer may connect.", 403)
    if request.scope["path"] == HEALTH:
        return None
    token, in_link = running_server().token, request.query_params.get("token")
    if token is None:
        return None if in_link is None else _without_token(request)
    admitted = _carries(request, token)
    if in_link is not None and (admitted or token.matches(in_link)):
        onward = _without_token(request)
        onward.set_cookie(
            token.cookie_name,
            token.cookie_value,
            max_age=_COOKIE_SECONDS,
            secure=request.url.is_secure,
            httponly=True,
            samesite="lax",
        )
        return onward
    if admitted:
        return None
    kept = "".join(
        f'<input type="hidden" name="{escape(name)}" value="{escape(value)}">'
        for name, value in request.query_params.multi_items()
        if name != "token"
    )
    how = _HOW_TO_GET_IN.format(kept=kept)
    return notice_page(how if in_link is None else _WRONG_TOKEN + how, 403)


def _is_local(request: HTTPConnection) -> bool:
    """Whether a request is from this computer, and not by a proxy or from another server's page."""
    origin = request.headers.get("origin")
    return (
        not any(name in request.headers for name in _FROM_A_PROXY)
        and (request.client is None or ipaddress.ip_address(request.client.host).is_loopback)
        and (origin is None or urlsplit(origin).netloc == request.headers.get("host"))
    )


def _carries(request: HTTPConnection, token: AccessToken) -> bool:
    """Whether a request has the cookie, as a browser does, or `Authorization: token TOKEN`."""
    scheme, _, in_header = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() in ("token", "bearer") and token.matches(in_header):
        return True
    return token.matches_cookie(request.cookies.get(token.cookie_name, ""))


def _without_token(request: HTTPConnection) -> RedirectResponse:
    """A redirect to the same page, or the one that `next` names, with no token in its address."""
    page = request.query_params.get("next") or request.url.path
    address = f"{request.base_url}{page.lstrip('/')}"
    query = [
        each for each in request.query_params.multi_items() if each[0] not in ("token", "next")
    ]
    if query:
        address += ("&" if "?" in address else "?") + urlencode(query)
    return RedirectResponse(address, 303, {"Cache-Control": "no-store"})
