"""What people do about a step, and the worklist that follows."""

import csv
import io
from datetime import date

import pypdf
import pytest

from liverrisk.clinical.surveillance.steps import Status
from liverrisk.records.errors import RefusedError
from liverrisk.records.facts.findings import (
    Event,
    Findings,
    Modality,
    Observation,
    UsCategory,
    Visualisation,
)
from liverrisk.records.facts.patient import Severity
from liverrisk.records.facts.tumour import Lirads
from liverrisk.records.policy import Guideline, Policy
from liverrisk.records.worklist import Filter
from liverrisk.registry.derived import worklist as stored
from liverrisk.workflows.patient import corrections
from liverrisk.workflows.patient.printing import review_pdf
from liverrisk.workflows.patient.recording import Recorder
from liverrisk.workflows.patient.review import review
from liverrisk.workflows.patients import edit_patient
from liverrisk.workflows.policy import set_policy
from liverrisk.workflows.worklist import entries
from liverrisk.workflows.worklist.actions import FollowUp, close_loose_ends
from tests.support.clinic import PHONED
from tests.support.common import LAB_HEADER, TESTER, TODAY, bring, history, labs

REPORTS = "patient_id,date,modality,category\n"
AUTUMN = date(2026, 10, 1)


def afp(registry, day, value):
    return bring(registry, f"{LAB_HEADER}007,{day},AFP,{value},ng/mL\n", today=date(2027, 12, 31))


def on(registry, day=TODAY):
    return FollowUp(registry, TESTER, "007", day)


def state(registry, day=TODAY):
    step = on(registry, day).plan().next_step
    return step.status(day), step.due


def listed(registry, day=TODAY, **wanted):
    """From the stored list, which must always agree with one worked out afresh."""
    entries.refresh(registry, day)
    rows = stored.rows(registry, Filter(entries.NEEDS_ACTION, **wanted))
    if not wanted:
        columns = ["patient_id", "status", "reason", "notes"]
        assert (
            rows[columns].to_numpy().tolist()
            == entries.steps_on_day(registry, day)[columns].to_numpy().tolist()
        )
    return list(zip(rows["patient_id"], rows["status"], strict=True))


def test_the_list_is_most_urgent_first_and_follows_every_kind_of_change(registry):
    bring(registry, "patient_id,name,cirrhosis\nB3,=SUM(1),yes\nB4,Four,yes\nB5,Five,yes\n")
    bring(
        registry,
        REPORTS + "A2,2025-01-01,US,US-1\nB3,2026-01-15,US,US-1\n"
        "B4,2026-06-01,US,\nB5,2026-06-01,US,US-1\n007,2026-06-01,US,US-1\n",
    )
    routine = [("A2", Status.OVERDUE), ("B3", Status.DUE_SOON), ("B4", Status.AWAITING_REPORT)]
    assert listed(registry) == routine
    raised = afp(registry, "2026-06-02", 45)
    assert listed(registry) == [("007", Status.POSITIVE), *routine]
    corrections.withdraw_import(registry, TESTER, raised.batch_id, "Wrong patient")
    assert listed(registry) == routine
    corrections.remove(
        registry, TESTER, "reports", [history(registry, "B4").reports[0].fact_id], "Not done"
    )
    assert ("B4", Status.OVERDUE) in listed(registry)
    assert ("B3", Status.OVERDUE) in listed(registry, date(2026, 7, 15))
    FollowUp(registry, TESTER, "A2", TODAY).assign("Nurse Test", None)
    assert listed(registry, owner="Nurse Test") == listed(registry, search="test n") == routine[:1]
    exported = entries.export_csv(registry, Filter(entries.NEEDS_ACTION, "B3"), TODAY).decode(
        "utf-8-sig"
    )
    assert next(csv.DictReader(io.StringIO(exported)))["name"] == "'=SUM(1)"


