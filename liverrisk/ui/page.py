"""What every page starts with, and the small things that they all need."""

import base64
import getpass
import re
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import PurePath
from typing import Any

import streamlit as st

from liverrisk.intake.dates import EARLIEST
from liverrisk.records.errors import RefusedError
from liverrisk.records.progress import Progress
from liverrisk.registry.database import Registry
from liverrisk.ui.server import open_registry

STYLE = """<style>
[data-testid="stMainBlockContainer"] { padding: 4rem 2rem 3rem; }
[data-testid="stBottomBlockContainer"] { padding: 0.6rem 2rem; }
[class*="st-key-worklist-"] [data-testid="stHorizontalBlock"]:has(> .stColumn) {
  border-top: 1px solid rgba(128, 128, 128, 0.2); padding-top: 0.4rem; }
[data-testid="stMetricValue"] { font-size: 1.7rem; }
</style>"""
# Drawn here, because Streamlit fetches a named icon for the browser's tab from a web font service.
ICON = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32">
<path d="M12 3h8l11 20a26 26 0 0 1-30 0z" fill="#0072B2"/></svg>"""
NO_TOOLBAR = {"displayModeBar": False}
_NOTICE, _SIGNED = "notice", "signed as"


@dataclass(frozen=True)
class Clinic:
    registry: Registry
    actor: str
    today: date


def enter() -> Clinic:
    """The guard. A page has no other way to reach the registry."""
    clinic = Clinic(open_registry(), getpass.getuser(), date.today())
    if clinic.registry.simulated:
        st.badge(
            "Demo clinic: every patient, image and result is simulated. Do not add real patients.",
            icon=":material/science:",
            color="orange",
        )
    if notice := st.session_state.pop(_NOTICE, None):
        st.toast(plain(notice), icon=":material/check:")
    return clinic


def plain(text: object) -> str:
    """For anything that Streamlit would render as Markdown: labels, captions, alerts, tables."""
    escaped = re.sub(
        r"([\\`*_\[\]<>#~$|&:@]|^[-+=]|(?<=\d)[.)](?= ))", r"\\\1", " ".join(str(text).split())
    )
    # Links, icons and emoji are found after escapes are undone, so a word joiner breaks them up.
    return re.sub(r"(\\:(?=\S)(?!\d)|\\@|(?i:www))", "\\1\u2060", escaped)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def done(notice: str) -> None:
    """Show the page afresh after a change, and confirm it."""
    st.session_state[_NOTICE] = notice
    st.rerun()


@contextmanager
def refusals() -> Iterator[None]:
    try:
        yield
    except RefusedError as error:
        st.error(plain(error))


@contextmanager
def progress_bar() -> Iterator[Progress]:
    place = st.empty()

    def report(stage: str, steps: int, total: int) -> None:
        if total < 200 or steps % (total // 100) == 0:
            place.progress(steps / total, f"{stage}: {steps:,} of {total:,}")

    try:
        yield report
    finally:
        place.empty()


def day_input(
    label: str, value: date | None, latest: date, within: Any = st, **options: Any
) -> date | None:
    chosen: date | None = within.date_input(
        label, value, min_value=EARLIEST, max_value=latest, format="YYYY-MM-DD", **options
    )
    return chosen


def signature(key: str) -> str:
    """The name under which a decision is recorded. It is offered again for the next one."""
    name = st.text_input("Your name", st.session_state.get(_SIGNED, ""), key=f"signature {key}")
    if name:
        st.session_state[_SIGNED] = name
    return name or ""


def show_jpeg(jpeg: bytes, description: str) -> None:
    """Inline, because Streamlit's media links outlive the page and need no sign-in."""
    st.image(
        f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}",
        width="stretch",
        alt=description,
    )


def download(label: str, make: Callable[[], bytes], file_name: str) -> None:
    """Streamlit tells large files apart by name and a sample, so each gets a name of its own."""
    path = PurePath(file_name)
    unique = f"{path.stem}-{uuid.uuid4().hex[:8]}{path.suffix}"
    st.download_button(
        label,
        make,
        unique,
        key=f"download {label} {file_name}",
        on_click="ignore",
        icon=":material/download:",
    )
