"""From a radiologist's typed findings to signed minutes and tasks, with no images at all."""

import io
from dataclasses import replace
from datetime import date, timedelta

import pytest
from pypdf import PdfReader

from liverrisk.clinical.tumour.bclc import first_option
from liverrisk.clinical.tumour.mrecist import response_to_treatment
from liverrisk.records.errors import RefusedError
from liverrisk.records.facts.board import Decision, LiverFunction, Staging, Task
from liverrisk.records.facts.findings import Event, Modality
from liverrisk.records.facts.tumour import (
    Answer,
    Appearance,
    Feature,
    LesionReading,
    Reading,
    Response,
    Therapy,
)
from liverrisk.registry.database import Registry
from liverrisk.registry.facts.board import meetings
from liverrisk.workflows.board.case_sheet import proposed_staging, response_text, was_staged_on
from liverrisk.workflows.board.meetings import Board, create_meeting
from liverrisk.workflows.board.suggestions import agenda_suggestions
from liverrisk.workflows.patient.corrections import change_history_of, remove
from liverrisk.workflows.patient.recording import Recorder
from liverrisk.workflows.worklist import entries
from liverrisk.workflows.worklist.actions import FollowUp
from tests.formats import FIXTURES, unpacked
from tests.support.common import LAB_HEADER, TESTER, TODAY, bring, history

LETTERS = {
    "y": Answer.PRESENT,
    "n": Answer.ABSENT,
    "?": Answer.UNCERTAIN,
    "-": Answer.NOT_ASSESSABLE,
}
SCANNED = date(2026, 6, 10)
TASK = Task("Book ablation", "Interventional radiology", TODAY + timedelta(days=14))


def lesion(size_mm, features="yyn", number=1, appearance=Appearance.MAJOR_FEATURES, **more):
    """`features` are APHE, washout and capsule."""
    answers = dict(zip(Feature, map(LETTERS.get, features), strict=False))
    return LesionReading(number, appearance, size_mm, answers, **more)


def treated(size_mm, viable_mm, number=1):
    return lesion(size_mm, "", number, Appearance.TREATED, viable_mm=viable_mm)


def recorder(registry, patient_id="007", **correcting):
    return Recorder(registry, TESTER, patient_id, TODAY, **correcting)


def read(registry, *lesions, day=SCANNED, patient_id="007", **more):
    recorder(registry, patient_id).reading(
        day, Modality.CT, Reading(lesions, **{"spread": False} | more)
    )
    return next(each for each in history(registry, patient_id).reports if each.date == day)


def board_of(registry):
    return Board(registry, TESTER, meetings(registry)[0], TODAY)


def printed(board):
    pages = PdfReader(io.BytesIO(board.as_pdf(minutes=True))).pages
    return " ".join(page.extract_text() for page in pages)


def steps(registry):
    rows = entries.steps_on_day(registry, TODAY).query("patient_id == '007'")
    return list(zip(rows["action"], rows["owner"], strict=True))


def stage(registry, **answers):
    board = board_of(registry)
    staging = proposed_staging(history(registry), None)
    fit = {"function": LiverFunction.PRESERVED, "performance_status": 0}
    board.confirm_staging(board.cases()[0], replace(staging, **fit | answers))
    return board.sheet(board.cases()[0])


@pytest.fixture
def board(registry):
    """With patient 007 on its agenda, for a 25 mm LR-5 and a 12 mm LR-3."""
    read(registry, lesion(25), lesion(12, "ynn", 2))
    create_meeting(registry, TESTER, TODAY, "")
    board_of(registry).change(TODAY, "Liver board", "Dr One\n\n Dr Two ")
    board = board_of(registry)
    board.add({each.patient_id: each.question for each in agenda_suggestions(registry, TODAY)})
    return board


