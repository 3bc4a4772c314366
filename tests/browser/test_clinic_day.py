"""A nurse's recall of forty patients, a hepatologist's visit in US units, and links to both."""

import re
from datetime import date, timedelta

import pypdf
from playwright.sync_api import expect

from liverrisk.registry.database import Registry
from tests.browser.actions import (
    card,
    choose,
    click,
    expect_toast,
    fill,
    open_tab,
    pick_from_menu,
    press,
    press_key,
    press_option,
    settle,
    settle_after_request,
    visit,
)
from tests.support.clinic import overdue_clinic
from tests.support.common import LAB_HEADER, PATIENTS, bring

TODAY = date.today()


def test_the_forty_highest_risk_overdue_patients_are_recalled_in_six_actions(
    installed, page, tmp_path
):
    db = tmp_path / "clinic.duckdb"
    with Registry(db) as registry:
        by_risk = overdue_clinic(registry, 60, TODAY)
        positive = by_risk.pop(5)
        bring(registry, f"{LAB_HEADER}{positive},{TODAY},AFP,90,ng/mL\n", TODAY)
    rows = page.get_by_role("table", name="Worklist").locator("tbody tr")
    with installed.serving("serve", "--db", db) as url:
        visit(page, url)
        expect(rows.first).to_contain_text(positive)

        press(page, "Overdue 59")
        fill(page, "Select the first", 40)
        press(page, "Select", exact=True)
        press(page, "Print letters")
        press(page, "Write 40 letters")
        with page.expect_download() as download:
            press(page, "Download the letters")

        letters = [each.extract_text() for each in pypdf.PdfReader(download.value.path()).pages]
        assert [re.search(r"Our reference: (\w+)", each)[1] for each in letters] == by_risk[:40]
        for patient_id, letter in zip(by_risk, letters, strict=False):
            for words in (f"{patient_id} Test Road", "Dear Ann McTest,", "liver ultrasound"):
                assert words in letter
        expect(rows.filter(has_text="letter, sent")).to_have_count(40)
        expect(page.get_by_role("button", name="Print letters")).to_be_disabled()

        # By keyboard: sort, tick two rows, and log a call to both.
        page.get_by_role("button", name="Last contact").focus()
        press_key(page, "Enter")
        expect(rows.first).to_contain_text(by_risk[40])
        expect(page.get_by_role("button", name="Last contact")).to_be_focused()
        for patient_id in by_risk[40:42]:
            page.get_by_role("checkbox", name=f"Select {patient_id}").focus()
            press_key(page, "Space")
        page.get_by_role("button", name="Log a contact").focus()
        press_key(page, "Enter")
        press_key(page, "Escape")
        expect(page.get_by_role("button", name="Log a contact")).to_be_focused()
        press(page, "Due soon")
        expect(page.get_by_role("status").filter(has_text="2 selected")).to_be_visible()
        press(page, "Log a contact")
        press_option(page, "declined")
        press(page, "Log 2 contacts")
        expect(page.get_by_role("button", name="Escalated 2", exact=True)).to_be_visible()
        press(page, "Undo")
        press(page, "Confirm")
        expect(page.get_by_role("button", name="Escalated 0", exact=True)).to_be_visible()


