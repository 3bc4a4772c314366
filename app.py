"""The dashboard: `streamlit run app.py`, or `liverrisk serve`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st

from liverrisk import settings
from liverrisk.registry.database import Registry
from liverrisk.service.background import running
from liverrisk.ui import server
from liverrisk.ui.page import ICON, STYLE


def main() -> None:
    st.set_page_config("LiverRisk", ICON, layout="wide")
    st.html(STYLE)
    pages = [
        st.Page("pages/worklist.py", title="Worklist", icon=":material/list:", default=True),
        st.Page("pages/patient.py", title="Patient", icon=":material/person:"),
        st.Page("pages/ct.py", title="CT", icon=":material/radiology:"),
        st.Page("pages/board.py", title="Tumour board", icon=":material/groups:"),
        st.Page("pages/cohort.py", title="Cohort", icon=":material/query_stats:"),
        st.Page("pages/upload.py", title="Upload", icon=":material/upload:"),
        st.Page("pages/imports.py", title="Imports", icon=":material/inbox:"),
        st.Page("pages/models.py", title="Models", icon=":material/model_training:"),
        st.Page("pages/admin.py", title="Settings", icon=":material/settings:"),
    ]
    st.navigation(pages, position="top").run()


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    with (
        Registry(settings.registry_path()) as registry,
        running(registry, settings.inbox_path()),
        server.serving(registry),
    ):
        yield


server.insist_on_safe_settings()
app = st.App(main, lifespan=lifespan, middleware=server.MIDDLEWARE)