@pytest.mark.parametrize(
    ("found", "category"),
    [
        (lesion(15, "y?y"), "LR-4"),
        (lesion(15, "-yy"), "LR-NC"),
        (lesion(15, "y--"), "LR-NC"),
        (lesion(15, "yy-"), "LR-5"),
        (lesion(30, "", appearance=Appearance.TARGETOID), "LR-M"),
        (lesion(30, "nyn", appearance=Appearance.OTHER_MALIGNANT), "LR-M"),
        (lesion(30, "yyn", appearance=Appearance.OTHER_MALIGNANT), "LR-5"),
        (lesion(30, "", appearance=Appearance.TUMOUR_IN_VEIN), "LR-TIV"),
        (lesion(25, "ynn", ancillary=("mosaic pattern",)), "LR-4"),
        (lesion(15, "ynn", ancillary=("mosaic pattern",)), "LR-4"),
        (lesion(15, "ynn", ancillary=("mosaic pattern", "shrinkage")), "LR-3"),
        (treated(30, 12), "treated lesion"),
    ],
)
def test_the_category_comes_from_the_features(registry, found, category):
    assert read(registry, found).category == category


def test_growth_is_measured_from_the_prior_study_and_the_path_says_so(registry):
    read(registry, lesion(10, "ynn"), day=date(2026, 1, 10))
    with pytest.raises(RefusedError, match="what has become of observation 1"):
        read(registry, lesion(15, "ynn", 2))
    old, new = read(registry, lesion(15, "ynn"), lesion(15, "ynn", 2)).reading.lesions
    assert old.path == (
        "Non-rim APHE",
        "10 to 19 mm",
        "threshold growth from 10 mm on 2026-01-10",
        "LR-5",
    )
    assert new.category == "LR-3"


@pytest.mark.parametrize(
    ("details", "vascular", "why"),
    [
        ("1970-01-01,alcohol,no", False, "needs cirrhosis"),
        ("1970-01-01,,", False, "needs cirrhosis"),
        ("2012-01-01,hepatitis B,yes", False, "for adults"),
        ("1970-01-01,other,yes", True, "vascular cirrhosis"),
    ],
)
def test_outside_its_population_there_is_no_category_but_the_board_is_still_asked(
    empty, details, vascular, why
):
    bring(empty, f"patient_id,birth_date,aetiology,cirrhosis\n007,{details}\n")
    report = read(empty, lesion(30), vascular_cirrhosis=vascular)
    assert (report.category, why in report.reading.lesions[0].path[-1]) == (
        "lesion outside LI-RADS",
        True,
    )
    assert steps(empty) == [("Tumour board", None)]


@pytest.mark.parametrize(
    ("found", "problem"),
    [
        (lesion(None), "its size"),
        (lesion(20, "yy"), "all three"),
        (treated(20, None), "that enhances"),
        (treated(20, 25), "larger"),
    ],
)
def test_an_incomplete_reading_is_refused_whole(registry, found, problem):
    with pytest.raises(RefusedError, match=problem):
        read(registry, lesion(30, number=2), found)
    assert history(registry).reports == ()


def test_only_results_that_call_for_the_board_are_proposed(registry):
    read(registry, lesion(12, "ynn"), patient_id="A2")
    bring(registry, "patient_id,date,modality,category\n007,2025-02-01,MRI,LR-M\n")
    assert [
        (each.patient_id, "biopsy" in each.question) for each in agenda_suggestions(registry, TODAY)
    ] == [("007", True)]
    bring(registry, "patient_id,date,event\n007,2025-03-01,HCC\n")
    assert [each.patient_id for each in agenda_suggestions(registry, TODAY)] == ["007"]


def test_an_undiscussed_lr5_stays_proposed_however_long_ago_its_outcome_was_typed(registry):
    read(registry, lesion(25))
    recorder(registry).outcome(SCANNED, Event.HCC)
    for day in (TODAY, TODAY + timedelta(days=150)):
        assert [each.patient_id for each in agenda_suggestions(registry, day)] == ["007"]


