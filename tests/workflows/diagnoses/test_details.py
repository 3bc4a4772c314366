"""Patients' details from problem lists and medicine lists, through a real import."""

import io
import zipfile
from datetime import date, timedelta

import pytest

from liverrisk.clinical.scores.liver_function import CHILD_PUGH
from liverrisk.clinical.surveillance.eligibility import eligibility
from liverrisk.intake.left_out import LeftOutRule
from liverrisk.records.facts.patient import Severity, detail_text
from liverrisk.records.policy import Policy
from liverrisk.registry.database import Registry
from liverrisk.registry.identity import unmerging
from liverrisk.workflows.admin import refiling
from liverrisk.workflows.admin.patient_rights import erase, whole_record
from liverrisk.workflows.diagnoses.evidence import evidence_of
from liverrisk.workflows.patient.corrections import withdraw_import
from liverrisk.workflows.patients import edit_patient
from tests.support import clinic
from tests.support.common import LAB_HEADER, TESTER, TODAY, bring, history

PEOPLE = "MRN,Name,DOB,Sex\n007,Test One,1961-03-14,M\nA2,Test Two,1974-11-02,F\n"
PROBLEMS = "MRN,ICD-10 Code,Diagnosis Name,Noted Date,Resolved Date,Status\n"
MEDICINES = "MRN,Medication Name,Start Date,End Date,Order Status\n"
LAST_YEAR = date(2025, 6, 30)


@pytest.fixture
def listed(empty):
    bring(empty, PEOPLE)
    return empty


def detail(registry, field, day=TODAY, patient_id="007"):
    return detail_text(getattr(history(registry, patient_id, day).patient, field))


def test_a_patient_list_gives_details_and_a_missing_code_is_not_no(empty):
    table = (
        "MRN,Patient,DOB,Legal Sex,Problem List,Current Medications\n"
        '007,"ONE,TEST",03/14/1961,Male,"Alcoholic cirrhosis of liver with ascites [K70.31]; '
        'Hepatitis B [B18.1]; Gout [M10.9]","apixaban 5 mg tablet; entecavir 0.5 mg tablet"\n'
        'A2,"TWO,TEST",11/02/1974,Female,Gout [M10.9],aspirin 81 mg\n'
    )
    summary = bring(empty, table)
    assert (summary.stored, summary.refused_count, summary.skipped) == (3, 0, 1)
    assert detail(empty, "aetiology") == "hepatitis B + alcohol"
    assert [detail(empty, each) for each in ("cirrhosis", "antiviral", "anticoagulants")] == [
        "yes"
    ] * 3
    assert detail(empty, "diabetes") is None
    assert detail(empty, "cirrhosis", patient_id="A2") is None
    # A list of current problems says nothing of when ascites or anticoagulants began.
    past = [detail(empty, each, LAST_YEAR) for each in ("cirrhosis", "ascites", "anticoagulants")]
    assert past == ["yes", None, None]
    again = bring(empty, table, TODAY + timedelta(days=30))
    assert (again.stored, again.duplicates) == (0, 3)


def test_a_long_table_dates_details_and_accounts_for_every_row(listed):
    summary = bring(
        listed,
        PROBLEMS + "007,K7460,Cirrhosis,2021-05-20,,Active\n"
        "007,R18.8,Ascites,2022-01-10,2023-02-01,Resolved\n"
        "007,E11.9,Type 2 diabetes,2020-01-01,,Entered in Error\n"
        "007,C22.0,Hepatocellular carcinoma,2026-01-01,,Provisional\n"
        "007,I10,Hypertension,not a date,,Whatever\n"
        "007,K76.82,Hepatic encephalopathy,soon,,Active\n"
        "nobody,K74.60,Cirrhosis,2021-05-20,,Active\n",
    )
    assert (summary.stored, summary.refused_count) == (3, 2)
    assert {rule for rule, _ in summary.left_out} == {
        LeftOutRule.OTHER_DIAGNOSIS,
        LeftOutRule.NOT_A_DIAGNOSIS,
    }
    assert summary.counts.received == 7
    assert detail(listed, "cirrhosis", date(2021, 5, 19)) is None
    assert detail(listed, "cirrhosis", date(2021, 5, 20)) == "yes"
    assert detail(listed, "ascites", date(2022, 6, 1)) == Severity.MILD
    assert (detail(listed, "ascites"), detail(listed, "diabetes")) == (None, None)


def test_causes_add_up_in_any_order_and_a_cure_outranks_the_old_code(tmp_path):
    files = [
        PROBLEMS + "007,B18.2,,2010-01-15,,\n",
        "MRN,Diagnosis\n007,HCV cirrhosis (SVR 2018)\n",
        PROBLEMS + "007,K70.9,,2015-01-15,,\n",
    ]
    for number, order in enumerate((files, files[::-1])):
        with Registry(tmp_path / f"{number}.duckdb") as registry:
            bring(registry, {f"{n}.csv": table for n, table in enumerate((PEOPLE, *order))})
            assert detail(registry, "aetiology") == "cured hepatitis C + alcohol"
            assert detail(registry, "aetiology", date(2017, 1, 1)) == "hepatitis C + alcohol"


