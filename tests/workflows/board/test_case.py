"""The whole case: the stage after treatment, options that nothing forbids, and what is written."""

import io
from dataclasses import replace
from datetime import date

import pytest
from pypdf import PdfReader

from liverrisk.clinical.tumour.treatment_response import lesion_responses
from liverrisk.records.errors import RefusedError
from liverrisk.records.facts.board import Decision, LiverFunction, Presentation
from liverrisk.records.facts.tumour import Therapy, TreatedDoubt
from liverrisk.workflows.board.case_sheet import proposed_staging
from liverrisk.workflows.board.meetings import create_meeting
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
        ((55, 30), (15, 0), "BCLC B, down-staged to within Milan"),
        ((55, 30), (40, 20), "BCLC B, still beyond Milan"),
        ((55, 30), (0, 0), "BCLC B, with no viable tumour now"),
        ((28, 22), (12, 0), "BCLC A, still within Milan"),
        ((28, 22), (40, 22), "BCLC A, now BCLC B"),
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
