"""Sign-in through a real OpenID provider, over TLS."""

import subprocess
import sys

import pytest
from playwright.sync_api import expect

from benchmarks.hospital import hospital
from liverrisk.records.access import Access
from liverrisk.registry.access_log import Search
from liverrisk.registry.database import Registry
from liverrisk.workflows.access import audit_trail
from tests.browser.actions import choose, press, settle, sign_in, visit
from tests.formats import LATEST, unpacked
from tests.support import ROOT, TESTER

PAGES = sorted((each.stem for each in (ROOT / "pages").glob("*.py")), reverse=True)
USERS = {"Viewer@example.org": "viewer", "clinician@example.org": "clinician"}


@pytest.fixture
def serve(installed, tmp_path):
    unpacked(LATEST, tmp_path / "registry.duckdb")
    return lambda idle_minutes=30: hospital(
        tmp_path, USERS, idle_minutes, installed.command(), installed.options["env"]
    )


def everything_sent(page):
    frames = []
    page.on("websocket", lambda socket: socket.on("framereceived", frames.append))
    return frames


def download_review(page):
    with page.expect_download() as saved:
        press(page, "PDF")
    assert saved.value.path().read_bytes().startswith(b"%PDF")
    return saved.value.url


def test_nothing_is_shown_without_a_listed_users_live_sign_in(new_page, serve, tmp_path):
    stranger, viewer, clinician = new_page(), new_page(), new_page()
    frames = everything_sent(stranger)
    with serve() as url:
        for name in (*PAGES[1:], ""):  # The server is cold, and the worklist is at the root.
            visit(stranger, f"{url}/{name}")
            expect(stranger.get_by_role("button", name="Sign in")).to_be_visible()
        stranger.get_by_role("button", name="Sign in").click()
        stranger.get_by_role("button", name="Deny").click()
        expect(stranger.get_by_text("Signing in failed")).to_be_visible()
        sign_in(stranger, url, "stranger@example.org")
        visit(stranger, f"{url}/patient")
        expect(stranger.get_by_text("is not on the list of users")).to_be_visible()
        sent = b"".join(frames)
        assert (b"Sign in" in sent, "Müller".encode() in sent) == (True, False)

        sign_in(viewer, url, "viewer@example.org")
        press(viewer, "Test Müller")
        expect(viewer.locator("h1")).to_have_text("Test Müller")
        for name in ("Edit", "PDF", "Record"):
            expect(viewer.get_by_role("button", name=name)).to_have_count(0)
        visit(viewer, f"{url}/upload")
        expect(viewer.get_by_text("needs the clinician role")).to_be_visible()

        sign_in(clinician, url, "clinician@example.org")
        press(clinician, "Test Müller")
        expect(clinician.locator('img[src^="data:image/jpeg"]')).to_have_count(1)
        link = download_review(clinician)
        statuses = [each.request.get(link).status for each in (clinician, viewer, stranger)]
        assert statuses == [200, 403, 403]
        cookies = clinician.context.cookies()
        assert not [each for each in cookies if each["name"].startswith("_streamlit_user")]

        press(clinician, "clinician@")
        clinician.get_by_role("button", name="Sign out").click()
        expect(clinician.get_by_text("Test Müller")).to_have_count(0)
        clinician.wait_for_url("**/oauth2/**")
        clinician.context.add_cookies(cookies)
        assert clinician.request.get(link).status == 403
        visit(clinician, url)
        expect(clinician.get_by_role("button", name="Sign in")).to_be_visible()

        visit(viewer, url)
        expect(viewer.get_by_text("Test Müller").first).to_be_visible()
    expect(viewer.get_by_text("Test Müller").first).to_be_hidden()

    log = (tmp_path / "server.log").read_text()
    assert ("Müller" in log, "access_denied" in log) == (False, True)
    with Registry(tmp_path / "registry.duckdb") as registry:
        trail = audit_trail(registry, TESTER, Search("example.org"))
    events = {(each.actor[:4], each.kind, each.what, *each.patients) for each in trail.itertuples()}
    assert events >= {
        ("stra", Access.SIGN_IN, "Refused: not on the list of users"),
        ("view", Access.VIEWED, "Patient", "007"),
        ("clin", Access.EXPORTED, "review.pdf", "007"),
        ("clin", Access.SIGN_IN, "Signed out"),
    }


@pytest.mark.long
def test_an_idle_sign_in_ends_and_clears_the_screen(page, serve):
    with serve(idle_minutes=0.3) as url:
        sign_in(page, url, "clinician@example.org")
        page.get_by_role("link", name="Patient", exact=True).click()
        settle(page)
        for patient_id in ("007", "A2") * 2:  # Use keeps it alive for longer than the limit.
            choose(page, "Patient", patient_id)
            page.wait_for_timeout(5000)
        link = download_review(page)
        press(page, "Edit")
        expect(page.get_by_role("dialog")).to_be_visible()
        expect(page.get_by_role("button", name="Sign in")).to_be_visible()
        expect(page.get_by_text("Test Ng")).to_have_count(0)
        assert page.request.get(link).status == 403


def test_each_page_guards_itself_when_run_without_the_app(tmp_path):
    """Streamlit may run a file in `pages/` directly, before `app.py` has ever run."""
    script = f"""
import pathlib
from streamlit.testing.v1 import AppTest
from liverrisk.registry.database import Registry
from liverrisk.settings import SignIn
from liverrisk.ui.server import Served, serving
given = dict(url="https://a.example", provider="https://b.example", client_id="", client_secret="")
sign_in = SignIn(**given, users=dict(someone="viewer"))
with Registry(pathlib.Path({str(unpacked(LATEST, tmp_path / "r.duckdb"))!r})) as registry:
    with serving(Served(registry, sign_in, None, None)):
        for name in {PAGES!r}:
            page = AppTest.from_file({str(ROOT / "pages")!r} + f"/{{name}}.py", default_timeout=60)
            print(*(each.type for each in page.run().main if not hasattr(each, "children")))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.splitlines() == ["title button caption"] * len(PAGES), done.stderr
