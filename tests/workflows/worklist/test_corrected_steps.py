"""Bookings, overrides, contacts and closures follow the facts behind them through corrections."""

import pytest

from liverrisk.clinical.surveillance.steps import Status
from liverrisk.records.errors import RefusedError
from liverrisk.records.facts.findings import Event
from liverrisk.records.facts.tumour import Appearance, LesionReading, Therapy
from liverrisk.records.policy import Guideline, Policy
from liverrisk.workflows.admin import refiling
from liverrisk.workflows.patient import corrections
from liverrisk.workflows.patient.recording import Recorder
from liverrisk.workflows.policy import set_policy
from liverrisk.workflows.worklist.actions import FollowUp
from tests.support.clinic import (
    PHONED,
    actions,
    afp,
    close,
    ct,
    day,
    enhancing,
    follow_up,
    next_step,
    reading,
    recorder,
    ultrasound,
)
from tests.support.common import LAB_HEADER, TESTER, TODAY, bring, history

pytestmark = pytest.mark.long

BOOKED, LATER = day("07-10"), day("09-01")
FOR_AFP, BOARD = "Multiphase CT or MRI", "Tumour board"
ORDERS = "patient_id,date,test,value,unit,status,accession\n"


def act_on(registry):
    follow_up(registry).note_contact(next_step(registry), PHONED)
    follow_up(registry).override(next_step(registry), "MRI instead", LATER, "Contrast allergy")
    follow_up(registry).book(next_step(registry), BOOKED)


def still_holds(registry):
    step = next_step(registry)
    return (step.action, step.due, step.booked, step.contacts) == ("MRI instead", LATER, BOOKED, 1)


def status(registry):
    return next_step(registry).status(TODAY)


def stray_days(registry):
    planned = follow_up(registry).plan()
    days = [each.due for each in planned.stray_bookings]
    assert all(f"The booking for {each}" in " ".join(planned.notes) for each in days)
    return days


def use(registry, guideline):
    set_policy(registry, TESTER, Policy(guideline), TODAY)


def test_a_corrected_afp_keeps_what_was_arranged(registry):
    typed = afp(registry, "06-01", 270)
    act_on(registry)
    afp(registry, "06-02", 27, corrects=afp(registry, "06-01", 27, corrects=typed))
    assert still_holds(registry)


@pytest.mark.parametrize("size_mm", [14, 6], ids=["positive", "recall"])
@pytest.mark.parametrize("corrected", ["05-31", "06-02"])
def test_a_corrected_date_keeps_what_was_arranged(registry, size_mm, corrected):
    scan = ultrasound(registry, "06-01", size_mm)
    act_on(registry)
    ultrasound(registry, corrected, size_mm, corrects=scan)
    assert still_holds(registry)


@pytest.mark.parametrize("corrected", ["2026-06-01", "2026-06-03"])
def test_a_laboratorys_own_correction_keeps_what_was_arranged(registry, corrected):
    bring(registry, f"{ORDERS}007,2026-06-01,AFP,270,ng/mL,final,X1\n")
    act_on(registry)
    bring(registry, f"{ORDERS}007,{corrected},AFP,27,ng/mL,corrected,X1\n")
    assert [lab.value for lab in history(registry).labs] == [27]
    assert still_holds(registry)


def test_a_result_that_is_withdrawn_imported_again_and_corrected_keeps_its_booking(registry):
    table = f"{LAB_HEADER}007,2026-06-01,AFP,270,ng/mL\n"
    first = bring(registry, table)
    act_on(registry)
    corrections.withdraw_import(registry, TESTER, first.batch_id, "An incomplete export")
    bring(registry, table + "A2,2026-06-01,AFP,3,ng/mL\n")
    afp(registry, "06-04", 270, corrects=history(registry).labs[0])
    assert still_holds(registry)


