"""Find out who is at this browser, and draw the sign-in screen and the account menu.

With sign-in it is the signed-in user. Without, it is this computer's one user, by the name they
give.
"""

import getpass
from datetime import date
from typing import NoReturn

import streamlit as st

from liverrisk.intake.cells.text import as_text
from liverrisk.records.access import Actor, Role
from liverrisk.settings import SignIn
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.server import browser_code, openid, sessions
from liverrisk.ui.server.admission import LONGEST_NAME, Admission, TurnedAway
from liverrisk.ui.server.internals import leave_for
from liverrisk.ui.server.openid import Failure
from liverrisk.ui.server.startup import running_server

_FAILURES: dict[str, str] = {
    Failure.PROVIDER_DOWN: "The sign-in provider cannot be reached, or is not answering properly. "
    "Try again in a few minutes. If it goes on, tell an administrator: the server's log says more.",
    Failure.DENIED: "Signing in failed: it was cancelled, or the provider does not allow this "
    "account to use LiverRisk.",
    Failure.EXPIRED: "Signing in failed: it took too long, or was started in another window. Try "
    "again.",
    Failure.NOT_ACCEPTED: "Signing in failed: LiverRisk and the provider did not accept each "
    "other's details. Tell an administrator: the server's log says why.",
    Failure.NOT_RECORDED: "Signing in failed: it could not be recorded in the access log. Tell an "
    "administrator: the server's disk may be full.",
}
_REFUSALS = {
    TurnedAway.NO_CLAIM: "The provider sent no “{claim}” for this account. An administrator can "
    "check the claim and the scopes in LiverRisk's settings.",
    TurnedAway.NOT_LISTED: "This account is not on the list of users. An administrator can add it:",
    TurnedAway.LISTED_BY_EMAIL: "The list of users has this account's email address, but an "
    "address does not prove who you are. An administrator can check that this is your account, and "
    "list it by its ID:",
    TurnedAway.EMAIL_UNVERIFIED: "This email address is on the list of users, but it is not "
    "verified. Verify it with your provider, then sign in again.",
    TurnedAway.EMAIL_NOT_VOUCHED_FOR: "This email address is on the list of users, but the "
    "provider does not say that it is verified. An administrator can list users by ID instead.",
}
_named: dict[date, Actor | None] = {}
"""Without sign-in, the user by the day on which they gave their name.

The value is `None` once someone has asked to change it.
"""


def current_actor() -> Actor | None:
    """The user at this browser, or `None` if they must sign in or give a name, or are turned away.

    Without sign-in they are an administrator, and in the demo they need give no name.
    """
    if running_server().sign_in:
        visit = _visit()
        return visit.admission.actor if visit else None
    unnamed = (
        Actor("Demo user", Role.ADMINISTRATOR) if running_server().registry.simulated else None
    )
    return _named.get(date.today(), unnamed)


def name_for_today(name: str | None) -> None:
    """Without sign-in, set the name that today's work is recorded under. `None` asks again."""
    _named[date.today()] = Actor(name, Role.ADMINISTRATOR) if name else None


def show_door() -> NoReturn:
    """Ask for a name or a sign-in, or say why the user is turned away, and stop the page."""
    with st.container(horizontal_alignment="center"), st.container(width=420, key="door"):
        st.title("LiverRisk", anchor=False)
        if not (sign_in := running_server().sign_in):
            _ask_name()
        elif visit := _visit():
            _explain_refusal(visit.admission, sign_in)
        else:
            _ask_to_sign_in(sign_in)
    st.stop()


def show_account(actor: Actor) -> None:
    """Draw the account menu. With sign-in, also load the script that locks an idle page."""
    visit = _visit() if running_server().sign_in else None
    short_name = actor.name.partition(" (")[0] or actor.name
    with st.container(key="account", gap=None):
        with st.popover(plain(short_name), type="tertiary"):
            st.text(f"Recorded as {actor.name}.")
            if visit:
                st.text(f"Role: {actor.role}.")
                st.button("Sign out", on_click=leave_for, args=[openid.SIGN_OUT])
            else:
                st.button("Change the name", on_click=name_for_today, args=[None])
        if visit:
            browser_code.hide_page_while_cut_off()
            _watch_for_idling(visit)


def _ask_name() -> None:
    with st.form("name", border=False):
        name = st.text_input(
            "Your name",
            placeholder=getpass.getuser(),
            max_chars=LONGEST_NAME,
            autocomplete="name",
        )
        st.caption("What you view, change and sign today is recorded under it.")
        if st.form_submit_button("Continue", type="primary"):
            name_for_today(as_text(name) or getpass.getuser())
            st.rerun()


def _visit() -> sessions.Visit | None:
    """This page's sign-in, or `None` unless it is live."""
    visit = sessions.with_key(st.user.get(sessions.VISIT_FIELD))
    return visit if visit and visit.is_live else None


def _ask_to_sign_in(sign_in: SignIn) -> None:
    if failure := _FAILURES.get(st.query_params.get(openid.FAILED, "")):
        st.error(failure)
    browser_code.remember_link()
    st.button("Sign in", type="primary", on_click=leave_for, args=[openid.SIGN_IN])
    st.caption(f"A sign-in ends after {sign_in.idle_minutes:g} minutes without use.")


def _explain_refusal(admission: Admission, sign_in: SignIn) -> None:
    why = _REFUSALS[TurnedAway(admission.outcome)]
    st.error(plain(why.format(claim=sign_in.claim)))
    if admission.user:
        st.code(admission.user, language=None, wrap_lines=True)
    st.button("Sign out", on_click=leave_for, args=[openid.SIGN_OUT])


def _watch_for_idling(visit: sessions.Visit) -> None:
    st.html(
        f'<span data-visit="{visit.key}" data-idle-seconds="{visit.idle_seconds}"></span>'
        f'<script src="{openid.IDLE_SCRIPT}"></script>',
        unsafe_allow_javascript=True,
    )
