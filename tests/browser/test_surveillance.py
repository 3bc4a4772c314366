"""One patient from overdue, through a nodule and an LR-3 CT, to the repeat CT."""

from datetime import date, timedelta

import pypdf
import pytest
from dateutil.relativedelta import relativedelta
from playwright.sync_api import expect

from liverrisk.registry.database import Registry
from tests.browser.actions import choose, press, set_date, settle, visit
from tests.support import PATIENTS, bring

TODAY = date.today()
LAST_SCAN, NODULE, CT = (TODAY - timedelta(days) for days in (300, 20, 5))


def record(page, kind, day, *choices):
    press(page, "Record")
    page.get_by_role("menuitem", name=kind).click()
    form = page.get_by_role("dialog")
    set_date(page, "Date of the scan", day, form)
    for choice in choices:
        form.get_by_role("radio", name=choice, exact=True).click()
        settle(page)
    return form


@pytest.mark.long
def test_from_overdue_to_the_repeat_ct(installed, page, tmp_path):
    db = ("--db", tmp_path / "clinic.duckdb")
    with Registry(db[1]) as registry:
        scans = f"patient_id,date,category\n007,{LAST_SCAN},US-1\nA2,{CT},US-1\n"
        bring(registry, {"patients": PATIENTS, "scans": scans}, TODAY)
    worklist, banner = page.locator(".st-key-worklist-main"), page.locator(".st-key-next-step")
    shown = {}
    with installed.serving("serve", *db) as url:
        visit(page, url)
        expect(worklist).to_contain_text("Overdue")
        expect(worklist).not_to_contain_text("A2")
        shown[NODULE - timedelta(1)] = worklist.inner_text()
        press(page, "007")

        form = record(page, "Ultrasound reading", NODULE, "US-2", "A")
        form.get_by_role("spinbutton", name="Observation 1: size").fill("14")
        choose(page, "Observation 1: segment", "7", form)
        press(page, "Save", form)
        expect(form).to_contain_text("These findings make it US-3")
        form.get_by_role("radio", name="US-3").click()
        settle(page)
        press(page, "Save", form)
        expect(banner).to_contain_text(f"Multiphase CT, MRI or contrast ultrasound, due {NODULE}")
        shown[NODULE] = banner.inner_text()

        press(page, "Save", record(page, "CT or MRI result", CT, "CT", "LR-3"))
        due = CT + relativedelta(months=3)
        expect(banner).to_contain_text(f"Repeat CT or MRI in 3 to 6 months, due {due}")
        with page.expect_download() as download:
            press(page, "PDF")
        assert f"due {due}" in pypdf.PdfReader(download.value.path()).pages[0].extract_text()

        visit(page, url)
        press(page, "Act", worklist)
        set_date(page, "Booked for", due, page.get_by_role("dialog"))
        press(page, "Save the booking")
        expect(worklist).to_contain_text(f"booked for {due}")
        shown[TODAY] = worklist.inner_text()

        page.get_by_role("tab", name="Clinic day").click()
        page.get_by_role("textbox", name="Paste the clinic").fill("09:00 A2\n09:20 007")
        page.keyboard.press("ControlOrMeta+Enter")
        press(page, "Start with the first")
        expect(page.locator("h1")).to_have_text("Test Ng")
        press(page, "Next patient")
        expect(page.locator("h1")).to_have_text("Test Müller")
        for tab, text in (("Scores", "Risk of future HCC"), ("Records", "14 mm in segment 7")):
            page.get_by_role("tab", name=tab).click()
            expect(page.get_by_text(text).first).to_be_visible()

    for day, text in shown.items():
        step = installed.run("patient", "007", "--as-of", day, *db)[1]["next_step"]
        (row,) = (
            each
            for each in installed.run("worklist", "--as-of", day, *db)[1]
            if each["patient_id"] == "007"
        )
        assert (row["action"], row["due"], row["reason"]) == (
            step["action"],
            step["due"],
            step["reason"],
        )
        assert f"{step['action']}, due {step['due']}" in text
        assert step["reason"] in text