def test_a_booking_that_passes_with_no_result_comes_back_as_missed(registry):
    on(registry).note_contact(on(registry).plan().next_step, PHONED)
    on(registry).book(on(registry).plan().next_step, date(2026, 7, 10))
    assert [state(registry, date(2026, 7, day))[0] for day in (10, 11)] == [
        Status.BOOKED,
        Status.MISSED,
    ]
    assert on(registry).plan().next_step.contacts == 1
    Recorder(registry, TESTER, "007", AUTUMN).ultrasound(
        date(2026, 7, 12), UsCategory.US_1, Visualisation.A, Findings()
    )
    assert state(registry, AUTUMN) == (Status.UP_TO_DATE, date(2027, 1, 12))


def test_closing_needs_a_reason_and_covers_only_what_was_seen(registry):
    afp(registry, "2026-05-01", 25)
    seen = on(registry).plan().next_step
    with pytest.raises(RefusedError, match="for the record"):
        on(registry).close(seen, " ")
    on(registry).close(seen, "Hepatitis flare")
    assert state(registry)[0] is Status.OVERDUE
    assert state(registry, date(2026, 6, 29))[0] is Status.POSITIVE
    afp(registry, "2026-06-20", 400)
    assert state(registry) == (Status.POSITIVE, date(2026, 6, 20))
    with pytest.raises(RefusedError, match="just changed"):
        on(registry).close(seen, "Hepatitis flare")


def test_a_recall_cannot_be_closed(registry):
    with pytest.raises(RefusedError, match="cannot be closed"):
        on(registry).close(on(registry).plan().next_step, "Tidying")


def test_an_override_keeps_a_positive_listed_and_ends_with_the_next_result(registry):
    afp(registry, "2026-05-01", 25)
    on(registry).override(on(registry).plan().next_step, "Repeat AFP first", AUTUMN, "Flare")
    step = on(registry).plan().next_step
    assert (step.action, step.rule, state(registry)) == (
        "Repeat AFP first",
        f"Override by Test User on {TODAY}",
        (Status.POSITIVE, AUTUMN),
    )
    afp(registry, "2026-08-01", 90)
    assert state(registry, AUTUMN) == (Status.POSITIVE, date(2026, 5, 1))


def test_an_override_can_keep_someone_in_recall_who_is_not_eligible(registry):
    bring(registry, "patient_id,life_limiting_illness\n007,yes\n")
    assert state(registry)[0] is Status.NOT_IN_RECALL
    on(registry).override(on(registry).plan().next_step, "Ultrasound", TODAY, "Asked for it")
    assert state(registry)[0] is Status.OVERDUE
    on(registry).lift_override(on(registry).plan().next_step)
    assert state(registry)[0] is Status.NOT_IN_RECALL


@pytest.mark.parametrize(
    ("day", "value", "status"),
    [
        ("2026-08-01", 49, Status.DUE_SOON),
        ("2026-08-01", 50, Status.POSITIVE),
        ("2026-09-28", 30, Status.POSITIVE),
        ("2026-09-28", 8, Status.UP_TO_DATE),
    ],
)
def test_after_a_clear_ct_afp_alerts_again_at_the_level_or_on_the_date(
    registry, day, value, status
):
    afp(registry, "2026-05-01", 25)
    with pytest.raises(RefusedError, match="clear CT or MRI"):
        on(registry).set_afp_level(50, AUTUMN, history(registry))
    Recorder(registry, TESTER, "007", TODAY).diagnostic(
        date(2026, 6, 1), Modality.CT, Lirads.NEGATIVE, None
    )
    assert "set a level and date" in on(registry).plan().notes[0]
    on(registry).set_afp_level(50, AUTUMN, seen := history(registry))
    with pytest.raises(RefusedError, match="just changed"):
        on(registry).set_afp_level(400, AUTUMN, seen)
    assert on(registry).plan().notes == ()
    afp(registry, day, value)
    assert state(registry, date(2026, 9, 30))[0] is status


