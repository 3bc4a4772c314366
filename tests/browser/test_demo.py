import shutil

import pytest
from playwright.sync_api import expect

from tests.browser.actions import (
    card,
    click,
    plotted,
    press,
    press_key,
    press_option,
    visit,
)
from tests.browser.watching import JOB_PATIENCE_MS


@pytest.fixture(scope="module")
def demo_url(chromium, installed, demo_file, tmp_path_factory):
    copy = shutil.copy(demo_file, tmp_path_factory.mktemp("demo"))
    with installed.serving("demo", "--db", copy) as url:
        yield url


def test_a_demo_patient_has_a_fused_risk(page, demo_url):
    visit(page, demo_url)
    press(page, "growing nodular")
    expect(card(page, "HCC risk, 3 years")).to_contain_text("%")
    curves = {trace["name"]: trace["y"] for trace in plotted(page, "risk-curve")}
    assert list(curves) == ["95% interval", "Cox", "Forest", "Fused", "aMAP high group"]
    assert sorted(curves[name][-1] for name in ("Cox", "Forest", "Fused"))[1] == curves["Fused"][-1]
    (by_visit,) = (trace["y"] for trace in plotted(page, "timeline") if trace["name"] == "Fused")
    assert by_visit[-1] > 2 * by_visit[0]
    expect(page.get_by_text("From labs and images")).to_be_visible()

    click(page, page.get_by_role("link", name="Models"))
    expect(page.get_by_text("Activated by demo")).to_be_visible()
    click(page, page.get_by_role("link", name="Patient", exact=True))
    expect(page.locator("h1")).to_have_text("Demo Case 3")


def test_the_example_files_can_be_uploaded(page, demo_url):
    visit(page, f"{demo_url}/upload")
    press(page, "Try the example files")
    expect(page.locator(".st-key-contact-sheet img")).to_have_count(6)
    press(page, "Save")
    expect(page.get_by_text("Saved 25 records; 1 left out.").first).to_be_visible()


def test_a_lesion_candidate_can_be_looked_at_and_dismissed(page, demo_url):
    visit(page, demo_url)
    press(page, "then HCC")
    candidate = page.get_by_text("Lesion candidate:")
    expect(candidate.first).to_be_visible()
    before = candidate.count()
    tile = page.locator("figure").filter(has=candidate).last
    press(page, "Look closer", tile)
    press(page, "Details")
    expect(page.get_by_alt_text("What drove the steatosis score")).to_be_visible()
    press(page, "No lesion in this image")
    press_key(page, "Escape")
    expect(candidate).to_have_count(before - 1)


def test_a_stage_is_shown_only_once_a_person_activates_its_head(page, demo_url):
    visit(page, f"{demo_url}/models")
    click(page, page.get_by_role("tab", name="in this registry"))
    assert any("F4 by the record" in each["name"] for each in plotted(page, "roc-fibrosis"))
    expect(page.get_by_text("Repeatability coefficient")).to_have_count(2)
    click(page, page.get_by_role("tab", name="Learn from"))
    press(page, "Train fibrosis")
    expect(page.get_by_text("Jonckheere-Terpstra")).to_be_visible(timeout=JOB_PATIENCE_MS)
    press(page, "Use this model")
    press(page, "Confirm")
    visit(page, demo_url)
    press(page, "growing nodular")
    expect(page.get_by_text("F4 by the clinic's model, simulated")).to_be_visible()


def test_the_demo_has_a_board_ready_to_present(page, demo_url):
    visit(page, f"{demo_url}/board")
    press_option(page, "Present")
    expect(page.get_by_role("heading", name="BCLC A")).to_be_visible()
    expect(page.locator(".st-key-case img")).to_have_count(2)
    press(page, "Page 3")
    expect(page.get_by_text("Partial response. Viable targets 70 → 18 mm")).to_be_visible()
