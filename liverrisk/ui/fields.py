"""Questions whose answer starts as unknown."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

SEGMENTS = ("1", "2", "3", "4a", "4b", "5", "6", "7", "8")


def choice(label: str, options: Sequence[Any], value: Any, **more: Any) -> Any:
    return st.segmented_control(label, options, default=value, format_func=_worded, **more)


def select(
    label: str, options: Sequence[Any], value: Any, placeholder: str = "Not assessed", **more: Any
) -> Any:
    return st.selectbox(
        label, options, options.index(value) if value else None, placeholder=placeholder, **more
    )


def _worded(option: object) -> str:
    return ("yes" if option else "no") if isinstance(option, bool) else str(option)
