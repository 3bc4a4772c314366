"""What holds on every page and tab of the demo: accessibility, and the clinic's conventions."""

import re
import shutil
from dataclasses import replace
from datetime import date

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from liverrisk.records.conventions import DateOrder, Units
from liverrisk.registry.database import Registry
from liverrisk.workflows.policy import policy_of, set_policy
from tests.browser.actions import (
    PAGE_PATHS,
    choose,
    click,
    fill,
    press,
    press_option,
    settle,
    visit,
)
from tests.support.common import TESTER

# A dataframe's text for screen readers has its timestamps unformatted, and `restore` is a command.
_NOT_THE_CLINICS = re.compile(
    r"(?<![\w-])\d{4}-\d\d-\d\d(?![\w-]| \d\d:\d\d:)|µmol/L|10\^9|\B--(?!db )[a-z]{2,}|\bheads?\b"
)
_ALL_TEXT = """() => {
  const texts = [document.body.innerText];
  for (const each of document.querySelectorAll("*")) {
    texts.push(each.matches("input, canvas") ? each.value ?? each.textContent : "");
    for (const part of each.shadowRoot?.children ?? []) texts.push(part.innerText ?? "");
  }
  return texts.join("\\n");
}"""


@pytest.fixture(scope="module")
def us_demo(chromium, installed, demo_file, tmp_path_factory):
    copy = shutil.copy(demo_file, tmp_path_factory.mktemp("demo") / "demo.duckdb")
    with Registry(copy) as registry:
        us = replace(policy_of(registry), units=Units.US, date_order=DateOrder.MONTH_FIRST)
        set_policy(registry, TESTER, us, date.today())
    with installed.serving("demo", "--db", copy) as url:
        yield url


def faults_on(page, where):
    faults = [
        f"{where}: {rule['id']}: {node['html'][:160]}: {node['failureSummary']}"
        for rule in Axe().run(page).response["violations"]
        for node in rule["nodes"]
        if rule["impact"] in ("serious", "critical")
    ]
    lines = page.evaluate(_ALL_TEXT).splitlines()
    return faults + [f"{where}: {line[:200]}" for line in lines if _NOT_THE_CLINICS.search(line)]


@pytest.mark.parametrize("path", PAGE_PATHS)
def test_no_serious_fault_and_no_foreign_date_or_unit(page, us_demo, path):
    visit(page, f"{us_demo}/{path}")
    if path in ("patient", "ct"):
        choose(page, "Patient", "DEMO5" if path == "ct" else "DEMO7")
    faults = faults_on(page, "at first")
    for tab in page.get_by_role("tablist").first.get_by_role("tab").all()[1:]:
        click(page, tab)
        faults += faults_on(page, tab.inner_text())
    for view in ("Present", "Minutes") if path == "board" else ():
        press_option(page, view)
        faults += faults_on(page, view)
    if not path:
        visit(page, us_demo)
        press(page, "Act", page.get_by_role("table", name="Worklist"), exact=True)
        faults += faults_on(page, "the dialog")
    assert not faults, "\n".join(faults)


def test_a_ct_a_meeting_and_a_saved_cohort_each_have_an_address(page, new_page, us_demo):
    def opened_elsewhere():
        other = new_page()
        visit(other, page.url)
        assert other.url == page.url
        return other

    visit(page, f"{us_demo}/ct#id=DEMO5")
    study = page.get_by_role("combobox", name="Study").input_value()
    settle(page)
    assert re.search(r"/ct\?p=\d+&study=\w{12}$", page.url)
    expect(opened_elsewhere().get_by_role("combobox", name="Study")).to_have_value(study)
    visit(page, f"{page.url}0")
    expect(page.get_by_text("That link's CT or MRI is no longer")).to_be_visible()

    visit(page, f"{us_demo}/board")
    box = page.get_by_role("combobox", name="Meeting")
    first = box.input_value()
    press(page, "New meeting")
    fill(page, "Its title", "Extra board")
    press(page, "Create it")
    expect(box).to_have_value(re.compile("Extra board"))
    page.go_back()
    expect(box).to_have_value(first)
    expect(opened_elsewhere().get_by_role("combobox", name="Meeting")).to_have_value(first)

    visit(page, f"{us_demo}/cohort")
    page.locator(".st-key-field-bilirubin .bars .point").first.click(force=True)
    expect(page.get_by_role("button", name="Bilirubin, mg/dL: <1")).to_be_visible()
    settle(page)
    press(page, "Save this cohort")
    page.get_by_label("Its name").fill("Normal bilirubin")
    press(page, "Save")
    expect(opened_elsewhere().get_by_role("button", name="Bilirubin, mg/dL: <1")).to_be_visible()
