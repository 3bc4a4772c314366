"""Keep what a page shows in its address, so that reload, Back and a pasted link all return to it.

An address holds only the registry's own keys, since a proxy may log it. The health record's link
names a patient after "#", which a browser never sends: see `patient_link.js`.
"""

from hashlib import sha256

import streamlit as st

_WRITTEN = "address"


def asked_for(name: str) -> str | None:
    """The address's value of `name`, if a person has just arrived with it, or gone back to it."""
    page, written = st.session_state.get(_WRITTEN, (None, {}))
    value: str | None = st.query_params.get(name)
    return None if page == st.context.url and written.get(name) == value else value


def show_in_address(**values: object) -> None:
    """Make the address hold these values. One that is `None` is taken out."""
    now = st.query_params.to_dict()
    wanted = {name: str(value) for name, value in (now | values).items() if value is not None}
    if wanted != now:
        st.query_params.from_dict(wanted)
    st.session_state[_WRITTEN] = (st.context.url, wanted)


def stand_in(text: str) -> str:
    """A short code for text that must not be in an address, such as a study's UID."""
    return sha256(text.encode()).hexdigest()[:12]