def test_a_visit_in_us_units_ends_with_the_note_on_the_clipboard(installed, page, tmp_path):
    db, seen = tmp_path / "clinic.duckdb", TODAY - timedelta(10)
    bloods = {
        "Bilirubin": ("0.9", "mg/dL"),
        "Albumin": ("3.3", "g/dL"),
        "Creatinine": ("0.8", "mg/dL"),
        "INR": ("1.1", ""),
        "Sodium": ("139", "mmol/L"),
    }
    results = [f"{name},{value},{unit}" for name, (value, unit) in bloods.items()]
    results += ["platelets,130,K/uL", "AFP,6.5,ng/mL", "stiffness,22,kPa"]
    files = {
        "patients": PATIENTS,
        "signs": f"patient_id,date,ascites,encephalopathy,dialysis\n007,{seen},none,none,no\n",
        "scans": f"patient_id,date,category\n007,{seen},US-1\n",
        "labs": LAB_HEADER + "".join(f"007,{seen},{each}\n" for each in results),
    }
    with Registry(db) as registry:
        bring(registry, files, TODAY)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    with installed.serving("serve", "--db", db) as url:
        visit(page, f"{url}/admin")
        for option in ("US", "MM/DD/YYYY", "US Letter"):
            press_option(page, option)
        press(page, "Save settings")

        visit(page, f"{url}/patient#id=007")
        expect(page.locator("h1")).to_have_text("Test Müller")
        pick_from_menu(page, "Record", "Comment")
        fill(page, "Date", f"{seen:%m/%d/%Y}", page.get_by_role("dialog"))
        fill(page, "Comment", "Stopped **drinking**.", page.get_by_role("dialog"))
        press(page, "Save")
        press(page, "Copy note")
        note = page.evaluate("navigator.clipboard.readText()")

        for label in ("Child-Pugh", "MELD 3.0", "Liver stiffness", "aMAP", "HCC risk"):
            name, value = card(page, label).inner_text().replace("\u2060", "").split("\n\n")
            assert f"{name}: {value}." in note
        assert "Child-Pugh: A (6 points)." in note
        step = page.locator(".st-key-next-step strong").inner_text()
        assert re.fullmatch(r"Ultrasound and AFP, due \d\d/\d\d/\d{4}", step)
        assert step in note
        assert f"6.5 ng/mL on {seen:%m/%d/%Y}" in note
        assert f"{seen:%m/%d/%Y}, Dr Test: Stopped **drinking**." in note
        open_tab(page, "Scores")
        for name, (value, unit) in bloods.items():
            assert f"{name} {value} {unit}".strip() in note
            expect(page.get_by_text(f"{name} {value} {unit}".strip()).first).to_be_visible()
        expect(page.locator("body")).not_to_contain_text("µmol")
        with page.expect_download() as download:
            press(page, "PDF")
        printed = pypdf.PdfReader(download.value.path()).pages[0]
        assert (printed.mediabox.height, step in printed.extract_text()) == (792, True)
        open_tab(page, "Note")
        assert page.locator(".st-key-note").inner_text().split() == note.split()


def test_a_patients_address_survives_reload_and_back_and_names_nobody(installed, page, tmp_path):
    db, title, asked = tmp_path / "clinic.duckdb", page.locator("h1"), []
    with Registry(db) as registry:
        bring(registry, PATIENTS.replace("A2", "MRN+77"), TODAY)
    page.on(
        "request", lambda request: asked.append(request.url + request.headers.get("referer", ""))
    )

    def go_back():
        page.go_back()
        settle_after_request(page)

    with installed.serving("serve", "--db", db) as url:
        visit(page, url)
        press(page, "007")
        first = page.url
        assert re.fullmatch(r"http://[\d.:]+/patient\?p=\d+", first)
        choose(page, "Patient", "MRN+77")
        page.reload()
        expect(title).to_have_text("Test Ng")
        settle(page)
        go_back()
        expect(title).to_have_text("Test Müller")
        go_back()
        expect(title).to_have_text("Worklist")

        visit(page, f"{url}/patient#id=mrn+77")
        expect(title).to_have_text("Test Ng")
        assert "#" not in page.url
        page.evaluate("location.hash = 'id=nobody'")
        expect_toast(page, "not in this registry")
        expect(title).to_have_text("Choose a patient")
        visit(page, first)
        click(page, page.get_by_role("link", name="CT/MRI", exact=True))
        page.reload()
        expect(title).to_have_text("Test Müller")
    assert [each for each in asked if "mrn" in each.lower()] == []