def test_the_board_dates_hcc_after_a_study_that_cleared_the_earlier_suspicion(registry):
    read(registry, lesion(25, "ynn"), day=date(2026, 1, 10))
    read(registry, lesion(25, "", appearance=Appearance.PROBABLY_BENIGN), day=date(2026, 3, 10))
    read(registry, lesion(25))
    create_meeting(registry, TESTER, TODAY, "")
    board = board_of(registry)
    board.add({"007": "What next?"})
    assert board.hcc_date(board.cases()[0]) == SCANNED
    with pytest.raises(RefusedError, match="on this agenda already"):
        board.add({"007": "Another question"})


def test_nothing_is_staged_until_the_board_confirms_what_counts(board, registry):
    sheet = board.sheet(board.cases()[0])
    assert (sheet.stage, sheet.criteria, agenda_suggestions(registry, TODAY)) == (
        "Not staged",
        {},
        [],
    )
    assert {"Which lesions count for staging", "An AFP from the past 90 days"} <= set(sheet.lacks)
    assert stage(registry, performance_status=None).lacks[-1] == "Performance status"
    bring(registry, LAB_HEADER + "007,2026-06-12,AFP,150,ng/mL\n")
    sheet = stage(registry, portal_hypertension=False)
    assert (sheet.stage, sheet.first_option, [each.counted for each in sheet.lesions]) == (
        "BCLC A",
        "Resection",
        [True, False],
    )
    assert (sheet.criteria["Milan"], sheet.criteria["French AFP score"]) == (
        "within",
        "2, low risk",
    )
    assert stage(registry, counted=(1, 2), transplant_candidate=True).first_option == "Transplant"
    sheet = stage(registry, spread=True)
    assert (sheet.stage, sheet.criteria["Milan"]) == ("BCLC C", "beyond")


@pytest.mark.parametrize(
    ("bclc", "tumours_mm", "answers", "option"),
    [
        ("0", [18], {"transplant_candidate": False}, "Ablation"),
        ("0", [18], {"transplant_candidate": True, "portal_hypertension": True}, "Transplant"),
        (
            "A",
            [28],
            {"transplant_candidate": False},
            "Resection; or, if portal pressure or bilirubin is raised: ablation",
        ),
        (
            "A",
            [90],
            {"transplant_candidate": True, "portal_hypertension": True},
            "TACE",
        ),
        (
            "B",
            [40, 20],
            {"transplant_candidate": True, "diffuse": False},
            "Transplant, by extended criteria",
        ),
        ("B", [60, 50], {"transplant_candidate": True, "diffuse": False}, "TACE"),
        ("B", [40, 20], {"transplant_candidate": True, "diffuse": True}, "Systemic therapy"),
        ("A", [28], {"function": LiverFunction.DECOMPENSATED}, "Transplant assessment"),
    ],
)
def test_first_options(bclc, tumours_mm, answers, option):
    assert first_option(bclc, tumours_mm, Staging(0, (), **answers)) == option


