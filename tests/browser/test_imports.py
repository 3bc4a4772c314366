"""Questions, saved answers, the queues and the inbox, as a user meets them."""

import time

import pytest
from playwright.sync_api import expect

from liverrisk.registry.database import Registry
from tests.browser.actions import choose, press, set_date, settle, upload, visit
from tests.support import LAB_HEADER, PATIENTS, bring, dicom, history, labs, noise


@pytest.fixture
def db(tmp_path):
    with Registry(tmp_path / "clinic.duckdb") as registry:
        bring(registry, PATIENTS)
    return tmp_path / "clinic.duckdb"


@pytest.mark.long
def test_answers_given_in_the_preview_serve_the_inbox_too(installed, page, db, tmp_path):
    inbox = tmp_path / "inbox"
    (inbox / "county").mkdir(parents=True)
    header = "Kennung;date;test;value\n"
    with installed.serving("serve", "--db", db, "--inbox", inbox) as url:
        visit(page, f"{url}/upload")
        page.get_by_role("combobox", name="Source").fill("County")
        page.keyboard.press("Enter")
        upload(page, {"labs.csv": header + "007;03/04/2025;AFP;10\n"})
        expect(page.locator(".st-key-rows-refused")).to_contain_text("no “patient_id” column")
        choose(page, "Kennung", "patient id")
        choose(page, "Does the day or the month come first?", "day first (31/01/2024)")
        choose(page, "Which unit is AFP in", "IU/mL")
        expect(page.locator(".st-key-rows-labs")).to_contain_text("03 Apr 2025")
        page.get_by_text("Remember my answers").click()
        settle(page)
        press(page, "Save")

        (inbox / "county" / "new.csv").write_text(header + "007;05/06/2025;AFP;20\n")
        (inbox / "county" / "IM1").write_bytes(dicom(noise(shape=(300, 400))))
        for _ in range(30):
            visit(page, f"{url}/patient")
            choose(page, "Patient", "007")
            if page.get_by_text("No liver was recognised").count():
                break
            time.sleep(3)
        expect(page.get_by_text("No liver was recognised")).to_have_count(1)
    with Registry(db) as registry:
        assert labs(registry) == [("2025-04-03", "afp", "12.1"), ("2025-06-05", "afp", "24.2")]


def test_typing_confirming_matching_and_withdrawing(installed, page, db):
    with Registry(db) as registry:
        held = LAB_HEADER + "007,2025-03-04,Sodium,99,mmol/L\n"
        bring(registry, {"held.csv": held, "stray.dcm": dicom(noise(), "unknown")})
        bring(registry, {"wrong.csv": LAB_HEADER + "007,2025-01-01,INR,9,\n"})
    with installed.serving("serve", "--db", db) as url:
        visit(page, f"{url}/imports")
        press(page, "It is right")
        choose(page, "They belong to", "A2")
        press(page, "File them")
        choose(page, "Withdraw a whole import", "3")
        page.get_by_role("textbox", name="Reason").fill("Another clinic's file")
        page.keyboard.press("Tab")
        settle(page)
        press(page, "Withdraw")
        expect(page.get_by_test_id("stToast").filter(has_text="withdrawn")).to_be_visible()

        visit(page, f"{url}/upload")
        choose(page, "Patient", "007")
        set_date(page, "Date of the visit", "2025-05-06")
        page.get_by_text("Type lab results").click()
        settle(page)
        choose(page, "Albumin unit", "g/dL")
        page.get_by_role("textbox", name="Albumin").fill("3,8")
        page.keyboard.press("Enter")
        expect(page.locator(".st-key-rows-labs")).to_contain_text("38 g/L")
        press(page, "Save")
        expect(page.get_by_role("textbox", name="Albumin")).to_have_value("")
        page.get_by_role("textbox", name="Albumin").fill("4.4")
        page.keyboard.press("Enter")
        expect(page.get_by_role("button", name="Clear", exact=True)).to_be_visible()
        settle(page)
        choose(page, "Patient", "A2")
        expect(page.get_by_role("textbox", name="Albumin")).to_have_value("")
    with Registry(db) as registry:
        assert labs(registry) == [("2025-03-04", "sodium", "99"), ("2025-05-06", "albumin", "38")]
        assert len(history(registry, "A2").image_dates) == 1
