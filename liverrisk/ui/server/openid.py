"""The routes that sign people in and out through the hospital's OpenID provider.

Authlib runs the protocol. Streamlit's own `st.login` is not used: it cannot ask UserInfo or say why
a sign-in failed, and it gives the browser a cookie that the server cannot end.
"""

import logging
from enum import StrEnum
from typing import Any

from authlib.integrations.starlette_client import OAuth, OAuthError
from joserfc.errors import JoseError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from liverrisk.records.errors import StorageError
from liverrisk.settings import SignIn
from liverrisk.ui.server import admission, browser_code, sessions
from liverrisk.ui.server.admission import Admission
from liverrisk.ui.server.notice_page import notice_page
from liverrisk.ui.server.sessions import Visit
from liverrisk.ui.server.startup import running_server
from liverrisk.workflows import access_log

SIGN_IN, SIGN_OUT, IDLE_SCRIPT = "/auth/login", "/auth/logout", "/auth/idle-lock.js"
FAILED = "sign_in_failed"
"""The query parameter that tells the sign-in page of a `Failure`."""
_CALLBACK, _AT_THE_PROVIDER = "/oauth2callback", "/auth/logout/provider"
_OWN_WINDOW = "own_window"
_PROVIDER_SECONDS = 10
_CLOSE_WINDOW = """<p>You are signed in. Close this window to carry on.</p>
<script>window.close()</script>"""
# The link may name a patient, so only the browser knows it: see `browser/door.html`.
_ON_TO_THE_LINK = """<script>
const link = sessionStorage.getItem("liverrisk-link") ?? "/";
sessionStorage.removeItem("liverrisk-link");
location.replace(link);
</script>"""
_SIGNED_OUT = f"""<p>You are signed out.</p>
<script>new BroadcastChannel("liverrisk-signed-out").postMessage("")</script>
<meta http-equiv="refresh" content="0;url={_AT_THE_PROVIDER}">"""
_log = logging.getLogger(__name__)


class Failure(StrEnum):
    """Why an attempt to sign in failed, as distinct from a known user being turned away."""

    PROVIDER_DOWN = "provider_down"
    DENIED = "denied"
    EXPIRED = "expired"
    NOT_ACCEPTED = "not_accepted"
    NOT_RECORDED = "not_recorded"


_OAUTH_ERRORS = {
    "access_denied": Failure.DENIED,
    "mismatching_state": Failure.EXPIRED,
    "invalid_grant": Failure.EXPIRED,
    "server_error": Failure.PROVIDER_DOWN,
    "temporarily_unavailable": Failure.PROVIDER_DOWN,
}


def routes(sign_in: SignIn | None) -> list[Route]:
    """The HTTP routes for signing in and out and for the idle lock, or none without sign-in."""
    if sign_in is None:
        return []
    own = _Routes(sign_in)
    return [
        Route(SIGN_IN, own.start),
        Route(_CALLBACK, own.finish),
        Route(SIGN_OUT, own.sign_out),
        Route(_AT_THE_PROVIDER, own.sign_out_at_provider),
        Route("/auth/activity", own.activity, methods=["GET", "POST"]),
        Route(IDLE_SCRIPT, lambda _: FileResponse(browser_code.FOLDER / "idle_lock.js")),
    ]