def test_a_later_list_stops_a_medicine_and_a_renewal_does_not(listed):
    bring(listed, MEDICINES + "007,apixaban,,,Discontinued\n007,apixaban,,,Active\n")
    bring(listed, MEDICINES + "A2,warfarin,2024-01-15,2026-12-31,Active\n")
    assert (
        detail(listed, "anticoagulants") == detail(listed, "anticoagulants", TODAY, "A2") == "yes"
    )
    bring(listed, MEDICINES + "A2,warfarin,2024-01-15,2026-02-20,Discontinued\n")
    assert detail(listed, "anticoagulants", TODAY, "A2") is None
    assert detail(listed, "anticoagulants", LAST_YEAR, "A2") == "yes"


def test_tenofovir_treats_the_liver_only_in_hepatitis_b(listed):
    bring(listed, "MRN,Medications\n007,tenofovir 300 mg\nA2,Truvada\n")
    bring(listed, "MRN,Diagnosis\n007,ArLD cirrhosis; HIV\nA2,Chronic hepatitis B\n")
    assert [detail(listed, "antiviral", TODAY, each) for each in ("007", "A2")] == [None, "yes"]


def test_a_code_never_overrides_a_column_but_keeps_the_patient_in_recall(listed):
    bring(listed, PROBLEMS + "007,K70.30,Alcoholic cirrhosis,2026-01-15,,\n")
    bring(listed, "MRN,aetiology,cirrhosis\n007,MASLD,no\n")
    assert (detail(listed, "aetiology"), detail(listed, "cirrhosis")) == ("MASLD", "no")
    verdict = eligibility(history(listed), Policy())
    assert verdict.eligible is None
    assert "Alcoholic cirrhosis [K70.30]" in verdict.because
    shown = {each.detail: each for each in evidence_of(history(listed))}
    assert shown["Cirrhosis"].now == "no (recorded directly, which comes first)"
    assert shown["Cirrhosis"].wording == "Alcoholic cirrhosis [K70.30]"


def test_a_clear_scan_does_not_undo_coded_ascites(listed):
    clinic.ultrasound(listed, "03-01", ascites=Severity.NONE)
    bring(listed, PROBLEMS + "007,R18.8,,2025-01-15,,\n")
    assert detail(listed, "ascites") == Severity.MILD


@pytest.mark.parametrize(("albumin", "expected"), [(40, "cannot assess"), (30, "B (≥7 points)")])
def test_ungraded_ascites_gives_a_class_only_if_the_grade_cannot_change_it(
    listed, albumin, expected
):
    bring(listed, "MRN,Diagnosis\n007,K70.31; no encephalopathy\n")
    results = {"albumin": f"{albumin},g/L", "bilirubin": "10,umol/L", "inr": "1.0,"}
    bring(listed, LAB_HEADER + "".join(f"007,{TODAY},{k},{v}\n" for k, v in results.items()))
    score = CHILD_PUGH.apply(history(listed), Policy())
    assert score.text_with_group == expected
    assert "no grade of ascites" in (score.reason or score.result.meaning)

    before, mild = history(listed).patient, {"ascites": Severity.MILD}
    edit_patient(listed, TESTER, before, mild, TODAY, since=TODAY, graded=["ascites"])
    assert CHILD_PUGH.apply(history(listed), Policy()).text == ("6" if albumin == 40 else "7")


def test_an_unfamiliar_cause_is_asked_about_once_and_the_cirrhosis_does_not_wait(listed):
    table = "MRN,Diagnosis\n007,Cirrhosis due to sarcoidosis\nA2,Sarcoidosis-related cirrhosis\n"
    (questions,) = bring(listed, table).questions.values()
    assert [(each.key, each.proposal) for each in questions] == [("cause:sarcoidosis", "other")]
    assert (detail(listed, "cirrhosis"), detail(listed, "aetiology")) == ("yes", None)
    bring(listed, table, answers={"cause:sarcoidosis": "other"})
    assert detail(listed, "aetiology") == "other"


def test_withdrawal_merging_export_and_erasure_reach_diagnoses(listed):
    bring(listed, "MRN,Name,DOB,Sex\n008,Test One,1961-03-14,M\n")
    wrong = bring(listed, "MRN,Diagnosis\n007,NASH\n")
    bring(listed, "MRN,Diagnosis\n007,HBV\n008,ArLD per Dr Quillfeather\n")
    withdraw_import(listed, TESTER, wrong.batch_id, "Wrong file")
    assert detail(listed, "aetiology") == "hepatitis B"

    refiling.merge(listed, TESTER, "008", "007", "One person", TODAY)
    assert detail(listed, "aetiology") == "hepatitis B + alcohol"
    bring(listed, "MRN,Diagnosis\n008,T2DM\n")
    refiling.undo_merge(listed, TESTER, unmerging.merges(listed)[0].batch_id, "Twins")
    assert [detail(listed, "diabetes", TODAY, each) for each in ("007", "008")] == [None, "yes"]

    with zipfile.ZipFile(io.BytesIO(whole_record(listed, TESTER, "008", TODAY))) as archive:
        (name,) = (each for each in archive.namelist() if "diagnoses" in each)
        assert b"Quillfeather" in archive.read(name)
    erase(listed, TESTER, "008", "Asked to be forgotten")
    assert listed.rows("SELECT DISTINCT wording FROM diagnoses ORDER BY 1") == [("HBV",), ("NASH",)]