def test_signing_freezes_the_minutes_and_hands_out_the_work(board, registry):
    stage(registry)
    assert board.hcc_date(board.cases()[0]) == SCANNED
    with pytest.raises(RefusedError, match="at least one action"):
        board.decide(board.cases()[0], Decision("Ablation", "Small"))
    with pytest.raises(RefusedError, match="007 has no decision"):
        board.sign(board.cases())
    other = Task("**Tell** the patient", "Liver nurse", TASK.due + timedelta(1))
    board.decide(
        board.cases()[0], Decision("Ablation", "Small, and easy to reach", (TASK, other), SCANNED)
    )
    assert steps(registry) == [("Tumour board", None)]
    board.sign(board.cases())

    assert steps(registry) == [(TASK.text, TASK.owner), (other.text, other.owner)]
    assert [(each.event, each.date) for each in history(registry).outcomes] == [
        (Event.HCC, SCANNED)
    ]
    assert (
        agenda_suggestions(registry, TODAY),
        len(change_history_of(registry, history(registry).key)) > 8,
    ) == (
        [],
        True,
    )
    signed = board_of(registry)
    seen = signed.sheet(signed.cases()[0])
    remove(registry, TESTER, "reports", [history(registry).reports[0].fact_id], "Wrong patient")
    assert signed.sheet(signed.cases()[0]) == seen
    for change in (
        lambda: board.remove(board.cases()[0], "A mistake"),
        lambda: board.sign(board.cases()),
    ):
        with pytest.raises(RefusedError, match="Add an addendum"):
            change()
    signed.add_addendum(signed.cases()[0], "Declines ablation", replace(TASK, text="Offer TACE"))
    assert ("Offer TACE", TASK.owner) in steps(registry)

    text = printed(signed)
    for expected in (
        "Test Müller",
        "Dr One; Dr Two",
        "BCLC A",
        "LR-5",
        "**Tell** the patient",
        "Signed by Test User",
        "Declines ablation",
    ):
        assert expected in text
    follow_up = FollowUp(registry, TESTER, "007", TODAY)
    follow_up.close(
        next(each for each in follow_up.plan().steps if each.action == TASK.text), "Booked"
    )
    # The board hears again of the study that it discussed, since that was removed.
    assert [action for action, _ in steps(registry)] == ["Tumour board", "Offer TACE", other.text]


def test_a_decision_on_findings_that_have_since_changed_cannot_be_signed(board, registry):
    stage(registry)
    stale = board.cases()
    board.decide(stale[0], Decision("Ablation", "Small", (TASK,)))
    with pytest.raises(RefusedError, match="just changed"):
        board.decide(stale[0], Decision("Resection", "Fit", (TASK,)))
    with pytest.raises(RefusedError, match="just changed"):
        board.sign(stale)
    correcting = recorder(registry, replaces=history(registry).reports[0].fact_id, reason="Typo")
    correcting.reading(SCANNED, Modality.CT, Reading((lesion(75),), spread=False))
    with pytest.raises(RefusedError, match="save the decision again"):
        board.sign(board.cases())
    assert board.sheet(board.cases()[0]).stage == "Not staged"


def test_a_staging_lapses_when_another_record_changes_a_category(board, registry):
    stale = proposed_staging(history(registry), None)
    stage(registry)
    read(registry, lesion(7, "ynn", 2), day=date(2026, 2, 1))
    sheet = board.sheet(board.cases()[0])
    assert (sheet.stage, "the findings have changed" in sheet.lacks[0]) == ("Not staged", True)
    with pytest.raises(RefusedError, match="just changed"):
        board.confirm_staging(board.cases()[0], stale)
    assert [(each.category, each.counted) for each in stage(registry).lesions] == [
        ("LR-5", True),
        ("LR-5", True),
    ]


def test_a_decided_case_is_removed_only_with_a_reason(board):
    board.decide(board.cases()[0], Decision("Ablation", "Small", (TASK,)))
    with pytest.raises(RefusedError, match="reason for discarding"):
        board.remove(board.cases()[0])
    assert board.cases()[0].notes.decision.plan == "Ablation"
    board.remove(board.cases()[0], "Put to the wrong meeting")
    assert board.cases() == []


def test_signing_records_the_details_that_are_on_screen(board, registry):
    board.decide(board.cases()[0], Decision("Ablation", "Small", (TASK,)))
    with pytest.raises(RefusedError, match="attendees are not recorded"):
        board.sign(board.cases(), (TODAY, "Liver board", " "))
    board.sign(board.cases(), (TODAY, "HPB board", "Dr One\nDr Late"))
    signed = board_of(registry).meeting
    assert (signed.title, signed.attendees) == ("HPB board", "Dr One\nDr Late")


