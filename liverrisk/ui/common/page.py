"""The access check that every page starts with, and helpers for notices, images and downloads."""

import base64
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Any, NoReturn

import streamlit as st

from liverrisk.records.access import Actor, Role
from liverrisk.records.conventions import Units
from liverrisk.records.errors import RefusedError, StorageError
from liverrisk.records.progress import Progress
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.wording import as_shown, use_date_order
from liverrisk.ui.server import browser_code, sign_in
from liverrisk.ui.server.startup import running_server
from liverrisk.workflows import access_log
from liverrisk.workflows.models.notices import set_aside_notices, waiting_head_notice
from liverrisk.workflows.models.risk_candidates import better_model_notice
from liverrisk.workflows.policy import policy_of

if TYPE_CHECKING:
    from liverrisk.registry.database import Registry

# Drawn here, because Streamlit fetches a named icon for the browser's tab from a web font service.
ICON = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32">
<path d="M12 3h8l11 20a26 26 0 0 1-30 0z" fill="#0072B2"/></svg>"""
NO_TOOLBAR = {"displayModeBar": False}
"""A Plotly chart's `config` that hides its toolbar."""
OPEN_DIALOG = "open dialog"
"""The key in the session's state that holds the function drawing the open dialog, if any."""
_NOTICE, _CLINIC, _VIEWED = "notice", "clinic", "viewed"
_SAME_VIEW_SECONDS = 600


@dataclass(frozen=True)
class Clinic:
    """What a page works with: the open registry, the user at this browser, and today's date."""

    registry: "Registry"
    actor: Actor
    today: date

    @property
    def may_record(self) -> bool:
        """Whether the user is at least a clinician, and so may change records and download files.

        Use it to leave controls out. It is the workflows that refuse a change.
        """
        return self.actor.has(Role.CLINICIAN)

    @property
    def may_administer(self) -> bool:
        return self.actor.has(Role.ADMINISTRATOR)

    @property
    def units(self) -> Units:
        """The units in which this clinic is shown lab results."""
        return policy_of(self.registry).units

    def log_view(self, what: str, patient_ids: Iterable[str] = ()) -> None:
        """Record in the access log that the user viewed `what`, about these patients.

        Call it before drawing them. Each click draws a page again, so the same view is recorded at
        most once in ten minutes.
        """
        viewed = st.session_state.setdefault(_VIEWED, {})
        view = hash((self.actor, what, ids := tuple(patient_ids)))
        if time.time() - viewed.get(view, 0) > _SAME_VIEW_SECONDS:
            access_log.log_view(self.registry, self.actor, what, ids)
            viewed[view] = time.time()


def current_clinic() -> Clinic | None:
    """Begin the answer to a click, and return whose it is: `None` if nobody is signed in.

    It checks no role. A page calls `enter`, and a part of one goes through `as_fragment`.
    """
    registry = running_server().registry
    registry.start_afresh()
    use_date_order(policy_of(registry).date_order)
    actor = sign_in.current_actor()
    return Clinic(registry, actor, date.today()) if actor else None


def enter(role: Role = Role.VIEWER) -> Clinic:
    """Check that the user has `role`, draw what every page shares, and return the `Clinic`.

    Every page calls this first, and has no other way to reach the registry. The page stops here if
    nobody is signed in, or their role is too low. What is drawn is the account menu, any banner or
    notice, and any open dialog.
    """
    if not (clinic := current_clinic()):
        sign_in.show_door()
    registry, actor = clinic.registry, clinic.actor
    sign_in.show_account(actor)
    if not actor.has(role):
        st.title("Not for your role", anchor=False)
        st.text(f"This page needs the {role} role, and yours is {actor.role}.")
        st.stop()
    st.session_state[_CLINIC] = clinic
    if registry.simulated:
        st.badge(
            "Demo clinic: every patient, image and result is simulated. Do not add real patients.",
            icon=":material/science:",
            color="orange",
        )
    if clinic.may_administer and (failure := running_server().backups.failure):
        st.warning(plain(f"The last backup failed. {failure}"))
    for warning in set_aside_notices(registry):
        st.warning(plain(warning))
    if clinic.may_administer:
        for offer in filter(None, (better_model_notice(registry), waiting_head_notice(registry))):
            st.page_link("pages/models.py", label=plain(offer), icon=":material/model_training:")
    if notice := st.session_state.pop(_NOTICE, None):
        st.toast(plain(notice), icon=":material/check:")
    browser_code.add_scripts()
    if show_dialog := st.session_state.get(OPEN_DIALOG):
        show_dialog()
    return clinic


