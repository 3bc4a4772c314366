"""Send the browser our style sheets and scripts, which are the files in `browser/`.

They lean on the names that Streamlit gives to a page's elements, which an upgrade may change.
"""

from pathlib import Path

import streamlit as st

FOLDER = Path(__file__).with_name("browser")


def add_page_style() -> None:
    """Add the style that every page shares."""
    st.html(FOLDER / "page.css")


def add_scripts() -> None:
    """Add what forms, links and the keyboard need from the browser."""
    with st.container(key="unseen-scripts"):
        for name in ("forms.html", "navigation.html"):
            st.html(FOLDER / name, unsafe_allow_javascript=True)


def remember_link() -> None:
    """Have the browser keep this page's address, to return to once its user has signed in."""
    st.container(key="unseen-door").html(FOLDER / "door.html", unsafe_allow_javascript=True)


def hide_page_while_cut_off() -> None:
    """Hide the page's content whenever it has no connection to the server."""
    st.html(FOLDER / "signed_in.css")
