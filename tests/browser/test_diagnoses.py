"""Deciding on the HCCs and transplants that a problem list proposes."""

from datetime import date

from playwright.sync_api import expect

from liverrisk.registry.database import Registry
from tests.browser.actions import click, expect_toast, fill, press, visit
from tests.support.common import PATIENTS, bring, history


def test_outcomes_are_confirmed_in_bulk_undone_and_then_confirmed_with_a_date(
    installed, page, tmp_path
):
    db, today = tmp_path / "clinic.duckdb", date.today()
    with Registry(db) as registry:
        bring(registry, PATIENTS)
        bring(registry, "MRN,Problem List\n007,Hepatocellular carcinoma [C22.0]\n")
    with installed.serving("serve", "--db", db) as url:
        dialog = page.get_by_role("dialog")
        visit(page, f"{url}/imports")
        press(page, "Confirm 1 outcome")
        expect_toast(page, "1 outcome confirmed.")
        click(page, page.get_by_text("HCC and transplants to confirm: 0"))
        press(page, "Undo")
        press(page, "Confirm", dialog, exact=True)
        expect(page.get_by_text("HCC and transplants to confirm: 1")).to_be_visible()

        visit(page, url)
        expect(page.get_by_text("Confirm the diagnosis of HCC")).to_be_visible()
        click(page, page.get_by_role("button", name="Act", exact=True).first)
        fill(page, "Date of the HCC, if known", "2025-03-01")
        press(page, "Confirm", dialog, exact=True)
        expect_toast(page, "Surveillance has ended.")
    with Registry(db) as registry:
        (outcome,) = history(registry, day=today).outcomes
    assert (outcome.date, outcome.date_unknown) == (date(2025, 3, 1), False)