def show_failure(error: Exception) -> bool:
    """Show a page's uncaught error in place of a traceback. `True` tells Streamlit it is handled.

    Only LiverRisk's own messages are shown, since others may quote a patient's record.
    """
    if isinstance(error, RefusedError | StorageError):
        st.error(plain(error))
    else:
        st.container(key="failure").error(
            f"LiverRisk failed with {type(error).__name__}. What was saved before is safe, and "
            "the server's log says where it happened."
        )
    return True


def show_open_tab(views: Mapping[str, Callable[..., None]], key: str, *arguments: object) -> None:
    """Draw a tab for each title in `views`, and call the open tab's function with `arguments`.

    The other tabs are not drawn, so they cost nothing and are not logged as viewed.
    """
    for tab, show in zip(
        st.tabs(list(views), key=key, on_change="rerun"), views.values(), strict=True
    ):
        if tab.open:
            with tab:
                show(*arguments)


def counted(number: int, noun: str) -> str:
    """A number with its noun, in the plural if need be: "1 patient", "1,200 patients"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def finish_change(notice: str) -> NoReturn:
    """Finish a change: close any dialog, and draw the page afresh with `notice` as a toast."""
    st.session_state.pop(OPEN_DIALOG, None)
    st.session_state[_NOTICE] = notice
    st.rerun()


@contextmanager
def showing_refusals() -> Iterator[None]:
    """Catch a `RefusedError` or `StorageError` from the block, and show its message on the page."""
    try:
        yield
    except (RefusedError, StorageError) as error:
        st.error(plain(error))


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Yield a progress callback that draws a bar, which is removed when the block ends."""
    place = st.empty()

    def report(stage: str, steps: int, total: int) -> None:
        if total < 200 or steps % (total // 100) == 0:
            place.progress(steps / max(total, 1), f"{stage}: {steps:,} of {total:,}")

    try:
        yield report
    finally:
        place.empty()


def inline_url(jpeg: bytes) -> str:
    """A URL that holds the JPEG itself, since Streamlit's media links outlive the page."""
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"


def show_jpeg(jpeg: bytes, description: str) -> None:
    """Show a JPEG, inline, at its container's width, with `description` as its alternative text."""
    st.image(inline_url(jpeg), width="stretch", alt=description)


def download(
    label: str,
    make: Callable[[], bytes],
    file_name: str,
    patient_ids: Iterable[str] | Callable[[], Iterable[str]] = (),
    **button: Any,
) -> None:
    """Draw a download button, whose file is made by `make` when it is clicked. Viewers get none.

    Each click is logged as an export of these patients' data. `patient_ids` can be a function, to
    put off finding them until then.
    """
    clinic: Clinic = st.session_state[_CLINIC]
    if not clinic.may_record:
        return

    def logged() -> bytes:
        clinic.registry.start_afresh()
        whose = patient_ids() if callable(patient_ids) else patient_ids
        access_log.log_export(clinic.registry, clinic.actor, file_name, whose)
        return make()

    # Streamlit tells large files apart by name and a sample, so each gets a name of its own.
    stem, dot, suffixes = file_name.partition(".")
    unique = f"{stem}-{uuid.uuid4().hex[:8]}{dot}{suffixes}"
    st.download_button(
        as_shown(label),
        logged,
        unique,
        on_click="ignore",
        icon=":material/download:",
        key=button.pop("key", f"download {label} {file_name}"),
        **button,
    )