def test_what_was_arranged_on_a_duplicate_record_survives_a_merge_and_a_correction(registry):
    bring(registry, "patient_id,name,birth_date,sex\nX9,Test Müller,1961-03-14,male\n")
    bring(registry, f"{LAB_HEADER}007,2026-06-01,AFP,270,ng/mL\nX9,2026-06-01,AFP,270,ng/mL\n")
    act_on(registry)
    refiling.merge(registry, TESTER, "007", "X9", "Registered twice", TODAY)
    (kept,) = history(registry, "X9").labs
    correcting = Recorder(registry, TESTER, "X9", TODAY, kept.fact_id, "Mistyped")
    correcting.results(day("06-05"), (("afp", "27", "ng/mL"),))
    step = FollowUp(registry, TESTER, "X9", TODAY).plan().next_step
    assert (step.action, step.booked, step.contacts) == ("MRI instead", BOOKED, 1)


@pytest.mark.parametrize("sizes_mm", [(), (6,), (14,)], ids=["routine", "early", "positive"])
def test_a_change_of_guideline_keeps_what_was_arranged(registry, sizes_mm):
    ultrasound(registry, "06-01", *sizes_mm)
    act_on(registry)
    use(registry, Guideline.EASL)
    assert still_holds(registry)


def test_someone_kept_in_recall_under_one_guideline_keeps_their_booking_under_the_other(empty):
    bring(empty, "patient_id,aetiology,cirrhosis,advanced_fibrosis\n007,MASLD,no,yes\n")
    assert status(empty) is Status.NOT_IN_RECALL
    act_on(empty)
    use(empty, Guideline.EASL)
    assert still_holds(empty)


def test_steps_that_one_guideline_gathers_and_the_other_parts_keep_their_own_actions(registry):
    ultrasound(registry, "05-01", 14)
    act_on(registry)
    afp(registry, "06-01", 45)
    use(registry, Guideline.EASL)
    assert actions(registry) == [FOR_AFP, "MRI instead"]
    follow_up(registry).lift_override(follow_up(registry).plan().steps[1])
    follow_up(registry).book(next_step(registry), LATER)
    assert actions(registry) == [FOR_AFP]
    use(registry, Guideline.AASLD)
    assert [step.booked for step in follow_up(registry).plan().steps] == [LATER, LATER]


def test_a_booking_for_two_results_outlasts_the_removal_of_one(registry):
    afp(registry, "05-01", 40)
    last = afp(registry, "06-01", 45)
    act_on(registry)
    corrections.remove(registry, TESTER, "labs", [last.fact_id], "Another patient's")
    assert still_holds(registry)


def test_the_report_of_a_known_scan_keeps_the_next_booking_unless_it_needs_an_earlier_one(registry):
    bring(registry, "patient_id,date,modality,category\n007,2026-06-01,US,\n")
    follow_up(registry).book(follow_up(registry).plan().steps[1], day("12-01"))
    report = ultrasound(registry, "06-03")
    assert next_step(registry).booked == day("12-01")
    ultrasound(registry, "06-03", 7, corrects=report)
    planned = follow_up(registry).plan()
    assert (planned.next_step.booked, planned.next_step.due) == (None, day("09-03"))
    assert "The booking for 2026-12-01" in " ".join(planned.notes)


def test_a_booking_whose_result_proves_normal_is_not_dropped_in_silence(registry):
    typed = afp(registry, "06-01", 270)
    follow_up(registry).book(next_step(registry), BOOKED)
    afp(registry, "06-01", 2.7, corrects=typed)
    planned = follow_up(registry).plan()
    assert planned.next_step.booked is None
    assert f"The booking for {BOOKED}" in " ".join(planned.notes)


@pytest.mark.parametrize("scanned", ["06-30", "06-20", "2024-01-10"])
@pytest.mark.parametrize("has_earlier_scan", [False, True])
def test_a_scan_that_is_recorded_late_keeps_the_booking_made_after_it(
    registry, scanned, has_earlier_scan
):
    if has_earlier_scan:
        ultrasound(registry, "2023-06-01")
    follow_up(registry).book(next_step(registry), day("12-31"))
    ultrasound(registry, scanned)
    assert next_step(registry).booked == day("12-31")
    follow_up(registry).book(next_step(registry), None)
    assert (next_step(registry).booked, stray_days(registry)) == (None, [])


