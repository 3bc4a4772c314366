"""A running server with a scanner, a laboratory and a PACS."""

import shutil
from datetime import timedelta

from playwright.sync_api import expect

from benchmarks.hospital import free_port
from benchmarks.orthanc import Orthanc
from liverrisk.registry.connections import traffic
from liverrisk.registry.connections.traffic import Traffic
from liverrisk.registry.database import Registry, utc_now
from tests.browser.actions import choose, expect_toast, open_tab, press, redraw_until, visit
from tests.support.connections import acknowledged, need_orthanc, send, set_up, storescu, study
from tests.support.lab_messages import message, msh, oru, pid


def test_feeds_and_the_pacs(installed, page, two_patients, monkeypatch, tmp_path):
    need_orthanc()
    db, hl7_port = shutil.copy(two_patients, tmp_path), free_port()
    with Registry(tmp_path / "registry.duckdb") as registry:
        traffic.add(registry, [Traffic("hl7", "LIS NORTH", utc_now() - timedelta(days=4), 500)])
    with Orthanc(tmp_path / "orthanc") as orthanc:
        orthanc.add(study("a", 2, day="20200310") + study("b", 1, StudyDescription="US *neck*"))
        feeds = f"""quiet_seconds = 1\nsenders = {{SCANNER = "127.0.0.1"}}
            [hl7]\nport = {hl7_port}\nsenders = ["127.0.0.1"]"""
        set_up(monkeypatch, tmp_path, orthanc.settings("c-move") + feeds)
        with installed.serving("serve", "--db", db) as url:
            visit(page, url)
            quiet = page.get_by_text("Nothing has come from LIS NORTH")
            expect(quiet).to_be_visible()
            merge = message(msh("ADT^A40"), pid(), "MRG|A2^^^HOSP^MR")
            assert send(hl7_port, oru("432"), merge) == ["AA", "AA"]
            assert acknowledged(storescu(orthanc.moves_to, tmp_path, study("c", 1))) == 1
            storescu(orthanc.moves_to, tmp_path, study("d", 1), calling="INTRUDER")
            redraw_until(page, page.get_by_text("432"))
            expect(quiet).to_have_count(0)

            visit(page, f"{url}/patient")
            choose(page, "Patient", "007")
            open_tab(page, "PACS")
            press(page, "Fetch", exact=True)
            expect_toast(page, "2 files stored")
            expect(page.get_by_text("Fetched", exact=True)).to_be_visible()
            page.get_by_text("Other studies").click()
            expect(page.get_by_text("US *neck*")).to_be_visible()

            visit(page, f"{url}/admin")
            open_tab(page, "Merge patients")
            press(page, "Compare them")
            expect(page.get_by_role("combobox", name="The duplicate")).to_have_value("A2 · Test Ng")
            open_tab(page, "Connections")
            scanners, pacs = (
                page.locator(f".st-key-connection-{each}") for each in ("dicom", "pacs")
            )
            expect(scanners.get_by_role("cell", name="SCANNER", exact=True)).to_be_visible()
            expect(scanners).to_contain_text("“INTRUDER” at 127.0.0.1 was rejected")
            press(page, "Test", scanners)
            expect(scanners).to_contain_text("It accepts connections")
            press(page, "Test", pacs)
            expect(pacs).to_contain_text("The PACS answered a search")
            orthanc.kill()
            press(page, "Test", pacs)
            expect(pacs).to_contain_text("does not answer")
