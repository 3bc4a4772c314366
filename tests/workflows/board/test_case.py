"""The whole case: the stage after treatment, options that nothing forbids, and what is written."""

import io
from dataclasses import replace
from datetime import date

import pytest
from pypdf import PdfReader

from liverrisk.clinical.tumour.treatment_response import lesion_responses
from liverrisk.records.errors import RefusedError
from liverrisk.records.facts.board import Decision, LiverFunction, Presentation
from liverrisk.records.facts.findings import Modality
from liverrisk.records.facts.tumour import Reading, Therapy, TreatedDoubt
from liverrisk.workflows.board.case_sheet import proposed_staging
from liverrisk.workflows.board.meetings import create_meeting
from liverrisk.workflows.patient.corrections import remove
from tests.support.common import LAB_HEADER, TESTER, TODAY, bring, history
from tests.workflows.board.test_meetings import TASK, board_of, lesion, read, recorder, treated

BEFORE, TREATED_ON = date(2026, 2, 1), date(2026, 3, 1)


def treat(registry, therapy=Therapy.TACE, on=TREATED_ON):
    recorder(registry).treatment(on, therapy, "", date(2026, 6, 1), "Radiology")


def staged(registry, **answers):
    """The board, its one case and that case's sheet, once it has been staged."""
    create_meeting(registry, TESTER, TODAY, "")
    board = board_of(registry)
    board.add({"007": "What next?"})
    usual = {"function": LiverFunction.PRESERVED, "performance_status": 0}
    staging = replace(proposed_staging(history(registry), None), **usual | answers)
    board.confirm_staging(*board.cases(), staging)
    return board, *board.cases(), board.sheet(*board.cases())


@pytest.mark.parametrize(
    ("before_mm", "viable_mm", "stage"),
    [
        ((45, 30), (15, 0), "BCLC B, down-staged to within Milan"),
        ((55, 30), (40, 20), "BCLC B at diagnosis, still beyond Milan"),
        ((55, 30), (0, 0), "BCLC B at diagnosis, with no viable tumour now"),
        ((28, 22), (12, 0), "BCLC A at diagnosis, still within Milan"),
        ((28, 22), (40, 22), "BCLC A at diagnosis, now BCLC B"),
        ((18,), (52,), "BCLC 0 at diagnosis, now BCLC A"),
    ],
)
def test_a_treated_cancer_keeps_its_stage_at_diagnosis(registry, before_mm, viable_mm, stage):
    read(registry, *(lesion(mm, number=n) for n, mm in enumerate(before_mm, 1)), day=BEFORE)
    treat(registry)
    read(registry, *(treated(55, mm, n) for n, mm in enumerate(viable_mm, 1)))
    *_, sheet = staged(registry, transplant_candidate=True, portal_hypertension=False)
    assert sheet.stage == stage
    assert "by the tumours of 2026-02-01 alone" in sheet.basis[-1]
    if "down-staged" in stage:
        assert sheet.first_option == "Transplant"
        assert sheet.criteria["UNOS down-staging"] == "eligible before treatment"


@pytest.mark.parametrize(
    ("before_mm", "spread", "bar"),
    [(90, False, "by UNOS's rules"), (40, True, "after tumour in a vein or outside the liver")],
)
def test_shrinking_does_not_qualify_a_cancer_for_a_transplant(registry, before_mm, spread, bar):
    recorder(registry).reading(BEFORE, Modality.CT, Reading((lesion(before_mm),), spread=spread))
    treat(registry)
    read(registry, treated(40, 15))
    *_, sheet = staged(registry, transplant_candidate=True, portal_hypertension=True)
    assert sheet.first_option.startswith(f"Ablation. No transplant {bar}")
    assert sheet.criteria["UNOS down-staging"] == "outside before treatment"


def test_the_worst_study_before_any_treatment_decides_on_down_staging(registry):
    read(registry, lesion(18), day=BEFORE)
    treat(registry, Therapy.ABLATION)
    read(registry, treated(110, 110), day=date(2026, 4, 1))
    treat(registry, on=date(2026, 5, 1))
    read(registry, treated(90, 18))
    *_, sheet = staged(registry, transplant_candidate=True, portal_hypertension=True)
    assert sheet.stage == "BCLC 0 at diagnosis, down-staged to within Milan"
    assert sheet.first_option.startswith("Ablation. No transplant by UNOS's rules")


def test_a_nonevaluable_lesion_does_not_hide_new_ones(registry):
    read(registry, lesion(18), day=BEFORE)
    treat(registry, Therapy.ABLATION)
    unseen = replace(treated(25, None), doubt=TreatedDoubt.NOT_EVALUABLE)
    read(registry, unseen, lesion(60, number=2), lesion(40, number=3))
    *_, sheet = staged(registry)
    assert sheet.stage == "BCLC 0 at diagnosis, now at least BCLC B"
    assert sheet.criteria == {"Milan": "beyond"}


