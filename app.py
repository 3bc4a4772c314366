"""The dashboard: `streamlit run app.py`, or `liverrisk serve`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st

from liverrisk import settings
from liverrisk.records.access import Role
from liverrisk.registry.database import Registry
from liverrisk.service.background import running
from liverrisk.ui import door, gate, server
from liverrisk.ui.page import ICON, STYLE, show_failure
from liverrisk.workflows.backups import Schedule

PAGES = (
    ("worklist", "Worklist", "list", Role.VIEWER),
    ("patient", "Patient", "person", Role.VIEWER),
    ("ct", "CT", "radiology", Role.VIEWER),
    ("board", "Tumour board", "groups", Role.VIEWER),
    ("cohort", "Cohort", "query_stats", Role.VIEWER),
    ("upload", "Upload", "upload", Role.CLINICIAN),
    ("imports", "Imports", "inbox", Role.CLINICIAN),
    ("models", "Models", "model_training", Role.VIEWER),
    ("admin", "Administration", "settings", Role.ADMINISTRATOR),
)
"""The roles here only tidy the menu. Each page calls the guard itself."""


def main() -> None:
    st.set_page_config("LiverRisk", ICON, layout="wide")
    st.html(STYLE)
    actor = door.current_actor()
    pages = [
        st.Page(
            f"pages/{name}.py",
            title=title,
            icon=f":material/{icon}:",
            default=name == PAGES[0][0],
            visibility="visible" if actor and actor.has(role) else "hidden",
        )
        for name, title, icon, role in PAGES
    ]
    st.navigation(pages, position="top" if actor else "hidden").run()


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    with Registry(settings.registry_path()) as registry:
        inbox, backups = settings.inbox_path(), Schedule(registry, chosen.backups)
        with (
            running(registry, inbox, backups),
            server.serving(server.Served(registry, chosen.sign_in, inbox, backups)),
        ):
            yield


chosen = server.safe_settings()
app = st.App(
    main,
    secrets=server.login_secrets(chosen.sign_in),
    lifespan=lifespan,
    middleware=gate.middleware(chosen.sign_in),
    on_script_error=show_failure,
)
