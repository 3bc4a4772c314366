"""What the board and the audit say when records are incomplete, disputed, late or corrected."""

from datetime import date, timedelta

import pytest

from liverrisk.cli.patient_json import patient_document
from liverrisk.clinical.endpoints import date_of_hcc
from liverrisk.clinical.surveillance.quality import Measure, tallies
from liverrisk.clinical.tumour.stage import _criteria
from liverrisk.records.errors import RefusedError
from liverrisk.records.facts.board import Decision
from liverrisk.records.facts.findings import Event
from liverrisk.records.facts.tumour import Appearance, Therapy
from liverrisk.records.policy import Policy
from liverrisk.registry.facts.board import meetings
from liverrisk.workflows.board.meetings import Board, create_meeting
from liverrisk.workflows.board.suggestions import agenda_suggestions
from liverrisk.workflows.patient import lirads_reading
from liverrisk.workflows.patient.corrections import remove
from liverrisk.workflows.patient.review import review
from tests.support.clinic import actions, afp, close, ct, day, follow_up, next_step, ultrasound
from tests.support.common import LAB_HEADER, TESTER, TODAY, bring, history
from tests.workflows.board.test_meetings import (
    TASK,
    board_of,
    lesion,
    printed,
    read,
    recorder,
    treated,
)
from tests.workflows.patient.test_readings import (
    GONE,
    JANUARY,
    correct,
    count,
    on_agenda,
    response,
    treat,
)

REVIEW = "Review a treated result that has changed"
IMAGING = "CT or MRI to assess the response"


def sheet(board):
    return board.sheet(board.cases()[0])


def audited(registry):
    found = tallies(history(registry), Policy(), date(2025, 1, 1))
    return {each.measure: (each.amount, each.of) for each in found}


def test_a_category_that_changes_under_a_treatment_opens_a_step_until_it_is_reviewed(registry):
    earlier = read(registry, lesion(11, "ynn"), day=date(2025, 10, 1))
    read(registry, lesion(17, "ynn"), day=JANUARY)
    treat(registry)
    assert actions(registry) == [IMAGING]
    correct(registry, earlier, lesion(16, "ynn"))
    step = next_step(registry)
    assert (step.action, step.owner) == (REVIEW, "Radiology")
    assert "changed from LR-5 since its treatment was recorded" in step.because
    close(registry)
    assert REVIEW not in actions(registry)


@pytest.mark.parametrize(
    ("corrected", "is_reviewed"),
    [
        ([lesion(24)], False),
        ([lesion(60)], True),
        ([lesion(25), lesion(30, number=2)], True),
        ([], True),
    ],
)
def test_a_treated_study_is_reviewed_if_it_gets_worse_or_is_removed(
    registry, corrected, is_reviewed
):
    study = read(registry, lesion(25), day=JANUARY)
    treat(registry)
    if corrected:
        correct(registry, study, *corrected)
    else:
        remove(registry, TESTER, "reports", [study.fact_id], "Wrong patient")
    assert (REVIEW in actions(registry)) is is_reviewed
    remove(registry, TESTER, "treatments", [history(registry).treatments[0].fact_id], "Not given")
    assert REVIEW not in actions(registry)


def test_correcting_a_treatments_date_is_no_change_to_the_study_it_was_for(registry):
    read(registry, lesion(25), day=JANUARY)
    read(registry, lesion(28), day=day("03-01"))
    treat(registry)
    correcting = recorder(registry, replaces=history(registry).treatments[0].fact_id, reason="Typo")
    correcting.treatment(day("04-01"), Therapy.TACE, "", day("05-15"), "Radiology")
    assert actions(registry) == [IMAGING]


def test_a_later_study_with_only_a_category_outdates_the_response_and_cannot_be_staged(registry):
    read(registry, lesion(30), day=JANUARY)
    treat(registry)
    read(registry, treated(35, 0), day=day("03-15"))
    ct(registry, "03-18", "treated lesion")  # The same study's report, signed later.
    assert response(registry).startswith("Complete response")
    ct(registry, "06-15", "LR-TIV")
    assert response(registry).startswith("Cannot assess. The CT of 2026-06-15")
    with pytest.raises(RefusedError, match="2026-06-15 has a category"):
        count(registry, 1)


@pytest.mark.parametrize(
    ("read_on", "said"),
    [("2025-03-01", "Cannot assess. The CT of 2026-01-15"), ("01-01", "Partial response")],
)
def test_a_reading_that_a_much_later_study_outdates_is_no_baseline(registry, read_on, said):
    read(registry, lesion(55), day=day(read_on))
    ct(registry, "01-15", "LR-5", 60)
    treat(registry)
    read(registry, treated(50, 25))
    assert response(registry).startswith(said)


