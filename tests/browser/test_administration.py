"""An administrator's afternoon, on records whose text is full of markup."""

import zipfile

import pytest
from playwright.sync_api import expect

from liverrisk.registry import backups
from liverrisk.registry.database import Registry
from tests.browser.actions import choose, fill, open_tab, press, visit
from tests.formats import LATEST, unpacked
from tests.support import bring, history

NAME = "=<img src=//a.example/x> ![b](http://a.example/y) **Quixley** :red[c]"


@pytest.mark.long
def test_merge_move_export_back_up_and_erase(page, installed, tmp_path):
    path = unpacked(LATEST, tmp_path / "registry.duckdb")
    with Registry(path) as registry:
        bring(registry, {"![f](x.example).csv": f'patient_id,name\nX9,"{NAME}"\nX8,Other\n'})
    with installed.serving("serve", "--db", path) as url:
        visit(page, f"{url}/admin")
        open_tab(page, "Merge patients")
        choose(page, "The duplicate", "X8")
        choose(page, "The record to keep", "X9")
        expect(page.locator("strong").filter(has_text="**Quixley**")).to_contain_text("<img src=")
        fill(page, "Reason", "Registered twice")
        press(page, "Merge them")
        expect(page.get_by_text("Undo a merge")).to_be_visible()

        open_tab(page, "Move a study")
        choose(page, "It is filed under", "007")
        choose(page, "It belongs to", "A2")
        choose(page, "Study", "Ultrasound of 2026-06-01: 1 image")
        fill(page, "Reason", "Wrong entry")
        press(page, "Move the study")
        expect(page.get_by_text("Say whether the reading was made")).to_be_visible()
        page.get_by_text("Yes: move it too").click()
        press(page, "Move the study")

        open_tab(page, "Export a patient")
        choose(page, "Patient", "X9")
        with page.expect_download() as saved:
            press(page, "Their whole record")
        with zipfile.ZipFile(saved.value.path()) as archive:
            assert f'"\'{NAME}"' in archive.read("tables/details.csv").decode()

        open_tab(page, "Backups")
        press(page, "Back up now")
        open_tab(page, "Erase a patient")
        fill(page, "The patient's ID", "x9")
        fill(page, "Reason, without their name", "They asked")
        for again, told in (("X8", "The two IDs differ"), ("X9", "Holds them")):
            fill(page, "Type the ID again", again)
            press(page, "Erase this patient")
            expect(page.get_by_text(told)).to_be_visible()
        open_tab(page, "Backups")
        expect(page.get_by_text("Holds an erased patient")).to_be_visible()

        open_tab(page, "Audit trail")
        with page.expect_download() as saved:
            press(page, "Download")
        trail = saved.value.path().read_text(encoding="utf-8")
    assert ("Study moved: Wrong entry" in trail, "X9" in trail) == (True, False)
    assert [b"Quixley" in each.read_bytes() for each in (path, backups.listed(path)[0].path)] == [
        False,
        True,
    ]
    with Registry(path) as registry:
        assert history(registry, "A2").reports[0].category == "US-3"
