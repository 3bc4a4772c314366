"""The reading's form and the tumour board's, off the happy path."""

from datetime import date, timedelta

import numpy as np
from playwright.sync_api import expect

from liverrisk.ct.grid import as_image
from liverrisk.demo.board import phantom_ct
from liverrisk.intake.images.nifti import nifti_bytes
from liverrisk.records.facts.findings import Modality
from liverrisk.records.facts.tumour import Reading
from liverrisk.records.scans.ct import Label
from liverrisk.registry.database import Registry
from liverrisk.registry.facts.board import cases, meetings
from liverrisk.workflows.ct.analysis import analyse_waiting
from liverrisk.workflows.ct.review import OpenStudy, studies_of
from liverrisk.workflows.imports.drafts import Choices
from liverrisk.workflows.imports.preview import prepare
from liverrisk.workflows.imports.saving import save
from liverrisk.workflows.patient.recording import Recorder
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
    visit,
)
from tests.browser.watching import JOB_PATIENCE_MS
from tests.support.common import PATIENTS, TESTER, bring, history
from tests.workflows.board.test_meetings import lesion

DAY = "Date of the scan, sample or event"
TODAY = date.today()
SCANNED = TODAY - timedelta(7)


def with_reading(path, found):
    with Registry(path) as registry:
        bring(registry, PATIENTS)
        recorder = Recorder(registry, TESTER, "007", TODAY)
        recorder.reading(SCANNED, Modality.CT, Reading((found,), spread=False))
    return path


def refusal(page):
    return page.get_by_role("alert").filter(has_text="Nothing was saved")


def answer_features(page, *answers):
    for feature, answer in zip(("hyperenhancement", "washout", "capsule"), answers, strict=True):
        press_option(page, answer, feature)


def test_a_reading_keeps_its_observations_and_an_earlier_study_joins_them(
    installed, page, tmp_path
):
    db, dialog = with_reading(tmp_path / "r.duckdb", lesion(17, "ynn")), page.get_by_role("dialog")

    def correct():
        choose(page, "Correct or remove a record", str(SCANNED))
        press(page, "Correct", exact=True)

    with installed.serving("serve", "--db", db) as url:
        visit(page, f"{url}/patient")
        choose(page, "Patient", "007")
        open_tab(page, "Records")
        cancel_reopen_and_misfill(page, correct, "Size (mm)", "0.8")

        correct()
        press(page, "Add an observation")
        expect(dialog.get_by_label("Observation", exact=True).last).to_have_value("2")
        press(page, "Save")
        expect(refusal(page)).to_contain_text("Observation 2, Size (mm)")
        press(page, "Cancel", dialog)

        pick_from_menu(page, "Record", "CT or MRI findings")
        fill(page, DAY, TODAY)
        press_option(page, "CT", within=dialog)
        fill(page, "Size (mm)", 11)
        answer_features(page, "present", "absent", "absent")
        for day in ("", SCANNED - timedelta(120)):
            fill(page, DAY, day)
            expect(dialog.get_by_label("Size (mm)", exact=True)).to_have_value("11")
        press(page, "Save")
        expect(dialog).to_have_count(0)
    with Registry(db) as registry:
        assert [each.category for each in history(registry, day=TODAY).reports] == ["LR-3", "LR-5"]