@pytest.mark.parametrize("dated_afterwards", [False, True])
def test_minutes_written_up_later_hold_nothing_from_after_the_meeting(
    board, registry, dated_afterwards
):
    bring(registry, LAB_HEADER + "007,2026-06-12,AFP,150,ng/mL\n007,2026-06-25,AFP,987,ng/mL\n")
    decision = Decision("Ablation", "Small", (TASK,))
    if dated_afterwards:
        board.decide(board.cases()[0], decision)
    board.change(date(2026, 6, 15), "Liver board", "Dr One")
    board = board_of(registry)
    if dated_afterwards:
        assert "987" not in printed(board)
        with pytest.raises(RefusedError, match="from after the meeting"):
            board.sign(board.cases())
    read(registry, lesion(61), lesion(12, "ynn", 2), day=date(2026, 6, 26))
    board.decide(board.cases()[0], decision)
    board.sign(board.cases())
    text = printed(board_of(registry))
    assert ("150" in text, "987" in text, "61 mm" in text) == (True, False, False)
    assert "Tumour board" in dict(steps(registry))  # For the scan that it never saw.


def test_a_case_from_the_previous_format_keeps_its_staging_and_its_words(tmp_path):
    (seventh,) = (each for each in FIXTURES if each.name.startswith("007"))
    with Registry(unpacked(seventh, tmp_path / "old.duckdb")) as old:
        (case,), record = board_of(old).cases(), history(old)
    report = next(each for each in record.reports if each.reading)
    assert was_staged_on(case.notes.staging, report, report.reading)
    assert case.notes.staging.study_date == report.date
    assert [(each.category, each.counted) for each in case.notes.seen.lesions] == [("LR-5", True)]


def test_imaging_that_the_board_asks_for_is_completed_by_its_result(board, registry):
    imaging = Task("MRI in 3 months", "Radiology", TODAY + timedelta(days=90), is_imaging=True)
    board.decide(board.cases()[0], Decision("Repeat imaging", "Unsure", (imaging,)))
    board.sign(board.cases())
    assert (imaging.text, "Radiology") in steps(registry)
    bring(
        registry,
        "patient_id,date,modality,category\n007,2026-09-20,MRI,negative\n",
        date(2026, 10, 1),
    )
    assert imaging.text not in entries.steps_on_day(registry, date(2026, 10, 1))["action"].tolist()


@pytest.mark.parametrize(
    ("later", "response"),
    [
        ([(treated(40, 0), treated(20, 0, 2), treated(12, 0, 3))], Response.CR),
        ([(treated(40, 0), treated(20, 0, 2), lesion(12, number=3))], Response.PR),
        ([(treated(40, 30), treated(20, 15, 2), treated(12, 0, 3))], Response.SD),
        ([(treated(40, v), treated(20, 0, 2), treated(12, 0, 3)) for v in (10, 13)], Response.PD),
        (
            [(treated(40, 0), treated(20, 0, 2), treated(12, 0, 3), lesion(14, number=4))],
            Response.PD,
        ),
    ],
)
def test_a_treatment_is_followed_by_imaging_and_then_by_the_board(registry, later, response):
    read(registry, lesion(40), lesion(20, number=2), lesion(12, number=3), day=date(2026, 1, 5))
    recorder(registry).outcome(date(2026, 1, 5), Event.HCC)
    recorder(registry).treatment(date(2026, 2, 1), Therapy.TACE, "", date(2026, 3, 15), "Radiology")
    assert (steps(registry), response_to_treatment(history(registry))) == (
        [("CT or MRI to assess the response", "Radiology")],
        None,
    )
    for month, lesions in enumerate(later, start=4):
        read(registry, *lesions, day=date(2026, month, 5))
    assert response_to_treatment(history(registry)).response is response
    assert steps(registry) == [("Tumour board", "Radiology")]
    assert "response" in agenda_suggestions(registry, TODAY)[0].question
    recorder(registry).outcome(TODAY, Event.DEATH)
    assert (steps(registry), agenda_suggestions(registry, TODAY)) == ([], [])