def test_go_live_moves_loose_ends_but_never_positives_and_closing_them_drops_nobody(registry):
    bring(registry, "patient_id,cirrhosis\nB3,yes\n")
    bring(
        registry,
        REPORTS + "007,2019-01-01,US,US-3\nA2,2020-01-01,US,\n"
        "A2,2026-06-01,US,US-1\nB3,2021-01-01,US,US-1\n",
    )
    assert len(listed(registry)) == 3
    set_policy(registry, TESTER, Policy(go_live=TODAY), TODAY)
    assert listed(registry) == [("007", Status.POSITIVE)]
    assert listed(registry, loose_ends=True) == [
        ("B3", Status.OVERDUE),
        ("A2", Status.AWAITING_REPORT),
    ]
    assert close_loose_ends(registry, TESTER, list(Status), "Checked against the notes", TODAY) == 2
    assert listed(registry) == [("007", Status.POSITIVE), ("B3", Status.OVERDUE)]
    assert listed(registry, loose_ends=True) == []
    latest = corrections.change_history_of(registry, history(registry, "A2").key).iloc[0]
    assert (latest["actor"], "Checked against the notes" in latest["record"]) == (TESTER.name, True)


def test_the_guideline_is_the_clinics_choice(registry):
    set_policy(registry, TESTER, Policy(Guideline.EASL), TODAY)
    assert on(registry).plan().next_step.rule == "EASL 2018"


def test_a_reading_must_agree_with_its_findings_and_can_be_corrected(registry):
    recorder, day = Recorder(registry, TESTER, "007", TODAY), date(2026, 6, 1)
    nodule = Findings(
        (Observation(14, "7"), Observation(40, "2", True)), spleen_cm=15, ascites=Severity.MILD
    )
    with pytest.raises(RefusedError, match="make it US-3"):
        recorder.ultrasound(day, UsCategory.US_2, Visualisation.A, nodule)
    recorder.ultrasound(day, UsCategory.US_3, Visualisation.A, nodule)
    (report,) = history(registry).reports
    assert (report.largest_mm, report.findings, history(registry).patient.ascites) == (
        14,
        nodule,
        Severity.MILD,
    )
    Recorder(registry, TESTER, "007", TODAY, report.fact_id, "A cyst").ultrasound(
        day, UsCategory.US_1, Visualisation.A, Findings()
    )
    assert state(registry)[0] is Status.UP_TO_DATE
    trail = corrections.change_history_of(registry, history(registry).key)
    assert "A cyst" in trail.loc[trail["record"].str.contains("US-3"), "removed"].item()


def test_a_correction_that_is_refused_leaves_the_original(registry):
    afp(registry, "2026-05-01", 250)
    recorder = Recorder(registry, TESTER, "007", TODAY, history(registry).labs[0].fact_id, "Typo")
    with pytest.raises(RefusedError, match="not a number"):
        recorder.results(date(2026, 5, 1), (("afp", "two", "ng/mL"),))
    with pytest.raises(RefusedError, match="up to today"):
        recorder.outcome(AUTUMN, Event.DEATH)
    assert labs(registry) == [("2026-05-01", "afp", "250")]
    recorder.results(date(2026, 5, 1), (("afp", "2.5", "ng/mL"),))
    assert labs(registry) == [("2026-05-01", "afp", "2.5")]


def text_of(pdf):
    (page,) = pypdf.PdfReader(io.BytesIO(pdf)).pages
    return " ".join(page.extract_text().split()), page.images


def test_the_review_prints_on_one_page_with_its_chart(registry):
    details = {"name": "<b>Müller</b> **Тест** 王", "address": "1 Test Street"}
    edit_patient(registry, TESTER, history(registry).patient, details, TODAY, since=None)
    bring(registry, REPORTS + "".join(f"007,202{n}-01-01,US,\n" for n in range(7)))
    afp(registry, "2026-01-01", "<2")
    afp(registry, "2026-05-01", 25)
    patient = review(registry, "007", TODAY)
    text, images = text_of(review_pdf(patient))
    assert len(images) == 1
    for expected in (
        "<b>Müller</b> **Тест** 王",
        "Multiphase CT or MRI, due 2026-05-01",
        "AFP: 25 ng/mL",
    ):
        assert expected in text


