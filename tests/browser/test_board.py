"""A real CT, from upload to signed minutes and a task on the worklist."""

import re

from playwright.sync_api import expect
from pypdf import PdfReader

from tests.browser.actions import choose, click, fill, press, press_option, upload, visit
from tests.browser.watching import JOB_PATIENCE_MS
from tests.support.common import zipped

PATIENT = "patient_id,birth_date,sex,aetiology,cirrhosis\nHCC_007,1940-01-01,male,hepatitis C,yes\n"


def test_a_real_ct_goes_from_upload_to_signed_minutes(page, installed, shared, tmp_path, new_page):
    study = shared / "data" / "ct" / "multiphase" / "19971227"
    files = {str(each.relative_to(study)): each.read_bytes() for each in study.glob("*/*")}
    with installed.serving("serve", "--db", tmp_path / "r.duckdb") as url:
        visit(page, f"{url}/upload")
        upload(page, {"patients.csv": PATIENT, "ct.zip": zipped(files)})
        expect(page.get_by_text("CT slices of 1997-12-27: 168")).to_be_visible()
        press(page, "Save")
        press(page, "Open the CT")

        expect(page.get_by_text("To confirm")).to_be_visible(timeout=JOB_PATIENCE_MS)
        for series, phase in (
            ("PRE LIVER", "unenhanced"),
            ("pass 1", "arterial"),
            ("pass 2", "portal"),
        ):
            expect(page.get_by_role("combobox", name=series)).to_have_value(phase)
        press(page, "Confirm the phases")
        expect(page.get_by_role("button", name="Add an observation")).to_be_visible()
        expect(page.get_by_role("img", name=" phase")).to_have_count(3)
        press(page, "Add an observation")
        choose(page, "Outline", "1")
        fill(page, "Size (mm)", 135)
        for feature in ("hyperenhancement", "washout", "capsule"):
            press_option(page, "absent" if feature == "capsule" else "present", feature)
        expect(page.get_by_text("Non-rim APHE → 20 mm or more → washout → LR-5")).to_be_visible()
        expect(page.get_by_text("The model's suggestions")).to_have_count(0)
        press_option(page, "no", "Spread outside")
        press(page, "Save the reading")
        expect(page.get_by_text("not validated on patients")).to_be_visible()

        click(page, page.get_by_role("link", name="Tumour board"))
        press(page, "New meeting")
        press(page, "Create it")
        expect(page.get_by_text("Definite HCC")).to_be_visible()
        press(page, "Add all")
        press_option(page, "Present")
        expect(page.locator(".st-key-case img")).to_have_count(2)
        press(page, "Staging")
        dialog = page.get_by_role("dialog")
        press_option(page, "Preserved", within=dialog)
        press_option(page, "0", "Performance status", dialog)
        press(page, "Confirm the staging")
        expect(page.get_by_role("heading", name="BCLC A")).to_be_visible()
        expect(page.get_by_text("Milan: beyond")).to_be_visible()
        press(page, "History and wishes")
        fill(page, "The patient's wishes", "Would accept surgery", dialog)
        press(page, "Save")
        press(page, "Resection", exact=True)
        choose(page, "Start from", "Right hepatectomy", dialog)
        press(page, "Show it on the case")
        on_screen = page.locator(".st-key-case").inner_text()
        remnant = re.search(r"leaves [\d,]+ mL, (\d+)%", on_screen)
        segments = re.search(r"segments (\d)[ab]?, .*? and \d", on_screen)
        assert 20 < int(remnant[1]) < 70
        assert segments[1] in "5678"  # The tumour fills the right lobe.
        press(page, "Decision")
        choose(page, "Decision", "TACE", dialog)
        fill(page, "Reasons", "Too large to resect", dialog)
        fill(page, "Action 1", "Book TACE", dialog)
        fill(page, "Owner 1", "Radiology", dialog)
        presenter = new_page()
        visit(presenter, f"{url}/board")
        press_option(presenter, "Present")
        press(presenter, "Staging")
        press_option(presenter, "no", "Transplant candidate")
        press(presenter, "Confirm the staging")
        presenter.close()
        press(page, "Save the decision")
        expect(dialog.get_by_text("This case has just changed")).to_be_visible()
        click(page, dialog.get_by_text("The decision still holds", exact=True))
        press(page, "Save the decision")

        press_option(page, "Minutes")
        fill(page, "Attendees, one on each line", "Dr Reader\nDr Chair")
        press(page, "Sign the minutes")
        expect(page.get_by_text("Signed by Dr Test")).to_be_visible()
        with page.expect_download() as saved:
            click(page, page.get_by_test_id("stDownloadButton").filter(has_text="Minutes"))
        case = PdfReader(saved.value.path()).pages[1]
        assert len(case.images) == 2
        with page.expect_download() as letter:
            press(page, "Outcome letter")
        for path in (saved.value.path(), letter.value.path()):
            text = " ".join(" ".join(each.extract_text() for each in PdfReader(path).pages).split())
            for words in ("Diagnosis: HCC, dated 1997-12-27", "Would accept surgery"):
                assert words in text
            assert remnant[0] in text
            assert segments[0] in text

        click(page, page.get_by_role("link", name="Worklist"))
        row = page.locator(".st-key-worklist-main")
        expect(row).to_contain_text("Book TACE")
        expect(row).to_contain_text("Radiology")
