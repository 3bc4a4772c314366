"""The dashboard's entry point. Start it with `streamlit run app.py`, or `liverrisk serve`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

import streamlit as st

from liverrisk import settings
from liverrisk.records.access import Actor, Role
from liverrisk.service.background import running
from liverrisk.service.priority import put_pages_first
from liverrisk.ui.common.page import ICON, show_failure
from liverrisk.ui.server import browser_code, frames_route, middleware, openid, sign_in, startup
from liverrisk.workflows.admin.backups import Schedule
from liverrisk.workflows.admin.registry_file import open_or_create
from liverrisk.workflows.connections import Connections


@dataclass(frozen=True)
class MenuEntry:
    """A page in the menu. `name` is its script's in `pages/`, and `icon` a Material Symbol's."""

    name: str
    title: str
    icon: str
    role: Role = Role.VIEWER
    """Who sees it in the menu. The page checks the role itself, by calling `enter`."""
    needs_pacs: bool = False

    def is_shown_to(self, actor: Actor | None) -> bool:
        return bool(actor and actor.has(self.role) and (chosen.pacs or not self.needs_pacs))


PAGES = (
    MenuEntry("worklist", "Worklist", "list"),
    MenuEntry("reports", "Reports", "description"),
    MenuEntry("patient", "Patient", "person"),
    MenuEntry("ct", "CT/MRI", "radiology"),
    MenuEntry("board", "Tumour board", "groups"),
    MenuEntry("cohort", "Cohort", "query_stats"),
    MenuEntry("upload", "Upload", "upload", Role.CLINICIAN),
    MenuEntry("imports", "Imports", "inbox", Role.CLINICIAN),
    MenuEntry("models", "Models", "model_training"),
    MenuEntry("archive", "Archive", "inventory_2", Role.ADMINISTRATOR, needs_pacs=True),
    MenuEntry("admin", "Administration", "settings", Role.ADMINISTRATOR),
    MenuEntry("first_day", "First day", "flag", Role.CLINICIAN),
)
"""The menu, in order. The first page is the one that opens."""


def main() -> None:
    """Draw the menu of pages that this user's role may see, and run the page that is open."""
    st.set_page_config("LiverRisk", ICON, layout="wide")
    browser_code.add_page_style()
    actor = sign_in.current_actor()
    pages = [
        st.Page(
            f"pages/{page.name}.py",
            title=page.title,
            icon=f":material/{page.icon}:",
            default=page is PAGES[0],
            visibility="visible" if page.is_shown_to(actor) else "hidden",
        )
        for page in PAGES
    ]
    st.navigation(pages, position="top" if actor else "hidden").run()


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    """Keep the registry open, and its background threads running, while the server runs."""
    put_pages_first()
    with open_or_create(settings.registry_path()) as registry:
        inbox, backups = settings.inbox_path(), Schedule(registry, chosen.backups)
        connections = Connections(
            registry, chosen, st.get_option("server.address") or chosen.server.host
        )
        with (
            running(registry, inbox, backups, connections),
            startup.announce_link(chosen, registry) as token,
            startup.serving(
                startup.Served(registry, chosen.sign_in, inbox, backups, connections, token)
            ),
        ):
            yield


chosen = startup.safe_settings()
app = st.App(
    main,
    routes=[*openid.routes(chosen.sign_in), *frames_route.routes()],
    lifespan=lifespan,
    middleware=middleware.middleware(chosen.sign_in),
    on_script_error=show_failure,
)
