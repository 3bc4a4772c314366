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
from tests.browser.actions import PAGE_PATHS, choose, click, press, press_option, settle, visit
from tests.support.common import TESTER

_NOT_THE_CLINICS = re.compile(r"(?<![\w-])\d{4}-\d\d-\d\d(?![\w-])|µmol/L|10\^9|\B--[a-z]{2,}")
_ALL_TEXT = """() => {
  const texts = [document.body.innerText];
  for (const each of document.querySelectorAll("*")) {
    texts.push(each.matches("input, canvas") ? each.value ?? each.textContent : "");
    for (const part of each.shadowRoot?.children ?? []) texts.push(part.innerText ?? "");
  }
  return texts.join("\\n");
}"""
STREAMLITS_OWN = {}
"""Faults in widgets that Streamlit draws, by axe's rule: a pattern for the element's HTML."""


@pytest.fixture(scope="module")
def us_demo(chromium, installed, demo_file, tmp_path_factory):
    copy = shutil.copy(demo_file, tmp_path_factory.mktemp("demo"))
    with Registry(copy) as registry:
        us = replace(policy_of(registry), units=Units.US, date_order=DateOrder.MONTH_FIRST)
        set_policy(registry, TESTER, us, date.today())
    with installed.serving("demo", "--db", copy) as url:
        yield url


def faults_on(page, where):
    faults = [
        f"{where}: {rule['id']}: {node['html'][:160]}: {node['failureSummary'][:260]}"
        for rule in Axe().run(page).response["violations"]
        for node in rule["nodes"]
        if rule["impact"] in ("serious", "critical")
        and not re.search(STREAMLITS_OWN.get(rule["id"], "$^"), node["html"])
    ]
    lines = page.evaluate(_ALL_TEXT).splitlines()
    return faults + [f"{where}: {line[:200]}" for line in lines if _NOT_THE_CLINICS.search(line)]


@pytest.mark.parametrize("path", PAGE_PATHS)
def test_no_serious_fault_and_no_foreign_date_or_unit(page, us_demo, path):
    visit(page, f"{us_demo}/{path}")
    if path in ("patient", "ct"):
        choose(page, "Patient", "DEMO1")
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
    assert "\n".join(faults) == ""


def test_a_ct_a_meeting_and_a_saved_cohort_each_have_an_address(page, new_page, us_demo):
    def opened_elsewhere():
        other = new_page()
        visit(other, page.url)
        assert other.url == page.url
        return other

    for path, label in (("ct#id=DEMO1", "Study"), ("board", "Meeting")):
        visit(page, f"{us_demo}/{path}")
        box = page.get_by_role("combobox", name=label)
        usual = box.input_value()
        click(page, box)
        click(page, page.get_by_role("option").filter(has_not_text=usual).first)
        expect(opened_elsewhere().get_by_role("combobox", name=label)).to_have_value(
            box.input_value()
        )
        page.go_back()
        expect(box).to_have_value(usual)

    visit(page, f"{us_demo}/cohort")
    page.locator(".st-key-field-bilirubin .bars .point").first.click(force=True)
    expect(page.get_by_role("button", name="Bilirubin, mg/dL: <1")).to_be_visible()
    settle(page)
    press(page, "Save this cohort")
    page.get_by_label("Its name").fill("Normal bilirubin")
    press(page, "Save")
    expect(opened_elsewhere().get_by_role("button", name="Bilirubin, mg/dL: <1")).to_be_visible()