def test_a_high_afp_is_named_after_a_complete_response(registry):
    bring(registry, LAB_HEADER + "007,2026-06-01,AFP,5000,ng/mL\n")
    read(registry, lesion(60), day=BEFORE)
    treat(registry)
    read(registry, treated(50, 0))
    *_, sheet = staged(registry)
    assert sheet.criteria["UNOS down-staging"].endswith("AFP must fall under 500")


def test_resection_is_not_offered_beside_a_raised_bilirubin(registry):
    bring(registry, LAB_HEADER + "007,2026-06-01,bilirubin,70,umol/L\n")
    read(registry, lesion(28))
    *_, sheet = staged(registry, portal_hypertension=False)
    assert (sheet.first_option, "a raised bilirubin" in sheet.lacks[-1]) == ("", True)


def test_a_lesion_that_the_images_cannot_show_is_not_restaged(registry):
    read(registry, lesion(42), day=BEFORE)
    treat(registry)
    read(registry, replace(treated(55, None), doubt=TreatedDoubt.NOT_EVALUABLE))
    *_, sheet = staged(registry)
    assert (sheet.stage, sheet.first_option) == ("BCLC A at diagnosis, and not restaged", "")
    assert "A CT or MRI that shows what is viable in lesion 1" in sheet.lacks


def test_uncertain_enhancement_cannot_be_recorded_as_none(registry):
    with pytest.raises(RefusedError, match="may be enhancing"):
        read(registry, replace(treated(30, 0), doubt=TreatedDoubt.UNCERTAIN))


def test_a_tumour_that_has_been_treated_since_its_scan_has_no_first_option(registry):
    read(registry, lesion(18), day=BEFORE)
    treat(registry, Therapy.ABLATION)
    *_, sheet = staged(registry)
    assert (sheet.stage, sheet.first_option) == ("BCLC 0, before the last treatment", "")


def test_an_answer_that_the_record_belies_gives_no_first_option(registry):
    details = "patient_id,ascites,encephalopathy,varices\n007,severe,severe,yes\n"
    bring(registry, details)
    results = ("bilirubin,70,umol/L", "albumin,25,g/L", "INR,2.4,")
    bring(registry, LAB_HEADER + "".join(f"007,2026-06-01,{each}\n" for each in results))
    read(registry, lesion(28))
    *_, sheet = staged(registry, portal_hypertension=False)
    assert (sheet.stage, sheet.first_option) == ("BCLC A", "")
    assert [each.split(", but ")[1] for each in sheet.lacks if "again" in each] == [
        "Child-Pugh is C",
        "there is a history of varices",
    ]


def test_an_afp_that_forbids_the_first_option_must_be_seen_before_signing(registry):
    bring(registry, LAB_HEADER + "007,2026-06-01,AFP,12,ng/mL\n")
    read(registry, lesion(28))
    board, case, sheet = staged(registry, transplant_candidate=True, portal_hypertension=True)
    board.decide(case, Decision("Transplant assessment", "Within Milan", (TASK,)), sheet)
    bring(registry, LAB_HEADER + "007,2026-06-12,AFP,1200,ng/mL\n")
    assert "AFP has changed" in board.why_not_signable(board.cases())[-1]


def test_a_presenter_and_a_scribe_work_on_one_case_and_wishes_carry_over(registry):
    read(registry, lesion(28))
    board, case, sheet = staged(registry)
    board.present(case, Presentation(comorbidities="AF on warfarin", wishes="No blood products"))
    board.decide(case, Decision("Ablation", "Small", (TASK,)), sheet)
    with pytest.raises(RefusedError, match="just changed"):
        board.decide(case, Decision("TACE", "From a stale tab", (TASK,)), sheet)
    board.sign(board.cases(), (TODAY, "Liver MDT", "Dr Chair"))
    *_, later = staged(registry)
    assert later.presentation.wishes == f"No blood products (noted for the board of {TODAY})"
    assert later.presentation.comorbidities.startswith("AF on warfarin (noted")


def test_a_letter_says_if_its_findings_have_been_corrected_and_no_page_is_nameless(registry):
    def pages(pdf):
        return [page.extract_text() for page in PdfReader(io.BytesIO(pdf)).pages]

    read(registry, lesion(28))
    board, case, sheet = staged(registry)
    board.decide(case, Decision("Ablation", "A reason.\n" * 60, (TASK,)), sheet)
    board.sign(board.cases(), (TODAY, "Liver MDT", "Dr Chair"))
    board = board_of(registry)
    letter, minutes = pages(board.outcome_letters([case])), pages(board.as_pdf(minutes=True))
    assert "CORRECTED" not in letter[0]
    assert ("007, continued" in letter[1], "(007), continued" in minutes[2]) == (True, True)
    remove(registry, TESTER, "reports", [sheet.reading_id], "Another patient's")
    assert "CORRECTED" in pages(board.outcome_letters([case]))[0]


