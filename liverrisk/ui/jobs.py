"""Progress of work that runs in the background."""

import streamlit as st

from liverrisk.registry import jobs
from liverrisk.registry.jobs import JobKind
from liverrisk.ui.markdown import plain
from liverrisk.ui.page import Clinic


def show_job(clinic: Clinic, *kinds: JobKind, subject: str | None = None) -> bool:
    """Whether one is waiting or running. The page is drawn again when it ends."""
    job = jobs.latest(clinic.registry, *kinds, subject=subject)
    if job is None or job.finished:
        if job and job.failure:
            st.error(plain(job.failure))
        return False

    @st.fragment(run_every=1)
    def watch() -> None:
        now = jobs.latest(clinic.registry, *kinds, subject=subject)
        if now is None or now.finished:
            st.rerun()
        st.progress(now.share_done, f"{now.stage}. You can leave this page meanwhile.")

    watch()
    return True
