"""Register a component whose script builds its elements with `make`."""

from pathlib import Path
from typing import Any

import streamlit as st

_MAKE = Path(__file__).with_name("make.js")


def component(module_file: str) -> Any:
    """The component that is drawn by the `.js` file, and any `.css`, named like a module.

    Streamlit takes one script, so `make.js` is put before the component's own.
    """
    own = Path(module_file)
    script, style = own.with_suffix(".js"), own.with_suffix(".css")
    return st.components.v2.component(
        own.stem,
        css=style.read_text(encoding="utf-8") if style.exists() else None,
        js=_MAKE.read_text(encoding="utf-8") + script.read_text(encoding="utf-8"),
    )
