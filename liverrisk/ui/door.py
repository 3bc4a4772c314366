"""Who is at this browser: a signed-in user, or this computer's one user, by the name they give."""

import getpass
from datetime import date
from typing import NoReturn

import streamlit as st

from liverrisk.intake.text import as_text
from liverrisk.records.access import Actor, Role
from liverrisk.settings import SignIn
from liverrisk.ui import sign_ins
from liverrisk.ui.markdown import plain
from liverrisk.ui.server import served
from liverrisk.workflows import access

_LONGEST_NAME = 80
# A page that has lost the server cannot be told when its sign-in ends.
_HIDDEN_WHILE_CUT_OFF = """<style>
body:has([data-test-connection-state]:not([data-test-connection-state="CONNECTED"]))
  :is([data-testid="stMain"], [data-testid="stDialog"]:has([data-testid="stVerticalBlock"]),
    [data-testid="stPopoverBody"], [role="listbox"]) { display: none; }
</style>"""
_named: dict[date, Actor | None] = {}
"""Without sign-in, a name holds for the day. `None` once someone has asked to change it."""


def current_actor() -> Actor | None:
    if sign_in := served().sign_in:
        return _signed_in(sign_in)
    unnamed = Actor("Demo user", Role.ADMINISTRATOR) if served().registry.simulated else None
    return _named.get(date.today(), unnamed)


def name_for_today(name: str | None) -> None:
    _named[date.today()] = Actor(name, Role.ADMINISTRATOR) if name else None


def show_door() -> NoReturn:
    with st.container(horizontal_alignment="center"), st.container(width=420, key="door"):
        st.title("LiverRisk", anchor=False)
        if not (sign_in := served().sign_in):
            _ask_name()
        elif _visit():
            if who := _claimed(sign_in):
                st.error("This account is not on the list of users. An administrator can add it:")
                st.text(who)
            else:
                st.error(plain(f"The provider sent no “{sign_in.claim}”. Tell an administrator."))
            st.button("Sign out", on_click=st.logout)
        else:
            if sign_ins.FAILED in st.query_params:
                st.error("Signing in failed. If it happens again, the server's log says why.")
            st.button("Sign in", type="primary", on_click=st.login)
            st.caption(f"A sign-in ends after {sign_in.idle_minutes:g} minutes without use.")
    st.stop()


def show_account(actor: Actor) -> None:
    if served().sign_in:
        st.html(_HIDDEN_WHILE_CUT_OFF)
    short_name = actor.name.partition(" (")[0] or actor.name
    with st.container(key="account"), st.popover(plain(short_name), type="tertiary"):
        st.text(f"Recorded as {actor.name}.")
        if served().sign_in:
            st.text(f"Role: {actor.role}.")
            st.button("Sign out", on_click=_sign_out, args=[actor])
        else:
            st.button("Change the name", on_click=name_for_today, args=[None])


def _ask_name() -> None:
    with st.form("name", border=False):
        name = st.text_input(
            "Your name",
            placeholder=getpass.getuser(),
            max_chars=_LONGEST_NAME,
            autocomplete="name",
        )
        st.caption("What you view, change and sign today is recorded under it.")
        if st.form_submit_button("Continue", type="primary"):
            name_for_today(as_text(name) or getpass.getuser())
            st.rerun()


def _visit() -> sign_ins.Visit | None:
    visit = sign_ins.live(st.context.cookies.get(sign_ins.COOKIE))
    return visit if st.user.get("is_logged_in") else None


def _signed_in(sign_in: SignIn) -> Actor | None:
    visit = _visit()
    if visit and not visit.checked:
        user, name = _claimed(sign_in), as_text(str(st.user.get("name") or ""))[:_LONGEST_NAME]
        # Some providers let anyone type an address, and say so.
        unverified = str(st.user.get("email_verified")).lower() == "false"
        role = None if unverified and sign_in.claim == "email" else sign_in.users.get(user)
        name = f"{name} ({user})" if name and user not in ("", name.lower()) else user or name
        what = f"Signed in as {role}" if role else "Refused: not on the list of users"
        access.at_the_door(served().registry, name or "unknown", what)
        visit.actor, visit.checked = Actor(name, role) if role else None, True
    return visit.actor if visit else None


def _claimed(sign_in: SignIn) -> str:
    return str(st.user.get(sign_in.claim) or "").lower()


def _sign_out(actor: Actor) -> None:
    st.logout()
    access.at_the_door(served().registry, actor.name, "Signed out")
