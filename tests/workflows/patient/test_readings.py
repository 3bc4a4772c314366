"""Categories and responses follow from the facts that stand, in whichever order they came."""

import itertools
from dataclasses import replace
from datetime import date

import pytest

from liverrisk.clinical.tumour.mrecist import response_to_treatment
from liverrisk.records.errors import RefusedError
from liverrisk.records.facts.board import Decision, LiverFunction
from liverrisk.records.facts.findings import Event, Modality
from liverrisk.records.facts.tumour import Appearance, Reading, Therapy
from liverrisk.workflows.board.case_sheet import proposed_staging, response_text
from liverrisk.workflows.board.meetings import create_meeting
from liverrisk.workflows.board.suggestions import agenda_suggestions
from liverrisk.workflows.patient import lirads_reading
from liverrisk.workflows.patient.corrections import remove
from tests.support.common import TESTER, TODAY, bring, history
from tests.workflows.board.test_meetings import (
    SCANNED,
    TASK,
    board_of,
    lesion,
    read,
    recorder,
    steps,
    treated,
)

JANUARY, TREATED_ON = date(2026, 1, 15), date(2026, 2, 1)
GONE = lesion(None, "", appearance=Appearance.GONE)


def treat(registry, therapy=Therapy.TACE):
    recorder(registry).treatment(TREATED_ON, therapy, "", date(2026, 3, 15), "Radiology")


def correct(registry, report, *lesions):
    correcting = recorder(registry, replaces=report.fact_id, reason="Typo")
    correcting.reading(report.date, Modality.CT, Reading(lesions, spread=False))


def results(registry):
    return [(str(each.category), each.largest_mm) for each in history(registry).reports]


def response(registry):
    return response_text(response_to_treatment(history(registry)))


def on_agenda(registry):
    create_meeting(registry, TESTER, TODAY, "")
    board_of(registry).change(TODAY, "", "Dr One")
    board = board_of(registry)
    board.add({"007": "What next?"})
    return board


def count(registry, *numbers):
    """The board counts these lesions of the latest reading as tumour."""
    board = on_agenda(registry)
    staging = proposed_staging(history(registry), None)
    fit = {"function": LiverFunction.PRESERVED, "performance_status": 0}
    board.confirm_staging(board.cases()[0], replace(staging, counted=numbers, **fit))
    return board


def sign(registry, hcc_on=None):
    board = on_agenda(registry)
    board.decide(board.cases()[0], Decision("Ablation", "Small", (TASK,), hcc_on))
    board.sign(board.cases())


@pytest.fixture
def no_cirrhosis(empty):
    bring(empty, "patient_id,birth_date,aetiology,cirrhosis\n007,1960-01-01,MASLD,no\n")
    return empty


def test_an_earlier_study_typed_second_gives_threshold_growth(registry):
    read(registry, lesion(17, "ynn"), day=date(2026, 5, 15))
    assert agenda_suggestions(registry, TODAY) == []
    read(registry, lesion(11, "ynn"), day=JANUARY)
    assert results(registry) == [("LR-3", 11), ("LR-5", 17)]
    assert [each.patient_id for each in agenda_suggestions(registry, TODAY)] == ["007"]
    assert steps(registry) == [("Tumour board", None)]


def test_an_earlier_study_is_offered_the_later_ones_observations(registry):
    read(registry, lesion(17, "ynn"))
    assert lirads_reading.later_sightings(history(registry), JANUARY)[1].lesion.size_mm == 17
    assert lirads_reading.later_sightings(history(registry), TODAY) == {}


def test_correcting_or_removing_the_earlier_size_changes_the_later_category(registry):
    earlier = read(registry, lesion(11, "ynn"), day=JANUARY)
    assert read(registry, lesion(17, "ynn")).category == "LR-5"
    correct(registry, earlier, lesion(16, "ynn"))
    assert results(registry)[-1] == ("LR-3", 17)
    correct(registry, history(registry).reports[0], lesion(10, "ynn"))
    assert results(registry)[-1] == ("LR-5", 17)
    remove(registry, TESTER, "reports", [history(registry).reports[0].fact_id], "Not theirs")
    assert results(registry) == [("LR-3", 17)]


