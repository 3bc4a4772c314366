"""Who is signed in. It is kept on the server, so that a sign-in can really end."""

import secrets
import time
from dataclasses import dataclass, field

from liverrisk.records.access import Actor

COOKIE, FAILED = "__Host-liverrisk", "sign_in_failed"


@dataclass
class Visit:
    """From the provider's answer, until its user signs out or is idle for too long."""

    identity_cookies: list[str]
    """Streamlit's, which would work for 30 days if the browser had them."""
    idle_seconds: float
    last_active: float = field(default_factory=time.time)
    ended: bool = False
    checked: bool = False
    actor: Actor | None = None
    """Set once they are found on the list of users."""

    @property
    def is_live(self) -> bool:
        self.ended |= time.time() - self.last_active >= self.idle_seconds
        return not self.ended

    def keep_alive(self) -> None:
        if self.is_live:
            self.last_active = time.time()


_visits: dict[str, Visit] = {}


def begin(visit: Visit) -> str:
    """Returns the token for the browser's cookie."""
    for token in [token for token, each in _visits.items() if not each.is_live]:
        del _visits[token]
    _visits[token := secrets.token_urlsafe(32)] = visit
    return token


def live(token: str | None) -> Visit | None:
    visit = _visits.get(token or "")
    return visit if visit and visit.is_live else None
