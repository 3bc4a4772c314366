"""One patient from overdue, through a nodule and an LR-3 CT, to the repeat CT."""

from datetime import date, timedelta

import pypdf
from dateutil.relativedelta import relativedelta
from playwright.sync_api import expect

from liverrisk.registry.database import Registry
from tests.browser.actions import (
    choose,
    click,
    fill,
    open_tab,
    pick_from_menu,
    press,
    press_key,
    visit,
)
from tests.support.common import PATIENTS, bring

TODAY = date.today()
LAST_SCAN, NODULE, CT = (TODAY - timedelta(days) for days in (300, 20, 5))


def record(page, kind, day, *choices):
    pick_from_menu(page, "Record", kind)
    form = page.get_by_role("dialog")
    fill(page, "Date of the scan, sample or event", day, form)
    for choice in choices:
        click(page, form.get_by_role("radio", name=choice, exact=True))
    return form


def rename(page, name):
    press(page, "Edit")
    fill(page, "Name", name, page.get_by_role("dialog"))
    press(page, "Save changes")


def check_that_clicks_notice_anothers_changes(page, other, url):
    """`page` shows A2, and has prepared 007. Its tabs and buttons do not draw the whole page."""
    visit(other, f"{url}/patient")
    choose(other, "Patient", "A2")
    rename(other, "Test Ng-Li")
    press(page, "Edit")
    expect(page.get_by_role("dialog").get_by_label("Name", exact=True)).to_have_value("Test Ng-Li")
    press(page, "Cancel")
    for each in (page, other):
        open_tab(each, "Records")
        choose(each, "Correct or remove a record", str(CT))
    press(other, "Remove", exact=True)
    fill(other, "Reason", "Someone else's")
    press(other, "Remove it")
    press(page, "Correct", exact=True)
    expect(page.get_by_text("has just been changed or removed")).to_be_visible()
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.locator(".st-key-next-step")).not_to_contain_text("Up to date")

    choose(other, "Patient", "007")
    rename(other, "Renamed meanwhile")
    # Another user now, whom the page asks for before it shows anything more.
    press(other, "Dr Test")
    press(other, "Change the name")
    open_tab(page, "Labs")
    fill(page, "Your name", "Dr Test")
    press(page, "Continue")
    expect(page.locator("h1")).to_have_text("Test Ng-Li")


def test_from_overdue_to_the_repeat_ct(installed, page, new_page, tmp_path):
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
        shown[NODULE - timedelta(1)] = worklist.get_by_role("table").inner_text()
        press(page, "007")

        form = record(page, "Ultrasound reading", NODULE, "US-2", "A")
        fill(page, "Observation 1: size (mm)", 14, form)
        choose(page, "Observation 1: segment", "7", form)
        press(page, "Save", form)
        expect(form).to_contain_text("These findings make it US-3")
        click(page, form.get_by_role("radio", name="US-3"))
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
        press(page, "Act", worklist, exact=True)
        fill(page, "Booked for", due, page.get_by_role("dialog"))
        press(page, "Save the booking")
        expect(worklist.get_by_role("cell", name=str(due), exact=True)).to_be_visible()
        shown[TODAY] = worklist.get_by_role("table").inner_text()

        click(page, page.get_by_role("tab", name="Clinic day"))
        page.get_by_role("textbox", name="Paste the clinic").fill("09:00 A2\n09:20 007")
        press_key(page, "ControlOrMeta+Enter")
        press(page, "Start with the first")
        expect(page.locator("h1")).to_have_text("Test Ng")
        check_that_clicks_notice_anothers_changes(page, new_page(), url)
        press(page, "Next patient")
        expect(page.locator("h1")).to_have_text("Renamed meanwhile")
        for tab, text in (("Scores", "Risk of future HCC"), ("Records", "14 mm in segment 7")):
            click(page, page.get_by_role("tab", name=tab))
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
        assert step["action"] in text
        assert f"due {step['due']}" in text
        assert step["reason"] in text