def test_an_earlier_hcc_recorded_afterwards_brings_a_reading_under_lirads(no_cirrhosis):
    assert read(no_cirrhosis, lesion(30)).category == "lesion outside LI-RADS"
    recorder(no_cirrhosis).outcome(date(2020, 1, 1), Event.HCC)
    assert results(no_cirrhosis) == [("LR-5", 30)]


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_an_ablation_zone_is_never_put_through_the_table(registry, order):
    entries = (
        lambda: read(registry, lesion(22), day=JANUARY),
        lambda: treat(registry, Therapy.ABLATION),
        lambda: read(registry, lesion(35, "nnn")),
    )
    for place in order:
        entries[place]()
    assert results(registry) == [("LR-5", 22), ("treated lesion", 35)]
    assert response(registry).startswith("Complete response")


@pytest.mark.parametrize(
    ("therapy", "second", "offered"),
    [
        (Therapy.ABLATION, lesion(9, "ynn", 2), [Appearance.TREATED, Appearance.MAJOR_FEATURES]),
        (Therapy.ABLATION, lesion(25, number=2), [None, None]),
        (Therapy.RESECTION, lesion(9, "ynn", 2), [None, Appearance.MAJOR_FEATURES]),
    ],
)
def test_after_a_treatment_the_form_does_not_start_from_major_features(
    registry, therapy, second, offered
):
    read(registry, lesion(22), second, day=JANUARY)
    treat(registry, therapy)
    assert [
        lirads_reading.likely_appearance(history(registry), SCANNED, n) for n in (1, 2)
    ] == offered


def test_a_ct_and_an_mri_of_one_day_give_the_same_case_in_either_order(registry):
    both = [(Modality.CT, lesion(25)), (Modality.MRI, lesion(25, "nnn"))]
    for patient_id, order in (("007", both), ("A2", both[::-1])):
        for modality, found in order:
            recorder(registry, patient_id).reading(SCANNED, modality, Reading((found,)))
        assert proposed_staging(history(registry, patient_id), None).counted == (1,)


@pytest.mark.parametrize("by_the_board", [True, False])
def test_a_tumour_outside_lirads_that_shrinks_is_a_partial_response(no_cirrhosis, by_the_board):
    read(no_cirrhosis, lesion(85), day=JANUARY)
    if by_the_board:
        count(no_cirrhosis, 1)
    recorder(no_cirrhosis).outcome(JANUARY, Event.HCC)
    treat(no_cirrhosis, Therapy.SYSTEMIC)
    read(no_cirrhosis, lesion(25))
    assert response(no_cirrhosis).startswith("Partial response. Viable targets 85 → 25 mm")


@pytest.mark.parametrize("features", ["ynn", "nyn"])
def test_a_resected_lr4_is_a_complete_response(registry, features):
    assert read(registry, lesion(25, features), day=JANUARY).category == "LR-4"
    count(registry, 1)
    treat(registry, Therapy.RESECTION)
    read(registry, GONE)
    assert response(registry).startswith("Complete response")


@pytest.mark.parametrize(
    ("counted", "said"),
    [
        ((1, 2), "Partial response. Viable targets 65 → 25 mm after TACE on 2026-02-01"),
        (
            (1,),
            "Complete response. Viable targets 40 → 0 mm after TACE on 2026-02-01; observation 2 "
            "(LR-4) is not counted",
        ),
    ],
)
def test_the_targets_are_the_lesions_that_the_board_counted(registry, counted, said):
    read(registry, lesion(40), lesion(25, "ynn", 2), day=JANUARY)
    count(registry, *counted)
    treat(registry)
    read(registry, treated(40, 0), lesion(25, "ynn", 2))
    assert response(registry) == said


def test_a_new_lesion_is_progression_once_the_board_counts_it(registry):
    read(registry, lesion(40), day=JANUARY)
    treat(registry)
    read(registry, treated(40, 0), lesion(25, "ynn", 2))
    assert response(registry).startswith("Complete response")
    count(registry, 1, 2)
    assert response(registry).startswith("Progressive disease. A new tumour")


