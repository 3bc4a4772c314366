"""Withdrawing an import takes what it alone holds, whatever came before or after it."""

import random
from datetime import date

import pytest
from typer.testing import CliRunner

from liverrisk.cli import app
from liverrisk.records.errors import RefusedError
from liverrisk.records.facts.findings import Findings, UsCategory, Visualisation
from liverrisk.records.facts.patient import Severity
from liverrisk.records.imports.withdrawal import Effect
from liverrisk.records.scans.views import Viewpoint
from liverrisk.registry.database import Registry
from liverrisk.workflows.imports import waiting
from liverrisk.workflows.patient import corrections
from liverrisk.workflows.patient.recording import Recorder
from liverrisk.workflows.patients import directory, edit_patient
from tests.intake.test_ct_files import ct_slice
from tests.support.clinic import follow_up, next_step
from tests.support.common import (
    LAB_HEADER,
    PATIENTS,
    TESTER,
    TODAY,
    bring,
    cli,
    dicom,
    history,
    labs,
    noise,
    png,
)

DAY = date(2026, 3, 2)
AFP = f"007,{DAY},AFP,310,ng/mL\n"
INR = f"007,{DAY},INR,1.2,\n"
REPORTS = "patient_id,date,modality,category,visualisation\n"
TABLES = {
    "labs": LAB_HEADER + AFP,
    "reports": f"{REPORTS}007,{DAY},US,US-3,A\n",
    "biopsies": f"patient_id,biopsy date,fibrosis stage\n007,{DAY},3\n",
    "outcomes": f"patient_id,date,event\n007,{DAY},HCC\n",
}


def imported(registry, files):
    """Import them, and return the import's id."""
    assert not bring(registry, files).refused
    return registry.latest_batch()


def withdraw(registry, import_id, *shown):
    return corrections.withdraw_import(registry, TESTER, import_id, "The wrong file", *shown)


def correct_afp(registry, value):
    (afp,) = history(registry).results("afp")
    recorder = Recorder(registry, TESTER, "007", TODAY, afp.fact_id, "A typing slip")
    recorder.results(DAY, (("afp", value, "ng/mL"),))


def values(registry):
    return sorted(value for *_, value in labs(registry))


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2), (2, 0, 1)])
def test_a_record_stands_while_any_import_holds_it(registry, table, order):
    imports = [imported(registry, TABLES[table]) for _ in order]
    (record,) = getattr(history(registry), table)
    for position in order:
        assert getattr(history(registry), table) == (record,)
        withdraw(registry, imports[position])
    assert getattr(history(registry), table) == ()


def test_a_patient_and_their_details_stand_while_any_list_holds_them(empty):
    first = imported(empty, PATIENTS)
    second = imported(empty, "".join(PATIENTS.splitlines(keepends=True)[:2]))
    before = history(empty)
    withdraw(empty, first)
    assert (directory(empty)["patient_id"].tolist(), history(empty)) == (["007"], before)
    withdraw(empty, second)
    assert directory(empty).empty


def test_an_image_keeps_its_viewpoint_while_any_import_holds_it(registry):
    scan = dicom(noise())
    first = imported(registry, {"scan.dcm": scan})
    ((fact_id,),) = registry.rows("SELECT fact_id FROM current_images")
    corrections.sort_images(registry, TESTER, {fact_id: Viewpoint.RIGHT_INTERCOSTAL})
    second = imported(registry, {"copy.dcm": scan})
    withdraw(registry, first)
    assert registry.rows("SELECT viewpoint FROM current_images") == [(Viewpoint.RIGHT_INTERCOSTAL,)]
    withdraw(registry, second)
    assert registry.rows("FROM current_images") == []


def test_a_picture_takes_the_date_that_the_standing_import_gave_it(registry):
    picture = {"scan.png": png(noise())}
    wrong = bring(registry, picture, patient_id="007", day=date(2025, 3, 2)).batch_id
    bring(registry, picture, patient_id="007", day=DAY)
    withdraw(registry, wrong)
    assert registry.rows("SELECT date, patient_key FROM current_images") == [
        (DAY, history(registry).key)
    ]


def test_a_ct_stays_whole_while_any_import_holds_it(registry):
    files = {f"{z}": ct_slice(z) for z in range(0, 12, 2)}
    imports = [imported(registry, dict(list(files.items())[:size])) for size in (4, 6, 6)]
    for import_id in imports:
        assert registry.rows("SELECT count(*) FROM current_ct_slices") == [(6,)]
        withdraw(registry, import_id)
    assert registry.rows("FROM current_ct_slices") == []


