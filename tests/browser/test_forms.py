"""The dialogs of the worklist, patient and Upload pages, off the happy path."""

from datetime import date, timedelta

import pypdf
import pytest
from playwright.sync_api import expect

from liverrisk.registry.database import Registry
from tests.browser.actions import (
    cancel_reopen_and_misfill,
    choose,
    click,
    fill,
    open_tab,
    pick_from_menu,
    press,
    press_key,
    press_option,
    settle,
    visit,
)
from tests.support.common import LAB_HEADER, PATIENTS, bring, history

DAY = "Date of the scan, sample or event"
TODAY = date.today()
LAST_WEEK, TOMORROW = TODAY - timedelta(7), TODAY + timedelta(1)
SOON, LATER = TODAY + timedelta(10), TODAY + timedelta(20)


@pytest.fixture
def db(tmp_path):
    with Registry(tmp_path / "registry.duckdb") as registry:
        bring(registry, PATIENTS)
        bring(registry, LAB_HEADER + "007,2026-01-05,AFP,270,ng/mL\n")
    return registry.path


def record(page, kind):
    pick_from_menu(page, "Record", kind)


def latest_batch(db):
    with Registry(db) as registry:
        return registry.latest_batch()


def test_each_dialog_opens_fresh_asks_before_discarding_and_names_a_bad_field(installed, db, page):
    before = latest_batch(db)

    def for_afp(button):
        choose(page, "Correct or remove a record", "2026-01-05")
        press(page, button, exact=True)

    with installed.serving("serve", "--db", db) as url:
        visit(page, f"{url}/patient")
        choose(page, "Patient", "007")
        for kind, field, wrong in (
            ("Ultrasound reading", "Spleen (cm)", "145"),
            ("CT or MRI result", "Largest observation (mm)", "0.8"),
            ("Labs or elastography", "AFP", "12"),  # With no unit.
            ("Biopsy", "Fat (%)", "lots"),
            ("Outcome", DAY, TOMORROW),
            ("CT or MRI findings", DAY, "01/02/2026"),
            ("Treatment", "CT or MRI to follow, by", f"{TODAY.year + 4}-01-01"),
        ):
            cancel_reopen_and_misfill(page, lambda kind=kind: record(page, kind), field, wrong)
        cancel_reopen_and_misfill(
            page, lambda: press(page, "Edit"), "Date of birth", "2158-01-01", save="Save changes"
        )
        cancel_reopen_and_misfill(
            page,
            lambda: press(page, "Act on this"),
            "Booked for",
            LAST_WEEK,
            save="Save the booking",
        )
        open_tab(page, "Records")
        cancel_reopen_and_misfill(page, lambda: for_afp("Correct"), DAY, "2026-02-30")
        cancel_reopen_and_misfill(
            page, lambda: for_afp("Remove"), "Reason", "", save="Remove it", typed="A slip"
        )
        visit(page, f"{url}/upload")
        cancel_reopen_and_misfill(
            page, lambda: press(page, "New patient"), "Enrolled", "soon", save="Add patient"
        )
    assert latest_batch(db) == before


def test_forms_save_what_is_on_screen_for_the_patient_on_screen(installed, db, page):
    dialog = page.get_by_role("dialog")

    def act_on(patient_id):
        row = page.get_by_role("row").filter(has_text=f"{patient_id} ·")
        click(page, row.get_by_role("button", name="Act", exact=True))

    with installed.serving("serve", "--db", db) as url:
        visit(page, url)
        act_on("007")
        fill(page, "Booked for", SOON)
        open_tab(page, "Contact")
        press_option(page, "no answer")
        fill(page, "Note", "Phoned", dialog)
        dialog.get_by_role("button", name="Note the attempt").dblclick()
        settle(page)
        expect(dialog).to_contain_text("What you entered under Book is not saved yet")
        open_tab(page, "Book")
        press(page, "Save the booking")

        act_on("A2")
        expect(dialog.get_by_label("Booked for")).to_have_value("")
        expect(dialog).not_to_contain_text("Phoned")
        press(page, "Cancel")
        act_on("007")
        press(page, "Save the booking")
        expect(dialog).to_contain_text("nothing to save")
        fill(page, "Booked for", LATER)
        with page.expect_download() as downloading:
            press(page, f"Recall letter for {LATER}", dialog)
        letter = pypdf.PdfReader(downloading.value.path()).pages[0].extract_text()
        assert f"{LATER.day} {LATER:%B %Y}" in " ".join(letter.split())
        press_key(page, "Escape")
        press(page, "Discard", dialog)

        visit(page, f"{url}/patient")
        choose(page, "Patient", "007")
        press(page, "Edit")
        click(page, dialog.get_by_text("Contact details and risk factors"))
        choose(page, "Other life-limiting illness", "yes", dialog)
        press(page, "Close")
        press(page, "Discard", dialog)
        press(page, "Edit")
        fill(page, "Name", "Test Meyer", dialog)
        save = dialog.locator("button", has_text="Save changes")
        dialog.get_by_role("combobox", name="Diabetes").press_sequentially("ye")
        settle(page)
        save.click()
        expect(page.get_by_text("Nothing was saved. Diabetes: choose")).to_be_visible()
        page.keyboard.type("s")  # And straight to the button, without picking it.
        settle(page)
        save.click()
        expect(page.locator("h1")).to_contain_text("Test Meyer")
        settle(page)

        record(page, "Ultrasound reading")
        fill(page, DAY, LAST_WEEK)
        press_option(page, "US-3")
        press_option(page, "A")
        fill(page, "Observation 1: size (mm)", 12)
        fill(page, "Observation 2: size (mm)", "22,5")
        fill(page, "Observation 1: size (mm)", "")
        dialog.get_by_role("button", name="Save").dblclick()
        expect(dialog).to_have_count(0)
        settle(page)

    with Registry(db) as registry:
        saved = history(registry, day=TODAY)
        assert history(registry, "A2", TODAY).actions == ()
    assert [(each.text, each.due) for each in saved.actions] == [("Phoned", None), (None, SOON)]
    assert (saved.patient.life_limiting_illness, saved.patient.diabetes) == (None, True)
    assert [(each.date, each.largest_mm) for each in saved.reports] == [(LAST_WEEK, 22.5)]
