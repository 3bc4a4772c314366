"""Sign-in through a real OpenID provider, over TLS."""

import subprocess
import sys
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from benchmarks.hospital import free_port, hospital, provider, with_sign_in
from liverrisk.records.access import Access, Search
from liverrisk.registry.database import Registry
from liverrisk.workflows.access_log import search_access_log
from tests.browser.actions import press, sign_in, visit
from tests.formats import LATEST, unpacked
from tests.support.common import ROOT, TESTER

PAGES = sorted((each.stem for each in (ROOT / "pages").glob("*.py")), reverse=True)
USERS = {"Viewer@example.org": "viewer", "clinician@example.org": "clinician"}
KEEP_IN_USE = """
window.isInUse = true;
setInterval(() => {
  window.visit ??= document.querySelector("[data-visit]")?.dataset.visit;
  if (isInUse && visit) fetch(`/auth/activity?visit=${visit}`, {method: "POST"}).catch(() => {});
}, 1000);
new MutationObserver(() => {
  window.wasWarned ||= document.body?.lastChild?.textContent.startsWith("You will be signed out");
}).observe(document, {childList: true, subtree: true});
"""
"""Reports use until `isInUse` is false, so that a slow computer idles out only when a test says.

It also notes the warning, which is on show for only a few seconds.
"""
HAS_LOST_THE_SERVER = """() => document.body.querySelector(
  '[data-test-connection-state]:not([data-test-connection-state="CONNECTED"])') !== null"""
CLAIMS_AT_USERINFO_ONLY = """
import runpy
from oidc_provider_mock import _app
_app.OpenIDCode.generate_user_info = lambda self, user, scope: {"sub": user.sub}
runpy.run_module("oidc_provider_mock", run_name="__main__")
"""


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

        sign_in(viewer, f"{url}/patient#id=007", "viewer@example.org")
        expect(viewer.locator("h1")).to_have_text("Test Müller")
        for name in ("Edit", "PDF", "Record"):
            expect(viewer.get_by_role("button", name=name)).to_have_count(0)
        with viewer.expect_response("**/frames/**") as pixels:
            press(viewer, "Look closer")
        expect(viewer.get_by_role("button", name="Add to the reading")).to_have_count(0)
        statuses = [each.request.get(pixels.value.url).status for each in (viewer, stranger)]
        assert (statuses, pixels.value.headers["cache-control"]) == ([200, 403], "no-store")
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
        trail = search_access_log(registry, TESTER, Search("example.org"))
    events = {(each.actor[:4], each.kind, each.what, *each.patients) for each in trail.itertuples()}
    assert events >= {
        ("stra", Access.SIGN_IN, "Refused: not on the list of users"),
        ("view", Access.VIEWED, "Patient", "007"),
        ("clin", Access.EXPORTED, "review.pdf", "007"),
        ("clin", Access.SIGN_IN, "Signed out"),
    }


def test_each_way_of_being_turned_away_is_explained(page, installed, tmp_path):
    """With users listed by email, and a provider that names them only at UserInfo."""
    port, listed = free_port(), {"email": "clinician@example.org", "name": "Dr Test"}
    with with_sign_in(
        tmp_path,
        port,
        USERS,
        command=installed.command(),
        env=installed.options["env"],
        more_settings='claim = "email"\nscopes = "email profile phone"',
    ) as url:
        visit(page, url)
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_text("The sign-in provider cannot be reached")).to_be_visible()

        with provider(port, [sys.executable, "-c", CLAIMS_AT_USERINFO_ONLY]) as address:
            page.get_by_role("button", name="Sign in").click()
            page.wait_for_url("**/oauth2/authorize*")
            asked = parse_qs(urlsplit(page.url).query)
            assert (asked["scope"], asked["prompt"]) == (["openid email profile phone"], ["login"])
            for claims, told in (
                ({}, "sent no “email”"),
                (listed, "does not say that it is verified"),
                (
                    listed | {"email_verified": False},
                    "on the list of users, but it is not verified",
                ),
                (listed | {"email_verified": True}, "Dr Test"),
            ):
                page.context.clear_cookies()
                assert page.request.put(f"{address}/users/u1", data=claims).ok
                sign_in(page, url, "u1")
                expect(page.get_by_text(told).first).to_be_visible()

        press(page, "Dr Test")
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_role("button", name="Sign in")).to_be_visible()