def test_a_scan_on_the_day_of_booking_is_the_one_that_was_booked_for_next_week(registry):
    follow_up(registry).book(next_step(registry), BOOKED)
    ultrasound(registry, "06-30")
    assert (status(registry), stray_days(registry)) == (Status.UP_TO_DATE, [])


@pytest.mark.parametrize("is_correction", [False, True])
@pytest.mark.parametrize(("sizes_mm", "view"), [((7,), "A"), ((), "C")])
def test_a_routine_booking_does_not_pass_for_an_early_repeat(
    registry, is_correction, sizes_mm, view
):
    report = ultrasound(registry, "06-20") if is_correction else None
    follow_up(registry).book(next_step(registry), day("12-20"))
    ultrasound(registry, "06-20", *sizes_mm, view=view, corrects=report)
    assert (next_step(registry).booked, next_step(registry).due) == (None, day("09-20"))
    assert stray_days(registry) == [day("12-20")]


def test_each_booking_that_loses_its_step_is_named_until_it_is_cancelled(registry):
    follow_up(registry).book(next_step(registry), LATER)
    afp(registry, "06-01", 270)
    follow_up(registry).book(next_step(registry), BOOKED)
    assert stray_days(registry) == [LATER]
    recorder(registry).outcome(day("06-15"), Event.HCC)
    assert stray_days(registry) == [LATER, BOOKED]

    routine, _ = follow_up(registry).plan().stray_bookings
    follow_up(registry).cancel_stray_booking(routine)
    with pytest.raises(RefusedError, match="just changed"):
        follow_up(registry).cancel_stray_booking(routine)
    assert stray_days(registry) == [BOOKED]
    ct(registry, "06-30", "LR-5")
    assert stray_days(registry) == []


def test_a_worse_result_ends_an_override_but_keeps_the_booking(registry):
    typed = afp(registry, "06-01", 27)
    act_on(registry)
    afp(registry, "06-01", 2700, corrects=typed)
    assert (next_step(registry).action, next_step(registry).booked) == (FOR_AFP, BOOKED)


def test_a_corrected_treatment_keeps_the_booking_of_its_imaging(registry):
    recorder(registry).treatment(day("06-01"), Therapy.TACE, "", day("07-15"), "Radiology")
    follow_up(registry).book(next_step(registry), BOOKED)
    correcting = recorder(registry, history(registry).treatments[0])
    correcting.treatment(day("06-02"), Therapy.ABLATION, "", day("07-15"), "Radiology")
    assert next_step(registry).booked == BOOKED


def test_staying_in_recall_after_a_move_outlasts_a_correction_of_its_date(registry):
    recorder(registry).outcome(day("05-01"), Event.MOVED)
    act_on(registry)
    recorder(registry, history(registry).outcomes[0]).outcome(day("05-02"), Event.MOVED)
    assert still_holds(registry)


def test_an_override_of_recall_does_not_outlast_leaving_it(registry):
    act_on(registry)
    recorder(registry).outcome(TODAY, Event.STOPPED)
    assert (status(registry), next_step(registry).booked) == (Status.NOT_IN_RECALL, None)


@pytest.mark.parametrize(
    ("sizes_mm", "thrombus"),
    [((12, 32), True), ((13,), None), ((12, 11), None), ((10,), True)],
    ids=["lesion and thrombus", "larger", "another lesion", "thrombus"],
)
def test_a_closed_ultrasound_reopens_when_it_gets_worse(registry, sizes_mm, thrombus):
    scan = ultrasound(registry, "06-01", 12)
    close(registry)
    assert status(registry) is Status.UP_TO_DATE
    ultrasound(registry, "06-01", *sizes_mm, corrects=scan, new_thrombus=thrombus)
    assert status(registry) is Status.POSITIVE
    assert f"worse than when it was closed on {TODAY}" in next_step(registry).because
    close(registry)
    assert status(registry) is Status.UP_TO_DATE


def test_a_second_report_of_a_closed_scan_reopens_it_if_it_is_worse(registry):
    ultrasound(registry, "06-01", 20)
    close(registry)
    ultrasound(registry, "06-01", 12, new_thrombus=True)
    assert status(registry) is Status.POSITIVE


