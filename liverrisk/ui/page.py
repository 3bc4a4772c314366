"""What every page starts with, and the small things that they all need."""

import base64
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from typing import Any, TypeVar

import streamlit as st

from liverrisk.intake.dates import EARLIEST
from liverrisk.records.access import Actor, Role
from liverrisk.records.errors import RefusedError, StorageError
from liverrisk.records.progress import Progress
from liverrisk.registry.database import Registry
from liverrisk.ui import door
from liverrisk.ui.markdown import plain
from liverrisk.ui.server import served
from liverrisk.workflows import access

STYLE = """<style>
[data-testid="stMainBlockContainer"] { padding: 4rem 2rem 3rem; }
[data-testid="stBottomBlockContainer"] { padding: 0.6rem 2rem; }
[class*="st-key-worklist-"] [data-testid="stHorizontalBlock"]:has(> .stColumn) {
  border-top: 1px solid rgba(128, 128, 128, 0.2); padding-top: 0.4rem; }
[data-testid="stMetricValue"] { font-size: 1.7rem; }
[data-testid="stLayoutWrapper"]:has(> .st-key-account) { position: fixed; top: 0.6rem;
  right: 3.2rem; width: auto; max-width: 14rem; z-index: 999990; }
.st-key-door { padding-top: 15vh; }
</style>"""
# Drawn here, because Streamlit fetches a named icon for the browser's tab from a web font service.
ICON = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32">
<path d="M12 3h8l11 20a26 26 0 0 1-30 0z" fill="#0072B2"/></svg>"""
NO_TOOLBAR = {"displayModeBar": False}
_NOTICE, _CLINIC, _VIEWED = "notice", "clinic", "viewed"
_SAME_VIEW_SECONDS = 600

T = TypeVar("T")


@dataclass(frozen=True)
class Clinic:
    registry: Registry
    actor: Actor
    today: date

    @property
    def may_record(self) -> bool:
        """For leaving out controls. It is the workflows that refuse."""
        return self.actor.has(Role.CLINICIAN)

    @property
    def may_administer(self) -> bool:
        return self.actor.has(Role.ADMINISTRATOR)

    def views(self, what: str, patient_ids: Iterable[str] = ()) -> None:
        """Before it is drawn. Each click draws a page again, so repeats count once in a while."""
        viewed = st.session_state.setdefault(_VIEWED, {})
        view = hash((self.actor, what, ids := tuple(patient_ids)))
        if time.time() - viewed.get(view, 0) > _SAME_VIEW_SECONDS:
            access.viewed(self.registry, self.actor, what, ids)
            viewed[view] = time.time()


def enter(role: Role = Role.VIEWER) -> Clinic:
    """The guard. A page has no other way to reach the registry."""
    registry = served().registry
    registry.start_afresh()
    if not (actor := door.current_actor()):
        door.show_door()
    door.show_account(actor)
    if not actor.has(role):
        st.title("Not for your role", anchor=False)
        st.text(f"This page needs the {role} role, and yours is {actor.role}.")
        st.stop()
    clinic = st.session_state[_CLINIC] = Clinic(registry, actor, date.today())
    if registry.simulated:
        st.badge(
            "Demo clinic: every patient, image and result is simulated. Do not add real patients.",
            icon=":material/science:",
            color="orange",
        )
    if clinic.may_administer and (failure := served().backups.failure):
        st.warning(plain(f"The last backup failed. {failure}"))
    if notice := st.session_state.pop(_NOTICE, None):
        st.toast(plain(notice), icon=":material/check:")
    return clinic


def show_failure(error: Exception) -> bool:
    """In place of a traceback. Only our own messages are shown: others may quote a record."""
    if isinstance(error, RefusedError | StorageError):
        st.error(plain(error))
    else:
        st.container(key="failure").error(
            f"LiverRisk failed with {type(error).__name__}. What was saved before is safe, and "
            "the server's log says where it happened."
        )
    return True


def as_last_drawn(key: str, value: T) -> T:
    """What this user was looking at when they pressed a button. It may since have changed."""
    seen: T = st.session_state.get(f"drawn {key}", value)
    st.session_state[f"drawn {key}"] = value
    return seen


def show_open_tab(views: Mapping[str, Callable[..., None]], key: str, *arguments: object) -> None:
    """Only the open one is drawn, so the others cost nothing and are not audited as viewed."""
    for tab, show in zip(
        st.tabs(list(views), key=key, on_change="rerun"), views.values(), strict=True
    ):
        if tab.open:
            with tab:
                show(*arguments)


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
    except (RefusedError, StorageError) as error:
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


def show_jpeg(jpeg: bytes, description: str) -> None:
    """Inline, because Streamlit's media links outlive the page and need no sign-in."""
    st.image(
        f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}",
        width="stretch",
        alt=description,
    )


def download(
    label: str,
    make: Callable[[], bytes],
    file_name: str,
    patient_ids: Iterable[str] | Callable[[], Iterable[str]] = (),
) -> None:
    """Audited when it is clicked, as an export of these patients' data."""
    clinic: Clinic = st.session_state[_CLINIC]
    if not clinic.may_record:
        return

    def audited() -> bytes:
        clinic.registry.start_afresh()
        whose = patient_ids() if callable(patient_ids) else patient_ids
        access.exported(clinic.registry, clinic.actor, file_name, whose)
        return make()

    # Streamlit tells large files apart by name and a sample, so each gets a name of its own.
    stem, dot, suffixes = file_name.partition(".")
    unique = f"{stem}-{uuid.uuid4().hex[:8]}{dot}{suffixes}"
    st.download_button(
        label,
        audited,
        unique,
        key=f"download {label} {file_name}",
        on_click="ignore",
        icon=":material/download:",
    )
