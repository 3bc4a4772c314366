"""The Administration page's Connections tab, and the warnings that the worklist takes from it."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial

import streamlit as st

from liverrisk import settings
from liverrisk.records.connections import Connection
from liverrisk.settings.connections import DicomFeed, Pacs
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import Clinic, counted, finish_change, showing_refusals
from liverrisk.ui.common.wording import as_shown
from liverrisk.ui.pacs.problems import show_doubts, show_failures
from liverrisk.ui.server.startup import running_server
from liverrisk.workflows.admin import connections
from liverrisk.workflows.admin.connections import local_time
from liverrisk.workflows.feeds.listening import Feed
from liverrisk.workflows.pacs import archive_progress, nightly

_TITLES = {
    Connection.DICOM: "Scanners (DICOM)",
    Connection.HL7: "Laboratory, radiology and admissions (HL7)",
    Connection.PACS: "PACS",
    Connection.CLUSTER: "Scoring cluster (Dask)",
}
_SECTIONS = {Connection.CLUSTER: "scoring"}


def show_connection_warnings(clinic: Clinic) -> None:
    """Warn of each reason to think that results are not arriving."""
    now_utc = datetime.now(UTC).replace(tzinfo=None)
    with st.container():
        for each in connections.warnings(
            clinic.registry, running_server().connections.feeds, now_utc
        ):
            advice = (
                "See Administration, Connections."
                if clinic.may_administer
                else "Tell an administrator."
            )
            st.warning(plain(f"{each} {advice}"), icon=":material/sync_problem:")


def show_connections(clinic: Clinic) -> None:
    """Draw each connection's state, its last messages and errors, and a button that tests it."""
    running = running_server().connections
    show_connection_warnings(clinic)
    shown = {each.connection: partial(_show_feed, clinic, each) for each in running.feeds}
    if running.settings.pacs:
        shown[Connection.PACS] = partial(_show_pacs, clinic, running.settings.pacs)
    if running.settings.scoring:
        shown[Connection.CLUSTER] = partial(
            _show_cluster, clinic, running.settings.scoring.scheduler
        )
    for connection, title in _TITLES.items():
        with st.container(border=True, key=f"connection-{connection}"):
            if connection in shown:
                shown[connection]()
                _show_troubles(connection)
            else:
                section = plain(f"[{_SECTIONS.get(connection, connection)}]")
                st.markdown(
                    f"**{title}** :gray-badge[Off] To turn it on, add {section} to the settings."
                )
    if waiting := connections.waiting_count(clinic.registry):
        st.text(f"Received, and about to be imported: {waiting:,}")
    st.caption(
        "The demo reads no settings."
        if clinic.registry.simulated and not shown
        else plain(f"The settings are in {settings.settings_path()}. Restart after a change.")
    )


def _show_heading(connection: Connection, badge: str, test: Callable[[], str]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{_TITLES[connection]}** {badge}", width="stretch")
        is_pressed = st.button("Test", key=f"test {connection}")
    with st.container():
        if is_pressed:
            with showing_refusals(), st.spinner("Testing"):
                st.success(plain(test()))


def _show_feed(clinic: Clinic, feed: Feed) -> None:
    badge = ":green-badge[Listening]" if feed.listener else ":red-badge[Not listening]"
    _show_heading(
        feed.connection, badge, partial(connections.test_feed, clinic.registry, clinic.actor, feed)
    )
    own = feed.settings
    title = f", as {own.ae_title}" if isinstance(own, DicomFeed) else ""
    st.text(f"On {feed.host}:{own.port}{title}, {'with' if own.certificate else 'without'} TLS.")
    rows = [
        {
            "Sender": plain(each.sender),
            "Last heard from": local_time(each.last_at),
            "Collected in 7 days": f"{each.collected:,}",
            "Not for this registry": f"{each.not_collected:,}",
        }
        for each in connections.senders_of(clinic.registry, feed.connection)
    ]
    if rows:
        st.table(rows, border="horizontal", hide_index=True)
    else:
        st.caption("Nothing has been received yet.")


def _show_pacs(clinic: Clinic, pacs: Pacs) -> None:
    running, night = running_server().connections, nightly.last_night(clinic.registry)
    badge = ":red-badge[Waiting to try again]" if running.pacs_failure else ":blue-badge[Set up]"

    def test() -> str:
        answer = connections.test_pacs(clinic.actor)
        running.pacs_wanted.set()
        return answer

    _show_heading(Connection.PACS, badge, test)
    place = pacs.url or f"{pacs.ae_title} at {pacs.host}:{pacs.port}"
    when = f"each night at {pacs.nightly_at:%H:%M}" if pacs.nightly else "only when asked"
    lines = [f"{place}, by {pacs.protocol.label}.", f"New liver studies are fetched {when}."]
    if night and night.finished_at:
        lines[-1] += f" That last finished at {local_time(night.finished_at)}."
    elif night:
        lines[-1] += f" That has been under way since {local_time(night.started_at)}."
    if answered_at := connections.last_search(clinic.registry):
        lines.append(f"It last answered a search for a patient at {local_time(answered_at)}.")
    st.text("\n".join(lines))
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Fetch new studies now"):
            nightly.begin_for(clinic.registry, clinic.actor)
            running.pacs_wanted.set()
            finish_change("New studies are being fetched in the background.")
        st.page_link("pages/archive.py", label="The archive", icon=":material/inventory_2:")
    show_failures(clinic, archive_progress.failures(clinic.registry))
    show_doubts(clinic, archive_progress.recent_doubts(clinic.registry, clinic.today))


def _show_cluster(clinic: Clinic, scheduler: str) -> None:
    _show_heading(
        Connection.CLUSTER, ":blue-badge[Set up]", partial(connections.test_cluster, clinic.actor)
    )
    st.text(f"{scheduler}. Whatever it cannot score is scored on this computer.")


def _show_troubles(connection: Connection) -> None:
    if troubles := connections.troubles_of(connection):
        with st.expander(f"{counted(len(troubles), 'error')} since the last start", expanded=True):
            rows = [
                {
                    "Last": as_shown(f"{e.last_at:%Y-%m-%d %H:%M}"),
                    "Times": f"{e.times:,}",
                    "Error": plain(e.text),
                }
                for e in troubles
            ]
            st.table(rows, border="horizontal", hide_index=True)