@pytest.mark.parametrize("category", ["treated lesion", "HCC on pathology"])
def test_a_clear_study_does_not_undo_a_cancer_that_was_proven_or_treated(registry, category):
    ct(registry, "01-15", "LR-5", 25)
    ct(registry, "03-01", category)
    ct(registry, "06-01", "negative")
    assert date_of_hcc(history(registry)) == JANUARY


def test_the_form_asks_about_a_new_observation_if_no_reading_lists_what_was_treated(registry):
    ct(registry, "01-15", "LR-5", 20)
    treat(registry, Therapy.ABLATION)
    assert lirads_reading.likely_appearance(history(registry), TODAY, 1) is None
    read(registry, treated(35, 0), day=day("03-15"))
    assert (
        lirads_reading.likely_appearance(history(registry), TODAY, 2) is Appearance.MAJOR_FEATURES
    )


def test_the_minutes_give_a_disputed_or_held_result_and_rival_categories_as_such(registry):
    read(registry, lesion(25))
    ct(registry, "06-10", "LR-TIV")
    rows = "007,2026-06-20,AFP,25,ng/mL\n007,2026-06-20,AFP,2500,ng/mL\n007,2026-06-20,INR,45,\n"
    bring(registry, LAB_HEADER + rows)
    words = " ".join(printed(on_agenda(registry)).split())
    assert "25 ng/mL or 2,500 ng/mL" in words
    assert "INR of 2026-06-20, which is held" in words
    assert "LR-TIV is recorded too" in words


def test_an_earlier_meeting_neither_asks_about_a_later_study_nor_hides_it(registry):
    read(registry, lesion(22, "ynn"), day=day("04-01"))
    read(registry, lesion(26))
    (proposal,) = agenda_suggestions(registry, TODAY, day("05-01"))
    assert proposal.question.startswith("Probable HCC")
    create_meeting(registry, TESTER, day("05-01"), "")
    board_of(registry).add({"007": proposal.question})
    assert agenda_suggestions(registry, TODAY)[0].question.startswith("Definite HCC")
    on_agenda(registry)
    assert agenda_suggestions(registry, TODAY) == []


def test_minutes_signed_late_answer_a_result_that_was_closed_and_reopened_meanwhile(registry):
    study = read(registry, lesion(22, "ynn"))
    close(registry)
    correct(registry, study, lesion(22))
    create_meeting(registry, TESTER, TODAY - timedelta(1), "")
    board = Board(registry, TESTER, meetings(registry)[0], TODAY)
    board.add({"007": "What next?"})
    board.decide(board.cases()[0], Decision("Ablation", "Small", (TASK,), study.date))
    board.sign(board.cases(), (board.meeting.date, "", "Dr One"))
    assert actions(registry) == [TASK.text]


def test_the_sheet_and_the_json_give_the_date_of_hcc_and_not_the_outcomes(registry):
    afp(registry, "04-20", 40)
    read(registry, lesion(25), day=day("05-01"))
    recorder(registry).outcome(day("06-01"), Event.HCC)
    assert "2026-05-01: HCC, confirmed on 2026-06-01" in sheet(on_agenda(registry)).history
    document = patient_document(review(registry, "007", TODAY))
    assert document["date_of_hcc"] == document["end_of_follow_up"]["date"] == day("05-01")
    assert [each["open"] for each in document["positive_results"]] == [False, True]


@pytest.mark.parametrize(("recurs", "measure"), [(False, Measure.EARLY), (True, Measure.UNSTAGED)])
def test_the_stage_of_a_recurrence_is_not_the_stage_at_diagnosis(registry, recurs, measure):
    read(registry, lesion(60), day=JANUARY)
    treat(registry, Therapy.RESECTION)
    if recurs:
        read(registry, GONE, lesion(15, number=2))
    board = count(registry, 2 if recurs else 1)
    board.decide(board.cases()[0], Decision("Ablation", "Small", (TASK,)))
    board.sign(board.cases())
    assert audited(registry)[measure] == (1, 1)


def test_the_audit_stops_counting_a_wait_when_its_result_is_closed(registry):
    ultrasound(registry, "01-01", 15)
    assert audited(registry)[Measure.TO_IMAGING] == (180, 0)
    closing = follow_up(registry, day("01-11"))
    closing.close(closing.plan().next_step, "A known haemangioma")
    assert audited(registry)[Measure.TO_IMAGING] == (10, 0)


@pytest.mark.parametrize(
    ("values", "barred"), [([">400"], True), (["1200", ">400"], True), (["1200", "400"], False)]
)
def test_an_afp_over_the_assays_range_is_not_taken_to_be_low_enough(registry, values, barred):
    for month, value in enumerate(values, start=3):
        afp(registry, f"0{month}-01", value)
    criteria = _criteria([60], history(registry), None, spread=False)
    assert ("AFP must fall" in criteria["UNOS down-staging"]) is barred
