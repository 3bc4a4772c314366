"""The viewer of CT and MRI slices, by mouse and by keyboard."""

import re
from datetime import timedelta

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from pypdf import PdfReader

from liverrisk.demo.board import phantom_ct
from liverrisk.records.scans.ct import Label
from liverrisk.registry.database import Registry
from liverrisk.workflows.ct.analysis import analyse_waiting
from liverrisk.workflows.ct.review import OpenStudy, studies_of
from tests.browser.actions import (
    choose,
    click,
    expect_toast,
    fill,
    press,
    press_option,
    settle,
    visit,
)
from tests.browser.test_tumour_forms import answer_features
from tests.browser.watching import JOB_PATIENCE_MS
from tests.support.common import PATIENTS, TESTER, TODAY, bring, history
from tests.support.slices import AXIAL, CORONAL, mri_slice

SCANNED = TODAY - timedelta(7)
GREY_AT = """(canvas, [x, y]) => canvas.getContext("2d").getImageData(x, y, 1, 1).data[0]"""


def on_canvas(canvas, size_mm, point_mm, zoom=1):
    """Where a point of an image is on a canvas that is zoomed about its middle."""
    box = canvas.bounding_box()
    sides = np.array([box["width"], box["height"]])
    scale = zoom * min(sides / size_mm)
    return sides / 2 + scale * (np.array(point_mm) - np.array(size_mm) / 2)


def drag(page, canvas, start, end):
    canvas.hover(position={"x": start[0], "y": start[1]})
    box = canvas.bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + end[0], box["y"] + end[1], steps=3)
    page.mouse.up()


def keys(page, *names):
    for name in names:
        page.keyboard.press(name)
    page.evaluate("new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))")


def measured_mm(viewer):
    length = viewer.locator("#length")
    expect(length).to_contain_text("mm")
    return float(re.search(r"([\d.]+) mm", length.inner_text())[1])


def axe_faults(page):
    """What axe finds wrong with the viewer."""
    found = Axe().run(page, context=".stBidiComponent").response
    assert found["passes"]
    return [(rule["id"], node["html"]) for rule in found["violations"] for node in rule["nodes"]]


def opened(registry):
    return OpenStudy(registry, TESTER, studies_of(registry, history(registry).key)[-1])


def test_a_ct_is_scrolled_windowed_measured_compared_and_outlined(installed, page, tmp_path):
    with Registry(tmp_path / "r.duckdb", simulated=True) as registry:
        bring(registry, PATIENTS)
        arterial_and_portal = phantom_ct("007", SCANNED)[:100]
        portal_alone = phantom_ct("007", SCANNED - timedelta(90))[50:100]
        bring(registry, {each.name: each.read() for each in arterial_and_portal + portal_alone})
        analyse_waiting(registry)
        study = opened(registry)
        (columns, rows, count), (pixel_mm, *_) = study.grid.size, study.grid.spacing_mm
        size_mm, at = (columns * pixel_mm, rows * pixel_mm), study.analysis.outlines[0].widest_slice
        clear = (study.array("labels")[at - 8] == Label.LIVER).nonzero()
        clear_mm = (np.median(clear, axis=1)[::-1] + 0.5) * pixel_mm
        liver_hu = np.median(study.array("portal")[at - 8][clear])

    with installed.serving("serve", "--db", registry.path) as url:
        with page.expect_response("**/frames/volumes/**") as pixels:
            visit(page, f"{url}/ct#id=007")
        viewer = page.get_by_role("group", name="CT viewer")
        portal = viewer.get_by_role("img", name="Portal phase", exact=True)
        expect(viewer).to_have_attribute("data-fetching", "false")
        expect(viewer.get_by_text(f"Slice {count - at} of {count}")).to_have_count(2)
        assert "007" not in pixels.value.url.split("/")
        strangers = pixels.value.url.replace(f"/{study.study.patient_key}/", "/999/")
        assert page.request.get(strangers).status == 404

        settle(page)
        page.context.set_offline(True)
        portal.hover()
        for _ in range(3):
            page.mouse.wheel(0, 100)
        portal.click()
        keys(page, "PageDown", *["ArrowUp"] * 5)
        expect(viewer.locator("#now").get_by_text(f"Slice {count - at + 8} of")).to_have_count(2)
        expect(viewer.get_by_text(re.compile("Loading|cannot be shown"))).to_have_count(0)
        page.context.set_offline(False)

        x, y = on_canvas(portal, size_mm, clear_mm)
        around = [[x + across, y + down] for across in (-4, 0, 4) for down in (-4, 0, 4)]
        for preset, (black, white) in (("1", (-20, 180)), ("4", (-500, 1300))):
            keys(page, preset)
            grey = np.median([portal.evaluate(GREY_AT, each) for each in around])
            assert black + grey / 255 * (white - black) == pytest.approx(liver_hu, abs=15)
        keys(page, "1")
        drag(page, portal, (100, 100), (300, 100))
        expect(viewer.get_by_role("slider", name="Width")).to_have_value("400")

        keys(page, "m", "+")
        drag(page, portal, *(on_canvas(portal, size_mm, e, 1.5) for e in ((120, 100), (180, 180))))
        assert measured_mm(viewer) == pytest.approx(100, abs=0.7)
        keys(page, "Delete", "Enter", *["Shift+ArrowRight"] * 3, "Enter", "Shift+ArrowLeft")
        expect(viewer.locator("#length")).to_have_text("Portal phase: 24.0 mm")
        keys(page, "ArrowLeft", "Enter")
        expect(viewer.locator("#length")).to_contain_text("about 20 mm (aligned)")
        keys(page, "ArrowDown", "ArrowUp", "0", "l")
        expect(viewer.locator("#length")).to_be_empty()
        expect(viewer.locator("#before").get_by_text(f"Slice {count - at + 8} of")).to_be_visible()
        for overlay in ("Liver", "Segments", "Vessels", "Uncertainty"):
            press(page, overlay, viewer, exact=True)
        expect(viewer.get_by_text("Loading")).to_have_count(0)
        expect(viewer.get_by_role("button", name="Suggested features")).to_have_count(0)
        assert not axe_faults(page)

        keys(page, "b")
        drag(page, portal, *(on_canvas(portal, size_mm, clear_mm + by) for by in (-9, 9)))
        press(page, "Outline it")
        expect_toast(page, "Outlined.")
        expect(viewer.locator("#now").get_by_text(f"Slice {count - at + 8} of")).to_have_count(2)
        press(page, "Outline a lesion", viewer)
        drag(page, portal, *(on_canvas(portal, size_mm, clear_mm + 8 + by) for by in (-9, 9)))
        press(page, "Outline it")
        expect(page.get_by_text(re.compile(r"Outlined [\d.]+ mL. It .* outline 2"))).to_be_visible()
        expect(viewer).to_have_attribute("data-fetching", "false")
        settle(page)
        page.get_by_role("button", name="Undo").press("Enter")
        expect(page.get_by_role("button", name="Undo")).to_have_count(0)
        press(page, "Outline 1", viewer)
        expect(viewer.locator("#now").get_by_text(f"Slice {count - at} of")).to_have_count(2)

    with Registry(registry.path) as registry:
        drawn = opened(registry).analysis.outlines[-1]
    expected_mm = study.grid.origin_mm[:2] + clear_mm - pixel_mm / 2
    assert drawn.centre_mm[:2] == pytest.approx(expected_mm, abs=1.5)
    assert abs(drawn.widest_slice - (at - 8)) <= 1


