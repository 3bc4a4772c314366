"""The Administration page's Backups tab: list the backups, make one, and say how to restore it."""

import os
import shlex
import subprocess
from pathlib import Path

import streamlit as st

from liverrisk.records.admin import Backup
from liverrisk.ui import forms
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import Clinic, finish_change, showing_refusals
from liverrisk.ui.common.wording import as_shown
from liverrisk.ui.server.startup import running_server
from liverrisk.workflows.admin import backups


def show_backups(clinic: Clinic) -> None:
    """Draw the schedule, the list of backups, a button to make one, and the command to restore."""
    registry, schedule = clinic.registry, running_server().backups.settings
    made = backups.list_backups(registry)
    with st.container(horizontal=True, vertical_alignment="center"):
        latest = f"{made[0].made_at:%Y-%m-%d %H:%M} UTC" if made else "none yet"
        st.markdown(f"**Latest backup: {as_shown(latest)}**", width="content")
        pressed = st.button("Back up now", type="primary")
    if pressed:
        with showing_refusals(), st.spinner("Copying the registry, and reading the copy back"):
            backups.back_up(registry, clinic.actor)
            finish_change("Backed up, and verified.")
    when = (
        "The demo is not backed up on a schedule."
        if registry.simulated
        else f"One is made every {schedule.every_hours:g} hours while the dashboard runs, and the "
        f"last {schedule.keep} of those are kept."
    )
    st.text(f"{when}\nFolder: {backups.backup_folder(registry)}")
    if schedule.folder is None:
        st.caption("That is beside the registry. To survive a failed disk, set another folder.")
    if made:
        with_erased = backups.holding_erased_patients(registry, made)
        rows = [
            {
                "Made (UTC)": as_shown(f"{each.made_at:%Y-%m-%d %H:%M}"),
                "Why": each.occasion.replace("-", " ").capitalize(),
                "Size": f"{each.size_bytes / 1e6:,.0f} MB",
                "File": plain(each.path.name)
                + (" :orange-badge[Holds an erased patient]" if each in with_erased else ""),
            }
            for each in made
        ]
        st.table(rows, border="horizontal", hide_index=True)
        _show_restore(registry.path, made)


def _show_restore(registry_path: Path, made: list[Backup]) -> None:
    labels = {str(each.path): f"{each.made_at:%Y-%m-%d %H:%M:%S} UTC" for each in made}
    newest = str(made[0].path)
    if chosen := forms.select_by_id(
        "To go back to", labels, f"restore {newest}", newest, width=320
    ):
        st.caption("Stop the dashboard, and run:")
        st.code(restore_command(Path(chosen), registry_path), language=None, wrap_lines=True)


def restore_command(backup: Path, registry_path: Path) -> str:
    """The `liverrisk restore` command for this backup, quoted for this system's shell.

    It names the registry, since the default one may be another, such as beside the demo.
    """
    words = ["liverrisk", "restore", str(backup.resolve()), "--db", str(registry_path.resolve())]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