def test_a_laboratorys_correction_never_hides_what_is_typed_after_it(registry):
    header, day = "patient_id,date,test,value,unit,status\n", date(2026, 5, 1)
    bring(registry, f"{header}007,{day},AFP,5,ng/mL,final\n007,{day},AFP,6,ng/mL,corrected\n")
    Recorder(registry, TESTER, "007", TODAY, history(registry).labs[0].fact_id, "Typo").results(
        day, (("afp", "7", "ng/mL"),)
    )
    assert labs(registry) == [(str(day), "afp", "7")]
    bring(registry, f"{header}007,{day},AFP,8,ng/mL,corrected\n")
    Recorder(registry, TESTER, "007", TODAY).results(day, (("afp", "600", "ng/mL"),))
    assert [value for *_, value in labs(registry)] == ["8", "600"]


def test_an_old_clear_ct_cannot_silence_a_new_alert(registry):
    bring(registry, REPORTS + "007,2026-03-01,CT,negative\n")
    afp(registry, "2026-06-01", 180)
    with pytest.raises(RefusedError, match="no positive result open"):
        on(registry).set_afp_level(200, AUTUMN, history(registry))


def test_a_closed_unread_scan_is_not_a_negative_one(registry):
    bring(registry, REPORTS + "007,2024-01-01,US,US-2\n007,2026-06-01,US,\n")
    on(registry).close(on(registry).plan().next_step, "Abandoned")
    assert state(registry) == (Status.OVERDUE, date(2024, 4, 1))


def test_removing_a_reading_removes_its_ascites_and_a_blank_sign_is_not_a_no(registry):
    recorder = Recorder(registry, TESTER, "A2", TODAY)
    edit_patient(
        registry, TESTER, history(registry, "A2").patient, {"cirrhosis": False}, TODAY, since=None
    )
    for month, findings in (
        (1, Findings(nodular_surface=True)),
        (6, Findings(ascites=Severity.SEVERE)),
    ):
        recorder.ultrasound(date(2026, month, 1), UsCategory.US_1, Visualisation.A, findings)
    assert review(registry, "A2", TODAY).plan.eligibility.eligible is None
    corrections.remove(
        registry, TESTER, "reports", [history(registry, "A2").reports[1].fact_id], "Wrong patient"
    )
    assert history(registry, "A2").patient.ascites is None


def test_a_booking_or_override_ends_when_its_scan_is_done(registry):
    bring(registry, "patient_id,life_limiting_illness\n007,yes\n")
    on(registry).override(on(registry).plan().next_step, "Ultrasound", AUTUMN, "Asked for it")
    on(registry).book(on(registry).plan().next_step, date(2026, 9, 1))
    bring(registry, REPORTS + "007,2026-09-01,US,US-1\nA2,2026-06-01,CT,LR-4\n", today=AUTUMN)
    assert state(registry, AUTUMN) == (Status.UP_TO_DATE, date(2027, 3, 1))

    board = FollowUp(registry, TESTER, "A2", TODAY)
    board.book(board.plan().next_step, date(2026, 9, 1))
    entries.refresh(registry, AUTUMN)
    assert stored.counts(registry, Filter((Status.MISSED,)))[None] == 1
    bring(registry, REPORTS + "A2,2026-09-01,MRI,LR-2\n", today=AUTUMN)
    step = FollowUp(registry, TESTER, "A2", AUTUMN).plan().next_step
    assert (step.action, step.booked) == ("Tumour board", None)


def test_edits_that_would_hide_something_do_not(registry):
    def edit(since=TODAY, **details):
        edit_patient(registry, TESTER, history(registry).patient, details, TODAY, since=since)

    edit(cirrhosis=False)
    with pytest.raises(RefusedError, match="later entry"):
        edit(date(2026, 1, 1), cirrhosis=True)
    afp(registry, "2026-06-01", 180)
    edit(research_only=True)
    assert state(registry)[0] is Status.POSITIVE