def test_the_boards_forms_save_what_is_on_screen_and_lose_nothing(installed, page, tmp_path):
    db, dialog = with_reading(tmp_path / "r.duckdb", lesion(25)), page.get_by_role("dialog")
    far_off = TODAY + timedelta(days=1200)

    def opener(button):
        return lambda: press(page, button)

    with installed.serving("serve", "--db", db) as url:
        visit(page, f"{url}/board")
        cancel_reopen_and_misfill(
            page, opener("New meeting"), "Date of the meeting", far_off, "Create it"
        )
        press(page, "New meeting")
        press(page, "Create it")
        cancel_reopen_and_misfill(
            page,
            opener("Add another patient"),
            "The question for the board",
            "",
            "Add to the agenda",
            typed="Why?",
        )
        press(page, "Add all")

        press_option(page, "Minutes")
        fill(page, "Attendees, one on each line", "Dr Typed")
        press_option(page, "Present")
        press(page, "Staging")
        press_option(page, "Preserved", within=dialog)
        press(page, "Cancel", dialog)
        press(page, "Discard", dialog)
        press(page, "Staging")
        expect(dialog.get_by_role("radio", name="Preserved")).not_to_be_checked()
        press(page, "Cancel", dialog)
        cancel_reopen_and_misfill(page, opener("Decision"), "Due 1", far_off, "Save the decision")
        press(page, "Decision")
        choose(page, "Decision", "TACE", dialog)
        for label, text in (("Reasons", "Large"), ("Action 1", "Book"), ("Owner 1", "Radiology")):
            fill(page, label, text, dialog)
        press(page, "Save the decision")

        press_option(page, "Agenda")
        cancel_reopen_and_misfill(
            page, opener("Remove"), "Why it is removed", "", "Remove the case", typed="Oops"
        )
        press_option(page, "Minutes")
        press(page, "Cancel the meeting")
        press(page, "Yes, cancel it")
        expect(dialog).to_contain_text("It has decisions")
        press_key(page, "Escape")
        attendees = page.get_by_label("Attendees, one on each line")
        expect(attendees).to_have_value("Dr Typed")
        attendees.fill("Dr Typed\nDr Late")
        press(page, "Sign the minutes")
        expect(page.get_by_text("Present: Dr Typed; Dr Late")).to_be_visible()
        cancel_reopen_and_misfill(
            page, opener("Add an addendum"), "Due 1", far_off, "Sign the addendum"
        )
    with Registry(db) as registry:
        (case,) = cases(registry)
        assert (case.notes.decision.plan, case.notes.staging, case.addenda) == ("TACE", None, [])
        assert meetings(registry)[0].signed_by == "Dr Test"


def test_a_half_typed_reading_outlasts_changes_to_outlines_and_phases(installed, page, tmp_path):
    with Registry(tmp_path / "r.duckdb", simulated=True) as registry:
        bring(registry, PATIENTS)
        save(
            registry, prepare(registry, phantom_ct("007", SCANNED), Choices(), TODAY), TESTER, TODAY
        )

        def opened():
            analyse_waiting(registry)
            return OpenStudy(registry, TESTER, studies_of(registry, history(registry).key)[0])

        study = opened()
        study.confirm_phases({key: phase for phase, key in study.analysis.phases.items()})
        study = opened()
        labels = study.array("labels").copy()
        at, row, column = np.argwhere(labels == Label.LIVER).mean(axis=0).astype(int)
        labels[at - 1 : at + 2, row + 12 : row + 20, column + 12 : column + 20] = Label.TUMOUR
        study.import_mask(nifti_bytes(as_image(labels, study.grid)))
        second = opened().analysis.outlines[1]

    with installed.serving("serve", "--db", registry.path) as url:
        visit(page, f"{url}/ct")
        choose(page, "Patient", "007")
        cancel_reopen_and_misfill(
            page, lambda: press(page, "Remove this CT"), "Reason", "", "Remove it", typed="Oops"
        )
        press(page, "Add an observation")
        choose(page, "Outline", "2")
        fill(page, "Size (mm)", 14)
        answer_features(page, "present", "present", "absent")
        open_tab(page, "Outlines and volumes")
        choose(page, "Not a lesion", "Outline 1")
        press(page, "Reject the outline")
        open_tab(page, "Reading")
        expect(page.get_by_role("combobox", name="Outline")).to_have_value("1")
        click(page, page.get_by_text("Phases", exact=True))
        choose(page, "Series 1, pass 3", "not used")
        press(page, "Confirm the phases")
        expect(page.get_by_role("img", name=" phase")).to_have_count(2, timeout=JOB_PATIENCE_MS)
        expect(page.get_by_label("Size (mm)", exact=True)).to_have_value("14")
        press(page, "Save the reading")
        expect(page.get_by_text("Recorded: LR-5")).to_be_visible()
    with Registry(registry.path) as registry:
        (saved,) = history(registry, day=TODAY).reports[0].reading.lesions
        assert saved.imaged.centre_mm == second.centre_mm
        assert saved.segment is not None
        assert saved.segment == second.main_segment
