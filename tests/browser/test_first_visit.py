"""The whole path, in the installed product: a new patient, two scans and their labs."""

from datetime import date, timedelta

import pytest
from playwright.sync_api import expect

from tests.browser.actions import card, choose, fill, plotted, press, upload, visit
from tests.support.common import LAB_HEADER, dicom, grey_of

EARLIER, LATER = (date.today() - timedelta(days=days) for days in (200, 10))
NAME = "Test *Ng* ![x](http://example.invalid/x.png) <b>:smile:"
LABS = LAB_HEADER + (
    f"0042,{EARLIER},AFP,<2.0,ng/mL\n0042,{LATER},AFP,10,IU/mL\n0042,{LATER},PLT,100,10^9/L\n"
    f"0042,{LATER},Albumin,3.8,g/dL\n0042,{LATER},Bilirubin,25,µmol/L\n"
)


def test_from_an_empty_registry_to_the_patient_page(installed, page, byra, tmp_path):
    def scan(frame, day, whose="0042"):
        return dicom(grey_of(byra / f"{frame}.png"), whose, f"{day:%Y%m%d}")

    db = tmp_path / "clinic.duckdb"
    with installed.serving("serve", "--db", db) as url:
        visit(page, url)
        expect(page.get_by_text("This registry is empty")).to_be_visible()
        press(page, "Go to Upload")
        press(page, "New patient")
        form = page.get_by_role("dialog")
        fill(page, "Patient ID", "0042", form)
        fill(page, "Name", NAME, form)
        fill(page, "Date of birth", "1960-03-14", form)
        choose(page, "Sex", "male", form)
        press(page, "Add patient", form)

        files = {
            "a.dcm": scan("p04_f0", EARLIER),
            "b.dcm": scan("p26_f0", LATER),
            "c.dcm": scan("p26_f4", LATER),
            "d.dcm": scan("p10_f0", LATER),
            "stray.dcm": scan("p30_f0", LATER, "0043"),
            "labs.csv": LABS,
        }
        upload(page, files)
        sheet = page.locator(".st-key-contact-sheet")
        expect(sheet.locator("img")).to_have_count(4)
        expect(page.locator(".st-key-rows-refused")).to_contain_text("not to the chosen patient")
        expect(page.locator(".st-key-rows-whose")).to_contain_text("images: 4, lab results: 5")
        expect(sheet.get_by_text("viewpoint suggested")).to_have_count(4)
        for number, view in ((2, "Liver/kidney, subcostal"), (3, "Not liver, or excluded")):
            choose(page, "Viewpoint", view, sheet, number)
        press(page, "Save")
        press(page, "Open the patient")
        shown = check_patient_page(page)

        code, refusal = installed.run("patient", "0042", "--db", db)
        assert (code, "in use by another LiverRisk process" in refusal["error"]) == (1, True)

    with installed.serving("serve", "--db", db) as url:
        visit(page, f"{url}/patient")
        choose(page, "Patient", "0042")
        assert check_patient_page(page) == shown

    studies = installed.run("patient", "0042", "--db", db)[1]["studies"]
    assert [study["steatosis"]["LKC"] for study in studies] == pytest.approx(shown)
    assert studies[1]["images"] == {"LKC": 2, "SC": 1, "all": 2}


def check_patient_page(page):
    traces = plotted(page, "timeline")
    assert page.locator("h1").inner_text().replace("\u2060", "").strip() == NAME
    assert traces[0]["y"] == [2, 12.1]
    steatosis, _ = (t["y"] for t in traces if t["name"] == "Liver/kidney")  # Fibrosis is second.
    assert steatosis[0] < 0.33 < 0.6 < steatosis[1]
    rows = page.locator(".st-key-view-groups tr")
    expect(rows.filter(has_text="Liver/kidney")).to_contain_text(
        f"2 too few{steatosis[1]:.2f} was {steatosis[0]:.2f}"
    )
    expect(page.get_by_text("repeatability unknown").first).to_be_visible()
    expect(card(page, "aMAP")).to_contain_text("high")
    expect(page.get_by_text("19.9% of this group").first).to_be_visible()
    expect(card(page, "HCC risk")).to_contain_text("No number")  # The AFP has doubled.
    expect(page.locator('img[src^="data:image/jpeg"]')).to_have_count(4)
    return steatosis