def test_what_stays_is_what_the_other_imports_said(registry):
    full = imported(registry, TABLES["reports"])
    for row in (",", "US-3,", ",A"):
        imported(registry, f"{REPORTS}007,{DAY},US,{row}\n")
    dates_only = registry.latest_batch() - 2
    withdraw(registry, full)
    said = {(each.category, each.visualisation) for each in history(registry).reports}
    assert said == {(UsCategory.US_3, None), (None, Visualisation.A)}
    withdraw(registry, dates_only + 1)
    assert not any(each.category for each in history(registry).reports)


def test_rows_that_waited_for_an_answer_go_with_their_import(registry):
    first = bring(registry, f"{LAB_HEADER}{INR}007,{DAY},AFP,310,\n").batch_id
    (asked,) = waiting.open_questions(registry)
    waiting.answer(registry, TESTER, [(asked, "ng/mL")], TODAY)
    assert values(registry) == ["1.2", "310"]
    assert withdraw(registry, first).counts[Effect.TAKEN] == {"labs": 2}
    assert values(registry) == []


def test_corrections_go_with_the_last_import_that_holds_the_original(registry):
    first = imported(registry, LAB_HEADER + AFP)
    correct_afp(registry, "31")
    correct_afp(registry, "3.1")
    second = imported(registry, LAB_HEADER + AFP + INR)
    withdraw(registry, first)
    assert values(registry) == ["1.2", "3.1"]
    withdraw(registry, second)
    assert values(registry) == []


def test_a_correction_stays_while_another_import_holds_the_corrected_value(registry):
    wrong = imported(registry, LAB_HEADER + AFP)
    correct_afp(registry, "31")
    right = imported(registry, LAB_HEADER + AFP.replace("310", "31"))
    withdraw(registry, wrong)
    assert values(registry) == ["31"]
    withdraw(registry, right)
    assert values(registry) == []


def test_a_withdrawn_correction_does_not_block_a_later_import(registry):
    held = f"{LAB_HEADER}007,{DAY},Sodium,185,mmol/L\n"
    first = imported(registry, held)
    corrections.confirm_labs(registry, TESTER, corrections.held_labs(registry)["fact_id"].tolist())
    withdraw(registry, first)
    assert bring(registry, held).held == 1


def test_a_removed_result_stays_removed_when_it_changes_hands(registry):
    first, _ = imported(registry, LAB_HEADER + AFP), imported(registry, LAB_HEADER + AFP + INR)
    (afp,) = history(registry).results("afp")
    corrections.remove(registry, TESTER, "labs", [afp.fact_id], "Another patient's tube")
    withdraw(registry, first)
    assert values(registry) == ["1.2"]


def test_a_corrected_report_goes_with_the_ascites_that_it_noted(registry):
    first = imported(registry, TABLES["reports"])
    (report,) = history(registry).reports
    Recorder(registry, TESTER, "007", TODAY, report.fact_id, "Read again").ultrasound(
        DAY, UsCategory.US_1, Visualisation.A, Findings(ascites=Severity.MILD)
    )
    withdraw(registry, first)
    assert (history(registry).reports, history(registry).patient.ascites) == ((), None)


def test_edits_go_with_a_patient_whose_import_is_withdrawn(empty):
    listed = imported(empty, PATIENTS)
    edit_patient(empty, TESTER, history(empty).patient, {"name": "Test Miller"}, TODAY, since=None)
    assert withdraw(empty, listed).taken_by_hand == 1
    assert directory(empty).empty


def test_any_order_of_imports_and_withdrawals_leaves_what_the_standing_imports_hold(registry):
    chance, standing = random.Random(3), {}
    for _ in range(16):
        if len(standing) > 1 and chance.random() < 0.55:
            withdraw(registry, import_id := chance.choice(list(standing)))
            del standing[import_id]
        else:
            days = chance.sample(range(1, 7), 3)
            rows = "".join(f"007,2026-03-0{day},AFP,{day},ng/mL\n" for day in days)
            standing[imported(registry, LAB_HEADER + rows)] = days
        assert values(registry) == sorted({str(day) for days in standing.values() for day in days})