def test_a_tumour_that_the_later_reading_does_not_mention_is_not_taken_as_gone(registry):
    read(registry, treated(40, 0))
    treat(registry)
    read(registry, lesion(40), lesion(30, number=2), day=JANUARY)
    assert "what has become of observation 2" in response(registry)
    with pytest.raises(RefusedError, match="what has become of observation 2"):
        count(registry, 1)


@pytest.mark.parametrize(
    ("spreads", "viable_mm", "said"),
    [
        ((True, None), 0, "Partial response"),
        ((True, False), 0, "Complete response"),
        ((None, False, True), 0, "Progressive disease. New spread"),
        ((None, True), 60, "Progressive disease. Viable targets"),
    ],
)
def test_spread_outside_the_liver_counts_in_the_response(registry, spreads, viable_mm, said):
    read(registry, lesion(40), day=JANUARY, spread=spreads[0])
    treat(registry)
    for month, spread in enumerate(spreads[1:], start=4):
        read(registry, treated(60, viable_mm), day=date(2026, month, 1), spread=spread)
    assert response(registry).startswith(said)


def test_spread_with_no_liver_lesion_goes_to_the_board(registry):
    assert read(registry, spread=True).category == "spread outside the liver"
    assert steps(registry) == [("Tumour board", None)]
    assert agenda_suggestions(registry, TODAY)[0].question.startswith("Spread outside the liver")


def test_the_sheet_gives_progression_when_the_liver_is_clear(registry):
    read(registry, lesion(40), day=JANUARY)
    treat(registry, Therapy.RESECTION)
    read(registry, GONE, day=date(2026, 3, 15))
    read(registry, spread=True)
    board = count(registry)
    sheet = board.sheet(board.cases()[0])
    assert "Progressive disease. New spread outside the liver" in repr(sheet)
    assert sheet.stage == "BCLC A at diagnosis, now BCLC C"


def test_hcc_on_pathology_is_put_to_the_board_as_hcc(no_cirrhosis):
    proven = lesion(40, "", appearance=Appearance.PROVEN_HCC, viable_mm=40)
    report = read(no_cirrhosis, proven, lesion(15, number=2))
    assert agenda_suggestions(no_cirrhosis, TODAY)[0].question == (
        "HCC on pathology: what stage, and which treatment?"
    )
    assert report.reading.lesions[1].category == "LR-5"  # A liver with HCC is under LI-RADS.


def test_a_signed_category_stays_in_the_minutes_and_its_change_returns_to_the_board(registry):
    earlier = read(registry, lesion(11, "ynn"), day=JANUARY)
    read(registry, lesion(17, "ynn"))
    sign(registry)
    assert agenda_suggestions(registry, TODAY) == []
    correct(registry, earlier, lesion(16, "ynn"))
    signed = board_of(registry)
    assert signed.sheet(signed.cases()[0]).lesions[0].category == "LR-5"
    assert "changed" in agenda_suggestions(registry, TODAY)[0].question
    sign(registry)
    assert agenda_suggestions(registry, TODAY) == []


def test_a_signed_response_that_changes_returns_to_the_board(registry):
    baseline = read(registry, lesion(85), day=JANUARY)
    treat(registry)
    read(registry, treated(60, 40))
    sign(registry)
    assert agenda_suggestions(registry, TODAY) == []
    correct(registry, baseline, lesion(25))
    assert response(registry).startswith("Progressive disease")
    assert (
        "partial response to progressive disease" in agenda_suggestions(registry, TODAY)[0].finding
    )


def test_the_boards_own_diagnosis_is_no_change_to_what_it_signed(no_cirrhosis):
    read(no_cirrhosis, lesion(30), day=date(2026, 5, 1))
    read(no_cirrhosis, lesion(32))
    sign(no_cirrhosis, hcc_on=date(2026, 5, 1))
    assert results(no_cirrhosis)[-1] == ("LR-5", 32)
    assert [action for action, _ in steps(no_cirrhosis)] == [TASK.text]
