"""Put a viewer together from this folder's files, and register it with Streamlit."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st

_FOLDER = Path(__file__).parent
_SHARED_SCRIPTS = ("loads.js", "stage.js", "controls.js")


def assemble(name: str, *scripts: str) -> Callable[..., Any]:
    """The component made of `name`.html and `name`.js, with the scripts that the latter uses.

    Streamlit takes one module, so the scripts are joined. Each may use those before it.
    """

    def joined(*names: str) -> str:
        return "\n".join((_FOLDER / each).read_text(encoding="utf-8") for each in names)

    return st.components.v2.component(
        name,
        html=joined(f"{name}.html"),
        css=joined("viewer.css"),
        js=joined(*_SHARED_SCRIPTS, *scripts, f"{name}.js"),
    )