def test_the_preview_changes_nothing_and_is_what_then_happens(registry):
    header = "patient_id,date,test,value,unit,status\n"
    imported(registry, f"{header}007,{DAY},ALT,50,U/L,final\n")
    second = imported(
        registry,
        {"a.csv": LAB_HEADER + AFP + INR, "b.csv": f"{header}007,{DAY},ALT,5,U/L,corrected\n"},
    )
    third = imported(registry, LAB_HEADER + INR)
    correct_afp(registry, "31")
    shown = corrections.preview_withdrawal(registry, TESTER, second)
    assert [(each.effect, each.record, each.by_hand) for each in shown.records] == [
        (Effect.TAKEN, "AFP · 31 · ng/mL · typed", True),
        (Effect.TAKEN, "ALT · 5 · U/L · corrected", False),
        (Effect.RESTORED, "ALT · 50 · U/L", False),
        (Effect.KEPT, "INR · 1.2", False),
    ]
    assert (shown.kept_by, values(registry)) == ([third], ["1.2", "31", "5"])
    assert withdraw(registry, second, shown) == shown
    assert values(registry) == ["1.2", "50"]


def test_a_withdrawal_that_would_take_more_than_was_shown_is_refused(registry):
    first = imported(registry, LAB_HEADER + AFP)
    shown = corrections.preview_withdrawal(registry, TESTER, first)
    correct_afp(registry, "31")
    with pytest.raises(RefusedError, match="changed since it was shown"):
        withdraw(registry, first, shown)
    assert values(registry) == ["31"]


def test_the_command_says_what_it_takes(registry):
    with registry:
        first, second = (
            imported(registry, LAB_HEADER + AFP + INR),
            imported(registry, TABLES["labs"]),
        )
    db = ("--db", registry.path)
    status, trial = cli("withdraw", first, "--dry-run", *db)
    assert (status, trial["withdrawn"], trial["kept_by"]) == (0, None, [second])
    assert (trial["taken"], trial["kept"]) == ({"labs": 1}, {"labs": 1})
    assert cli("withdraw", first, *db)[0] == 2
    text = (
        CliRunner().invoke(app, [*map(str, ("withdraw", first, "--reason", "A trial", *db))]).stdout
    )
    assert f"It takes 1 result.\nIt leaves 1 result, also in import {second}.\n" in text
    assert f"Goes  007  {DAY}  INR · 1.2\n" in text


WAITING = f"007,{DAY},Fetoprot,310,ng/mL\n"


@pytest.mark.parametrize("order", [(2, 0, 1), (1, 2, 0)])
def test_a_row_waits_while_any_import_that_brought_it_stands(registry, order):
    imports = [bring(registry, LAB_HEADER + INR + WAITING).batch_id for _ in order]
    for place in order:
        assert [each.count for each in waiting.open_questions(registry)] == [1]
        corrections.withdraw_import(registry, TESTER, imports[place], "Sent twice")
    assert waiting.open_questions(registry) == []


def test_an_answered_row_outlasts_the_later_of_two_imports_that_brought_it(registry):
    _, later = (bring(registry, LAB_HEADER + INR + WAITING).batch_id for _ in range(2))
    waiting.answer_by_key(registry, TESTER, {"test:fetoprot": "afp"}, TODAY)
    registry.connection.close()
    _, answer = cli("withdraw", later, "--reason", "Sent twice", "--db", registry.path)
    with Registry(registry.path) as reopened:
        assert (answer["reopened"], labs(reopened)[-1]) == (1, (str(DAY), "afp", "310"))


def test_a_refusal_is_listed_once_however_often_it_comes_and_outlasts_the_last(registry):
    rows = LAB_HEADER + INR + "007,never,AFP,9,ng/mL\n"
    *_, last = (bring(registry, rows).batch_id for _ in range(4))
    assert len(registry.rows("FROM open_items")) == 2
    corrections.withdraw_import(registry, TESTER, last, "Sent again")
    assert [each.count for each in waiting.problems(registry)] == [1]


def test_a_booking_goes_with_a_patient_whose_import_is_withdrawn(empty):
    listed = imported(empty, PATIENTS)
    follow_up(empty).book(next_step(empty), TODAY)
    done = corrections.withdraw_import(empty, TESTER, listed, "Another clinic's")
    assert (done.counts[Effect.TAKEN]["actions"], len(directory(empty))) == (1, 0)
