"""From a clinic's exports and its PACS to a fusion on the patient's page, with no upload."""

import re
from datetime import date, timedelta

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.orthanc import Orthanc, in_study
from liverrisk.phantom.liver import SimulatedLiver, render
from liverrisk.records.scans.views import Viewpoint
from tests.browser.actions import card, choose, click, open_tab, plotted, press, redraw_until, visit
from tests.browser.test_viewer import MEAN_LEVEL
from tests.browser.watching import JOB_PATIENCE_MS
from tests.support.common import dicom, zipped
from tests.support.connections import need_orthanc, set_up

PATIENTS = 330


def simulated_clinic():
    """A nodular liver raises the hazard. P0 was scanned last month, and the others years ago."""
    rng = np.random.default_rng(1)
    levels = np.linspace(0, 1, 11)
    phantoms = [
        render(SimulatedLiver(5, level), Viewpoint.RIGHT_INTERCOSTAL, n).grey
        for n, level in enumerate(levels)
    ]
    patients, outcomes, files = ["patient_id,birth_date,sex"], ["patient_id,date,event"], []
    labs = ["patient_id,date,AFP ng/mL,platelets 10^9/L,albumin g/L,bilirubin umol/L"]
    for number in range(PATIENTS):
        day = date.today() - timedelta(days=2400 if number else 45)
        age, platelets, afp = rng.normal(size=3).clip(-2, 2)
        level = rng.integers(len(levels))
        patients.append(
            f"P{number},{day - timedelta(days=int(365 * (58 + 8 * age)))},{'mf'[number % 2]}"
        )
        labs.append(f"P{number},{day},{np.exp(1.5 + afp / 2):.1f},{160 + 45 * platelets:.0f},40,15")
        rate = 0.12 * np.exp(0.4 * age - 0.5 * platelets + 0.6 * afp + 3 * (levels[level] - 0.5))
        days = min(100 + int(365 * rng.exponential(1 / rate)), 2000)
        if number:
            outcomes.append(
                f"P{number},{day + timedelta(days=days)},{'HCC' if days < 2000 else 'last seen'}"
            )
        grey = (phantoms[level] * rng.uniform(0.9, 1, phantoms[level].shape)).astype(np.uint8)
        files.append(in_study(dicom(grey, f"P{number}", f"{day:%Y%m%d}"), str(number), 1))
    tables = {"patients": patients, "labs": labs, "outcomes": outcomes}
    return zipped({f"{name}.csv": "\n".join(rows) for name, rows in tables.items()}), files


@pytest.fixture
def url(installed, monkeypatch, tmp_path):
    need_orthanc()
    db, (exports, images) = ("--db", tmp_path / "r.duckdb"), simulated_clinic()
    (tmp_path / "exports.zip").write_bytes(exports)
    assert installed.run("import", tmp_path / "exports.zip", *db)[1]["refused"] == []
    with Orthanc(tmp_path / "orthanc") as orthanc:
        orthanc.add(images)
        set_up(monkeypatch, tmp_path, orthanc.settings())
        with installed.serving("serve", *db) as address:
            yield address


def test_a_pacs_archive_becomes_an_activated_fusion(page, url):
    visit(page, f"{url}/models")
    expect(page.get_by_text("No model is in use")).to_be_visible()
    page.get_by_role("button", name="Train and validate").click()
    expect(page.get_by_text("You can leave this page")).to_be_visible()

    visit(page, f"{url}/archive")
    cancers = card(page, "Cancers with a scored earlier scan").get_by_test_id("stMetricValue")
    expect(cancers).to_have_text("0")
    press(page, "Count what the PACS holds")
    expect(page.get_by_text("Choose the hours below")).to_be_visible(timeout=JOB_PATIENCE_MS)
    expect(card(page, "studies fetched")).to_contain_text(f"0 of {PATIENTS}")
    expect(card(page, "Time left")).to_contain_text("minute")
    choose(page, "Until", "19:00")
    press(page, "Start fetching")
    expect(page.get_by_text("Nothing is left to fetch")).to_be_visible(timeout=JOB_PATIENCE_MS)
    expect(cancers).to_have_text(re.compile(r"1\d\d"))
    visit(page, f"{url}/models")
    redraw_until(page, page.get_by_text("Passes", exact=True).nth(2))
    expect(page.get_by_text("would be better than the one in use")).to_be_visible()
    shown = [trace["name"] for trace in plotted(page, "validation-calibration_plot")]
    assert (shown[0], shown[-1], len(shown)) == ("aMAP", "Fused with images", 7)
    with page.expect_download() as saved:
        press(page, "Model card")
    assert saved.value.path().read_bytes().startswith(b"%PDF")
    press(page, "Use this model")
    press(page, "Confirm")
    expect(page.get_by_text("Activated by Dr Test")).to_be_visible()

    visit(page, f"{url}/patient")
    choose(page, "Patient", "P0")
    expect(card(page, "HCC risk, 3 years")).to_contain_text("%")
    expect(page.get_by_text("in 100 people like this")).to_be_visible()
    expect(page.get_by_text("From labs and images")).to_be_visible()
    click(page, page.get_by_role("tab", name="Risk"))
    expect(page.get_by_text("As predicted at the time")).to_be_visible()

    open_tab(page, "Images")
    press(page, "Look closer")
    viewer = page.get_by_role("group", name="Ultrasound viewer")
    page.wait_for_function(
        f"c => ({MEAN_LEVEL})(c) > 10", arg=viewer.locator("#now canvas").element_handle()
    )