def liver_mri():
    """An axial and a coronal series with oblong pixels, through a bright ball 40 mm across."""
    files, (down, across) = {}, np.ogrid[-63:64:2, -63.5:64:1]
    for series, name, step_mm in ((1, "T2 fs", 6), (2, "T1 arterial", 3), (3, "T2 coronal", 6)):
        for mm in range(-30, 31, step_mm):
            values = 200 + 600 * (down**2 + across**2 + mm**2 < 20**2) + across
            place, axes = ((0, mm, 0), CORONAL) if series == 3 else ((0, 0, mm), AXIAL)
            tags = {"SeriesDescription": name, "ImageOrientationPatient": axes}
            files[f"{series} {mm}"] = mri_slice(place, values, series, "O07", **tags)
    return files


def test_an_unmatched_mri_is_matched_read_and_reaches_the_minutes(installed, page, tmp_path):
    with Registry(tmp_path / "r.duckdb") as registry:
        bring(registry, PATIENTS)
        bring(registry, liver_mri())
    with installed.serving("serve", "--db", registry.path) as url:
        visit(page, f"{url}/imports")
        expect(page.get_by_text("MRI, 43 slices, of 2026-02-17")).to_be_visible()
        choose(page, "They belong to", "007")
        press(page, "File them")
        visit(page, f"{url}/ct#id=007")
        viewer = page.get_by_role("group", name="MRI viewer")
        expect(viewer).to_have_attribute("data-fetching", "false", timeout=JOB_PATIENCE_MS)
        expect(page.get_by_role("combobox", name="Study")).to_have_value("MRI of 2026-02-17")
        t2 = viewer.get_by_role("img", name="T2 fs")
        t2.click()
        keys(page, "ArrowDown")
        expect(viewer.locator("#now figcaption span")).to_have_text(
            ["Slice 7 of 11", "Slice 13 of 21", "Slice 6 of 11"]
        )
        keys(page, "ArrowUp", "m")
        drag(page, t2, *(on_canvas(t2, (128, 128), end) for end in ((52, 48), (76, 80))))
        assert measured_mm(viewer) == pytest.approx(40, abs=0.4)
        keys(page, "k")
        expect(page.get_by_text("Not saved yet")).to_be_visible()
        press(page, "Discard changes")
        expect(page.get_by_alt_text("Key image 1")).to_have_count(0)
        press(page, "Take a key image")
        expect(page.get_by_alt_text("Key image 1")).to_be_visible()
        press(page, "Add an observation")
        fill(page, "Size (mm)", 40)
        answer_features(page, "present", "present", "absent")
        press_option(page, "no", "Spread outside")
        choose(page, "Key image 1 shows", "Observation 1")
        assert not axe_faults(page)
        press(page, "Save the reading")
        expect(page.get_by_text("Recorded: LR-5")).to_be_visible()

        viewer.get_by_role("combobox", name="Series in image 1").select_option(index=2)
        press(page, "Take a key image")
        choose(page, "Key image 2 shows", "Observation 1")
        fill(page, "Why it is corrected", "Another key image")
        press(page, "Save the reading")
        expect(page.get_by_alt_text("Key image")).to_have_count(0)
        expect(page.get_by_alt_text("Observation 1")).to_have_count(2)

        click(page, page.get_by_role("link", name="Tumour board"))
        for button in ("New meeting", "Create it", "Add all"):
            press(page, button)
        press_option(page, "Present")
        expect(page.get_by_alt_text(re.compile(r"Series 1 T2 fs, slice 6, \d+"))).to_be_visible()
        expect(page.get_by_alt_text("Lesion 1, Series 3 T2 coronal")).to_be_visible()
        press_option(page, "Minutes")
        with page.expect_download() as saved:
            click(page, page.get_by_test_id("stDownloadButton").get_by_role("button"))
        assert sum(len(each.images) for each in PdfReader(saved.value.path()).pages) == 2
