"""Where a form appears, and how it is closed: in a dialog, or on a page."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Concatenate, NoReturn, ParamSpec

import streamlit as st

from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import OPEN_DIALOG, finish_change, showing_refusals
from liverrisk.ui.common.wording import as_shown
from liverrisk.ui.forms.draft import Draft
from liverrisk.ui.forms.form import Form

Arguments = ParamSpec("Arguments")
_CANCEL_KEYS = "cancel buttons"
_ON_PAGE = "form "


def dialog(
    title: str,
    draw: Callable[Concatenate[Form, Arguments], None],
    *arguments: Arguments.args,
    **keywords: Arguments.kwargs,
) -> None:
    """Open a fresh form in a dialog. Call it when a button is pressed.

    `draw` is called with the form and these same arguments at every click, so they are the records
    as the person saw them. The dialog stays until it is saved or cancelled, even if the page
    behind it is drawn again.
    """
    _open(title, lambda form: draw(form, *arguments, **keywords), "large")


def confirm(title: str, question: str, button: str, act: Callable[[], object], notice: str) -> None:
    """Open a small dialog that asks before doing something which is hard to take back."""

    def draw(form: Form) -> None:
        st.markdown(plain(question))
        form.submit(button, act, notice)

    _open(title, draw, "small")


def confirm_button(
    label: str, question: str, act: Callable[[], object], notice: str, *, key: str, **button: Any
) -> None:
    """A button that asks before it acts. `act` should refuse if its record has since changed.

    Streamlit drops the press of a button that the next drawing of the page leaves out, as it may
    after someone else's change. A callback still runs, so the dialog is opened from one.
    """

    def ask() -> None:
        del st.session_state[OPEN_DIALOG]
        confirm(label, question, "Confirm", act, notice)

    def ask_next() -> None:
        st.session_state.setdefault(OPEN_DIALOG, ask)

    st.button(as_shown(label), key=key, on_click=ask_next, **button)


@contextmanager
def on_page(key: str) -> Iterator[Form]:
    """Yield a form within a page, and act on its pressed button when the block ends.

    `key` names the form and the patient or record that it is about. Unsaved work is marked as such,
    and is still there after a visit to another tab or page.
    """
    state_key = f"{_ON_PAGE}{key}"
    draft: Draft = st.session_state.setdefault(state_key, Draft())
    if draft.saved:
        del st.session_state[state_key]
        finish_change(draft.saved)
    draft.collect()
    form = Form(draft, is_dialog=False)
    with st.container():
        yield form
        if refusal := draft.refusal:
            form.show_refusal(refusal)
            draft.refusal = None
        if notice := form.act_on_press():
            if draft.saved:
                del st.session_state[state_key]
            finish_change(notice)
        if draft.edited_parts and form.button_rows:
            with form.button_rows[-1]:
                if st.button("Discard changes", key=f"discard-{draft.opening}", type="tertiary"):
                    del st.session_state[state_key]
                    st.rerun()
                _mark_unsaved(draft.opening)


def stop_page() -> NoReturn:
    """End the page here, in place of `st.stop`, and keep what was typed in the forms below.

    After `st.stop` the browser drops those fields while Streamlit remembers them, so they would
    come back with their first values.
    """
    for key, draft in st.session_state.items():
        if str(key).startswith(_ON_PAGE) and isinstance(draft, Draft):
            draft.drop_widgets()
    st.stop()


def _open(title: str, draw: Callable[[Form], None], width: Any) -> None:
    """Open a dialog with a new draft, and keep it in the session so that it survives a redraw."""
    if OPEN_DIALOG in st.session_state:  # A double click. `page.enter` has drawn the first one.
        return
    # Streamlit's own ways to dismiss a dialog cannot be stopped, so ours take their place.
    show = partial(st.dialog(as_shown(title), width=width, dismissible=False)(_show), Draft(), draw)
    st.session_state[OPEN_DIALOG] = show
    show()


def _show(draft: Draft, draw: Callable[[Form], None]) -> None:
    """Draw a dialog's form with its Close and Cancel buttons, and act on whichever was pressed."""
    if draft.saved:
        finish_change(draft.saved)
    draft.collect()
    form = Form(draft, is_dialog=True)
    # First, so that the dialog can be closed even if its form fails.
    closing = st.button("Close", key="close-dialog", type="tertiary", icon=":material/close:")
    if closing or any(map(st.session_state.get, form.remember(_CANCEL_KEYS, set[str]()))):
        if not draft.edited_parts:
            _close()
        draft.is_asking_to_discard = True
    with st.container():
        if draft.is_asking_to_discard:
            _ask_to_discard(form, draft)
        if draft.notice:
            st.success(plain(draft.notice))
    with st.container(), showing_refusals():
        draw(form)
    if notice := form.act_on_press():
        if draft.saved:
            finish_change(notice)
        unsaved = " and ".join(sorted({part.title for part in draft.edited_parts}))
        draft.notice = f"{notice} What you entered under {unsaved} is not saved yet."
        form.redraw()
    for number, row in enumerate(form.button_rows):
        key = f"cancel-{draft.opening}-{number}"
        form.remember(_CANCEL_KEYS, set[str]()).add(key)
        with row:
            st.button("Cancel", key=key)
            if draft.edited_parts:
                _mark_unsaved(key)


def _ask_to_discard(form: Form, draft: Draft) -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center", key="discarding"):
        st.markdown("**Discard what you have entered?** It has not been saved.", width="stretch")
        if st.button("Keep editing", type="primary"):
            draft.is_asking_to_discard = False
            form.redraw()
        if st.button("Discard"):
            _close()


def _close() -> NoReturn:
    st.session_state.pop(OPEN_DIALOG, None)
    st.rerun()


def _mark_unsaved(key: str) -> None:
    """Show "Not saved yet". The page's script then asks before the tab closes or reloads."""
    st.container(key=f"unsaved-{key}", width="content").caption("Not saved yet")