@pytest.mark.parametrize(
    ("on", "category", "size_mm", "reopens"),
    [
        ("06-01", "LR-4", 25, True),
        ("06-01", "LR-5", 15, True),
        ("06-02", "LR-4", 15, False),
        ("06-01", "LR-3", 12, False),
    ],
)
def test_a_closed_study_reopens_only_if_it_gets_worse(registry, on, category, size_mm, reopens):
    study = ct(registry, "06-01", "LR-4", 15)
    close(registry)
    ct(registry, on, category, size_mm, corrects=study)
    assert actions(registry) == [BOARD if reopens else "Ultrasound and AFP"]


@pytest.mark.parametrize(
    ("on", "value", "reopens"),
    [("06-01", 27, False), ("06-02", 270, False), ("06-01", 271, True), ("06-01", ">270", True)],
)
def test_a_closed_afp_reopens_only_if_it_is_higher(registry, on, value, reopens):
    typed = afp(registry, "06-01", 270)
    close(registry)
    afp(registry, on, value, corrects=typed)
    assert (status(registry) is Status.POSITIVE) is reopens


def test_a_closed_reading_holds_when_a_cyst_is_added_and_reopens_with_spread(registry):
    study = reading(registry, "06-01", enhancing(25))
    close(registry)
    cyst = LesionReading(2, Appearance.DEFINITELY_BENIGN, 40, {})
    study = reading(registry, "06-01", enhancing(25), cyst, corrects=study)
    assert status(registry) is Status.UP_TO_DATE
    reading(registry, "06-01", enhancing(25), cyst, corrects=study, spread=True)
    assert actions(registry) == [BOARD]


def test_a_closed_lr3_goes_to_the_board_when_an_earlier_study_shows_that_it_grew(registry):
    reading(registry, "06-01", enhancing(17))
    close(registry)
    reading(registry, "02-01", enhancing(11))
    assert actions(registry) == [BOARD]
    assert "changed from LR-3" in next_step(registry).because


def test_a_closed_lr5_that_the_rules_no_longer_give_is_put_before_a_person(registry):
    earlier = reading(registry, "02-01", enhancing(11))
    reading(registry, "06-01", enhancing(17))
    close(registry, "Referred for ablation")
    reading(registry, "02-01", enhancing(16), corrects=earlier)
    step = next_step(registry)
    assert (step.status(TODAY), "changed from LR-5" in step.because) == (Status.TASK, True)
    close(registry, "The other centre has been told")
    assert status(registry) is Status.UP_TO_DATE


@pytest.fixture
def clear_ct(registry):
    """After it, AFP alerts were held under 100, and a result of 60 came."""
    afp(registry, "05-01", 40)
    study = ct(registry, "06-01", "negative")
    follow_up(registry).set_afp_level(100, day("12-01"), history(registry))
    afp(registry, "08-01", 60, today=LATER)
    assert FOR_AFP not in actions(registry, LATER)
    return study


def test_an_afp_level_ends_when_its_clear_study_is_corrected_to_lr3(registry, clear_ct):
    ct(registry, "06-01", "LR-3", 12, corrects=clear_ct)
    assert actions(registry, LATER)[:2] == [FOR_AFP, "Repeat CT or MRI in 3 to 6 months"]
    assert "level of 100 ng/mL no longer applies" in " ".join(follow_up(registry).plan().notes)


def test_an_afp_level_ends_when_its_clear_study_is_removed(registry, clear_ct):
    corrections.remove(registry, TESTER, "reports", [clear_ct.fact_id], "Another patient's")
    assert "AFP 60 ng/mL" in next_step(registry, LATER).because


def test_an_afp_level_ends_when_its_clear_study_proves_to_be_an_old_one(registry, clear_ct):
    ct(registry, "2024-06-01", "negative", corrects=clear_ct)
    assert "AFP 60 ng/mL" in next_step(registry, LATER).because


def test_an_afp_level_holds_while_its_study_stays_clear(registry, clear_ct):
    ct(registry, "06-02", "LR-2", 8, corrects=clear_ct)
    assert FOR_AFP not in actions(registry, LATER)