@pytest.fixture
def diagnosed(board, registry):
    """Signed, with HCC recorded, a CT asked for now and an MRI in three months."""
    tasks = (
        replace(TASK, text="CT", is_imaging=True),
        Task("MRI", "Radiology", TODAY + timedelta(90), True),
    )
    board.decide(
        board.cases()[0], Decision("Transplant assessment", "Within Milan", tasks, SCANNED)
    )
    board.sign(board.cases())
    return registry


def actions_on(registry, day):
    return entries.steps_on_day(registry, day).query("patient_id == '007'")["action"].tolist()


@pytest.mark.parametrize(("result", "left"), [("LR-TIV", ["MRI"]), ("LR-NC", ["CT", "MRI"])])
def test_after_hcc_each_study_goes_back_to_the_board_and_completes_one_task_at_most(
    diagnosed, result, left
):
    bring(
        diagnosed,
        f"patient_id,date,modality,category\n007,2026-07-02,CT,{result}\n",
        date(2026, 7, 3),
    )
    assert actions_on(diagnosed, date(2027, 7, 3)) == ["Tumour board", *left]


def test_a_patient_with_hcc_is_never_left_with_nothing_planned(diagnosed):
    follow_up = FollowUp(diagnosed, TESTER, "007", TODAY)
    for _ in range(2):
        follow_up.close(follow_up.plan().next_step, "Not needed")
    assert "bring the case back" in follow_up.plan().next_step.action
    create_meeting(diagnosed, TESTER, TODAY, "")
    board = board_of(diagnosed)
    board.add({"007": "What next?"})
    with pytest.raises(RefusedError, match="Routine recall ends at HCC"):
        board.decide(board.cases()[0], Decision("Return to surveillance", "Well"))


def test_a_reading_corrected_after_signing_goes_back_to_the_board_with_its_spread(diagnosed):
    correcting = recorder(diagnosed, replaces=history(diagnosed).reports[0].fact_id, reason="Lung")
    correcting.reading(SCANNED, Modality.CT, Reading((lesion(25),), spread=True))
    assert (actions_on(diagnosed, TODAY)[0], len(agenda_suggestions(diagnosed, TODAY))) == (
        "Tumour board",
        1,
    )
    create_meeting(diagnosed, TESTER, TODAY, "")
    board_of(diagnosed).add({"007": "Again"})
    with pytest.raises(RefusedError, match="correct the reading"):
        stage(diagnosed, spread=False)
    assert stage(diagnosed, function=LiverFunction.DECOMPENSATED).stage == "Not staged"
    sheet = stage(diagnosed)
    assert ("with spread" in sheet.study, "spread outside the liver: yes" in sheet.basis) == (
        True,
        True,
    )


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        (Reading((lesion(30),)), Reading((treated(30, 0),), spread=True), "whether it is new"),
        (
            Reading((lesion(30), treated(30, 0, 2))),
            Reading((treated(30, 0), treated(40, 35, 2))),
            "Recurrence",
        ),
        (
            Reading((lesion(15), lesion(60, "", 2, Appearance.TARGETOID))),
            Reading((treated(15, 0), treated(90, 90, 2))),
            "not recorded",
        ),
    ],
)
def test_a_shrinking_target_does_not_hide_what_else_happened(registry, before, after, said):
    recorder(registry).reading(date(2026, 1, 5), Modality.CT, before)
    recorder(registry).treatment(date(2026, 2, 1), Therapy.TACE, "", date(2026, 3, 15), "Radiology")
    recorder(registry).reading(SCANNED, Modality.CT, after)
    assert said in response_text(response_to_treatment(history(registry)))


def test_a_studys_size_belongs_to_its_category(registry):
    cyst = lesion(40, "", 2, Appearance.DEFINITELY_BENIGN)
    report = read(registry, lesion(12, "yny"), cyst)
    assert (report.category, report.largest_mm) == ("LR-4", 12)