class _Routes:
    """The handlers of the sign-in routes, for one provider."""

    def __init__(self, sign_in: SignIn) -> None:
        self.sign_in, self.cookie = sign_in, sessions.cookie_name(sign_in)

    async def start(self, request: Request) -> Response:
        """Send the browser to the provider."""
        request.session[_OWN_WINDOW] = _OWN_WINDOW in request.query_params
        try:
            provider = await self._provider()
            # Without `prompt`, the provider would wave through whoever sits down at an idle screen.
            onward: Response = await provider.authorize_redirect(
                request, self.sign_in.url + _CALLBACK, prompt="login"
            )
        except Exception as error:
            return _failed(error)
        return onward

    async def finish(self, request: Request) -> Response:
        """Handle the provider's callback: identify the user, log it, and set the visit's cookie.

        Signing out comes back this way too, with no answer.
        """
        if not {"code", "error"} & set(request.query_params):
            return RedirectResponse("/")
        try:
            claims, id_token = await self._identify(request)
            admitted = admission.admit(claims, self.sign_in)
            what = "Signed in as" if admitted.actor else "Refused:"
            await run_in_threadpool(_log_event, admitted, f"{what} {admitted.outcome}")
        except Exception as error:
            return _failed(error)
        visit = Visit(admitted, id_token, idle_seconds=60 * self.sign_in.idle_minutes)
        closes = request.session.pop(_OWN_WINDOW, False) and admitted.actor
        onward = notice_page(_CLOSE_WINDOW if closes else _ON_TO_THE_LINK)
        cookie = sessions.begin(visit, request.cookies.get(self.cookie))
        onward.set_cookie(self.cookie, cookie, secure=True, httponly=True, samesite="lax")
        return onward

    async def sign_out(self, request: Request) -> Response:
        """End the visit, and clear the screen before waiting for the provider."""
        if (visit := self._visit(request)) and not visit.is_over:
            visit.ended = True
            try:
                await run_in_threadpool(_log_event, visit.admission, "Signed out")
            except StorageError as error:
                _log.warning("A sign-out was not recorded: %s", error)
        return notice_page(_SIGNED_OUT)

    async def sign_out_at_provider(self, request: Request) -> Response:
        """Send the browser to end its session at the provider too, if it can, or else back home."""
        visit, address = self._visit(request), "/"
        try:
            provider = await self._provider()
            if visit and visit.ended and provider.server_metadata.get("end_session_endpoint"):
                made = await provider.create_logout_url(
                    self.sign_in.url + _CALLBACK, visit.id_token, client_id=self.sign_in.client_id
                )
                address = made["url"]
        except Exception as error:
            _log.warning("Signing out at the provider failed: %r", error)
        return RedirectResponse(address)

    async def activity(self, request: Request) -> Response:
        """Tell `idle_lock.js` how long is left. A POST reports that someone is using the page.

        The page names its visit, since the cookie changes while its user signs in again.
        """
        visit = sessions.with_key(request.query_params.get("visit"))
        if visit and visit.is_live and request.method == "POST" and visit is self._visit(request):
            visit.keep_alive()
            visit.has_work |= "work" in request.query_params
        status = {"secondsLeft": visit.seconds_left if visit else None}
        return JSONResponse(status, headers={"Cache-Control": "no-store"})

    def _visit(self, request: Request) -> Visit | None:
        return sessions.with_cookie(request.cookies.get(self.cookie))

    async def _provider(self) -> Any:
        """An Authlib client for the provider, with its metadata loaded.

        It is new each time, so that a provider that is down is noticed before the browser is sent
        there.
        """
        provider = OAuth().register(
            "provider",
            client_id=self.sign_in.client_id,
            client_secret=self.sign_in.client_secret.get_secret_value(),
            server_metadata_url=self.sign_in.provider,
            client_kwargs={"scope": " ".join(self.sign_in.scopes), "timeout": _PROVIDER_SECONDS},
        )
        metadata = await provider.load_server_metadata()
        if "S256" in (metadata.get("code_challenge_methods_supported") or ()):
            provider.client_kwargs["code_challenge_method"] = "S256"
        return provider

    async def _identify(self, request: Request) -> tuple[dict[str, Any], str]:
        """The user's claims, and the ID token that vouches for them.

        The token's issuer must be exactly the provider's, which in Entra ID names the tenant.
        """
        provider = await self._provider()
        required = {
            "iss": {"essential": True, "value": provider.server_metadata["issuer"]},
            "aud": {"essential": True, "value": self.sign_in.client_id},
        }
        tokens = await provider.authorize_access_token(request, claims_options=required)
        if "userinfo" not in tokens:  # Authlib's name for the claims of a checked ID token.
            raise OAuthError("no_id_token", "The provider sent no ID token.")
        claims = dict(tokens["userinfo"])
        enough = admission.has_enough(claims, self.sign_in)
        if not (enough and "name" in claims) and "userinfo_endpoint" in provider.server_metadata:
            try:
                claims = admission.with_userinfo(claims, await provider.userinfo(token=tokens))
            except Exception as error:
                if not enough:
                    raise
                _log.warning("UserInfo gave no name for a user: %r", error)
        return claims, tokens["id_token"]


def _failed(error: Exception) -> Response:
    """Log a failed sign-in, and redirect to the sign-in page with the reason.

    The log has the details, which name no patient.
    """
    _log.warning("Signing in failed: %r", error)
    if isinstance(error, OAuthError):
        failure = _OAUTH_ERRORS.get(error.error, Failure.NOT_ACCEPTED)
    elif isinstance(error, JoseError):
        failure = Failure.NOT_ACCEPTED
    elif isinstance(error, StorageError):
        failure = Failure.NOT_RECORDED
    else:  # Authlib passes on the errors of whichever HTTP library is installed.
        failure = Failure.PROVIDER_DOWN
    return RedirectResponse(f"/?{FAILED}={failure}")


def _log_event(who: Admission, what: str) -> None:
    registry = running_server().registry
    registry.start_afresh()
    access_log.log_sign_in_event(registry, who.name, what)
