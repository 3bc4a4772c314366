"""The backups that exist, and making one now."""

import streamlit as st

from liverrisk.registry import backups, erasure
from liverrisk.ui.markdown import plain
from liverrisk.ui.page import Clinic, done, refusals
from liverrisk.ui.server import served
from liverrisk.workflows.backups import back_up


def show_backups(clinic: Clinic) -> None:
    registry, schedule = clinic.registry, served().backups.settings
    made = backups.listed(registry.path)
    with st.container(horizontal=True, vertical_alignment="center"):
        latest = f"{made[0].made_at:%Y-%m-%d %H:%M} UTC" if made else "none yet"
        st.markdown(f"**Latest backup: {latest}**", width="content")
        pressed = st.button("Back up now", type="primary")
    if pressed:
        with refusals(), st.spinner("Copying the registry, and reading the copy back"):
            back_up(registry, clinic.actor)
            done("Backed up, and verified.")
    when = (
        "The demo is not backed up on a schedule."
        if registry.simulated
        else f"One is made every {schedule.every_hours:g} hours while the dashboard runs, and the "
        f"last {schedule.keep} of those are kept."
    )
    st.text(f"{when}\nFolder: {backups.folder_of(registry.path)}")
    if schedule.folder is None:
        st.caption("That is beside the registry. To survive a failed disk, set another folder.")
    if made:
        erased = erasure.erased_keys(registry)
        rows = [
            {
                "Made (UTC)": f"{each.made_at:%Y-%m-%d %H:%M}",
                "Why": each.occasion.replace("-", " ").capitalize(),
                "Size": f"{each.size_bytes / 1e6:,.0f} MB",
                "File": plain(each.path.name)
                + " :orange-badge[Holds an erased patient]"
                * bool(erased and backups.holds_patient(each.path, erased)),
            }
            for each in made
        ]
        st.table(rows, border="horizontal", hide_index=True)
        st.caption("To go back to one, stop the dashboard and run `liverrisk restore FILE`.")