def sign_in_again(page, user):
    page.evaluate("isInUse = true")
    with page.expect_popup() as opened:
        page.get_by_role("button", name="Sign in").click()
    opened.value.get_by_placeholder("sub").fill(user)
    opened.value.get_by_role("button", name="Authorize").click(no_wait_after=True)


def test_work_in_a_form_outlives_an_idle_sign_in_for_its_owner_alone(page, serve):
    with serve(idle_minutes=0.3) as url:
        page.add_init_script(KEEP_IN_USE)
        sign_in(page, url, "clinician@example.org")
        reading = page.context.new_page()
        visit(reading, url)
        press(page, "Test Müller")
        link = download_review(page)
        press(page, "Edit")
        name = page.get_by_role("dialog").get_by_label("Name", exact=True)
        name.press("End")
        page.evaluate("isInUse = false")
        name.press_sequentially("-Langenbeck", delay=2000)  # For longer than the limit.
        expect(name).to_have_value("Test Müller-Langenbeck")

        for tab in (page, reading):
            expect(tab.get_by_role("button", name="Sign in")).to_be_visible()
            expect(tab).to_have_url(f"{url}/")
            expect(tab.locator("html")).not_to_contain_text("Müller")
        assert page.evaluate("wasWarned")
        assert page.request.get(link).status == 403
        page.keyboard.press("Escape")
        sign_in_again(page, "clinician@example.org")
        expect(name).to_have_value("Test Müller-Langenbeck")
        press(page, "Save changes")
        expect(page.locator("h1")).to_have_text("Test Müller-Langenbeck")

        press(page, "Edit")
        name.fill("Never saved")
        page.evaluate("isInUse = false")
        expect(page.get_by_text("You were signed out")).to_be_visible()
        sign_in_again(page, "viewer@example.org")
        expect(page.get_by_role("button", name="viewer@")).to_be_visible()
        expect(page.get_by_role("dialog")).to_have_count(0)


def test_a_locked_page_shows_no_patient_when_the_server_goes(page, serve):
    with serve(idle_minutes=0.3) as url:
        page.add_init_script(KEEP_IN_USE)
        sign_in(page, url, "clinician@example.org")
        press(page, "Test Müller")
        press(page, "Edit")
        page.get_by_role("dialog").get_by_label("Name", exact=True).press("x")
        page.evaluate("isInUse = false")
        expect(page.get_by_text("You were signed out")).to_be_visible()
    page.wait_for_function(HAS_LOST_THE_SERVER)
    page.evaluate("staysStill()")  # For it to draw itself again.
    assert "Müller" not in page.content()
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()


def test_each_page_guards_itself_when_run_without_the_app(tmp_path):
    """Streamlit may run a file in `pages/` directly, before `app.py` has ever run."""
    script = f"""
import pathlib
from streamlit.testing.v1 import AppTest
from liverrisk.registry.database import Registry
from liverrisk.settings import SignIn
from liverrisk.ui.server.startup import Served, serving
given = dict(url="https://a.example", provider="https://b.example", client_id="", client_secret="")
sign_in = SignIn(**given, users=dict(someone="viewer"))
with Registry(pathlib.Path({str(unpacked(LATEST, tmp_path / "r.duckdb"))!r})) as registry:
    with serving(Served(registry, sign_in, None, None, None)):
        for name in {PAGES!r}:
            page = AppTest.from_file({str(ROOT / "pages")!r} + f"/{{name}}.py", default_timeout=60)
            print(*(each.type for each in page.run().main if not hasattr(each, "children")))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.splitlines() == ["title html button caption"] * len(PAGES), done.stderr
