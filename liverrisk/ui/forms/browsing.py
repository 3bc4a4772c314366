"""Select boxes for choosing what to look at. Changing one is not unsaved work."""

from typing import Any, TypeVar

import streamlit as st

from liverrisk.ui.forms.draft import Draft
from liverrisk.ui.forms.fields import Fields, Options

T = TypeVar("T")


def select_by_id(
    label: str, options: Options[T], key: str, default: T | None = None, **widget: Any
) -> T | None:
    """Draw a select box outside a form, for choosing what to look at, and return the chosen id.

    It holds its id as labels change. If an option that a person chose goes, the box says so and is
    empty (`None`): it never moves to another.
    """
    draft: Draft = st.session_state.setdefault(f"choice {key}", Draft())
    return select_kept_in(draft, label, options, default, **widget)


def forget_choice(key: str) -> None:
    """Empty a `select_by_id` box, as when this person is about to remove what it holds."""
    st.session_state.pop(f"choice {key}", None)


def set_choice(key: str, option: object) -> None:
    """Put an option in a `select_by_id` box that has yet to be drawn."""
    draft = st.session_state[f"choice {key}"] = Draft()
    draft.memory["start"] = option


def select_kept_in(
    draft: Draft, label: str, options: Options[T], default: T | None, **widget: Any
) -> T | None:
    """Draw a box like `select_by_id`'s, whose choice lasts as long as `draft` does."""
    draft.collect()
    # What is on show stays on show when the default changes, for as long as it is listed.
    if draft.memory.get("start") not in options:
        draft.memory["start"] = default
    start = draft.memory["start"]
    return Fields(draft).select(label, options, start, required=default is not None, **widget)