@pytest.mark.parametrize(
    ("afps", "size_mm", "function", "option"),
    [
        ((40,), 28, "PRESERVED", "Transplant"),
        ((1200,), 28, "PRESERVED", "Ablation. No transplant while AFP has not been shown"),
        ((1200, 600), 28, "PRESERVED", "Ablation. No transplant while AFP has not been shown"),
        ((1200, 90), 28, "PRESERVED", "Transplant"),
        ((300,), 45, "PRESERVED", "Ablation if feasible, or else TACE. No transplant while the"),
        ((1200,), 28, "DECOMPENSATED", "None is defined for a decompensated patient. No"),
    ],
)
def test_no_first_option_is_one_that_afp_forbids(registry, afps, size_mm, function, option):
    rows = (f"007,2026-06-0{day},AFP,{value},ng/mL\n" for day, value in enumerate(afps, 1))
    bring(registry, LAB_HEADER + "".join(rows))
    read(registry, lesion(size_mm))
    answers = {"transplant_candidate": True, "portal_hypertension": True}
    *_, sheet = staged(registry, function=LiverFunction[function], **answers)
    assert sheet.first_option.startswith(option)


def test_resection_is_not_offered_with_raised_portal_pressure(registry):
    read(registry, lesion(18))
    *_, sheet = staged(registry, portal_hypertension=True)
    assert sheet.first_option == "Ablation; or, if a transplant candidate: transplant"


@pytest.mark.parametrize(
    ("therapies", "viable_mm", "doubt", "response"),
    [
        (["TACE"], 12, None, "viable"),
        (["ABLATION"], 0, None, "nonviable"),
        (["TACE"], 5, TreatedDoubt.UNCERTAIN, "equivocal"),
        (["TACE"], None, TreatedDoubt.NOT_EVALUABLE, "nonevaluable"),
        (["RADIOTHERAPY"], 30, None, "nonprogressing"),
        (["RADIOEMBOLISATION"], 31, None, "viable"),
        (["RADIOEMBOLISATION"], 0, None, "nonviable"),
        (["TACE", "RADIOTHERAPY"], 12, None, "viable; or, if it had the radiation, nonprogressing"),
        (["SYSTEMIC"], 12, None, None),
    ],
)
def test_lirads_treatment_response(registry, therapies, viable_mm, doubt, response):
    read(registry, lesion(30), day=BEFORE)
    for therapy in therapies:
        treat(registry, Therapy[therapy])
    read(registry, replace(treated(35, viable_mm), doubt=doubt))
    assert lesion_responses(history(registry)).get(1) == response


def test_the_sheet_has_what_is_behind_each_score_and_the_portal_pressure(registry):
    results = ("bilirubin,20,umol/L", "albumin,38,g/L", "platelets,90,10^9/L", "stiffness,27,kPa")
    bring(registry, LAB_HEADER + "".join(f"007,2026-06-01,{each}\n" for each in results))
    read(registry, lesion(28, segment="7", other_segments=("8", "6")))
    *_, sheet = staged(registry)
    albi = sheet.score_inputs["ALBI: -2.37, grade 2"]
    assert albi == "Bilirubin 20 µmol/L; Albumin 38 g/L (2026-06-01)"
    assert sheet.portal_evidence[0] == "Platelets: 90 ×10⁹/L (2026-06-01)"
    assert sheet.portal_evidence[-1] == "Baveno VII: portal hypertension ruled in"
    assert (
        sheet.presentation.history
        == "Man of 65, with cirrhosis. Cause of liver disease: hepatitis B."
    )
    assert sheet.lesions[0].lesion == "1, segments 7, 8 and 6"


def test_wishes_that_are_added_after_the_decision_reach_the_outcome_letter(registry):
    read(registry, lesion(28))
    board, case, sheet = staged(registry)
    board.decide(case, Decision("Ablation", "Small, and away from vessels", (TASK,)), sheet)
    board.present(*board.cases(), Presentation(wishes="No surgery"))
    with pytest.raises(RefusedError, match="not signed"):
        board.outcome_letters(board.cases())
    board.sign(board.cases(), (TODAY, "Liver MDT", "Dr Chair"))
    board = board_of(registry)
    (page,) = PdfReader(io.BytesIO(board.outcome_letters(board.cases()))).pages
    for words in ("wishes: No surgery.", "Stage: BCLC A.", "decision: Ablation.", "Book ablation"):
        assert words in page.extract_text()


def test_a_resection_that_is_picked_after_the_decision_must_be_seen_before_signing(registry):
    read(registry, lesion(28))
    board, case, sheet = staged(registry)
    board.decide(case, Decision("Resection", "Fit", (TASK,)), sheet)
    board.weigh_resection(*board.cases(), (7, 6))
    assert board.sheet(*board.cases()).remnant == (
        "Right posterior sectionectomy (segments 6, 7): no remnant can be given. It needs the "
        "images of the CT of 2026-06-10."
    )
    assert "save the decision again" in board.why_not_signable(board.cases())[-1]
