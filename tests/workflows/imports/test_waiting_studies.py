"""A CT or MRI whose patient cannot be matched waits for a person, as an ultrasound image does."""

import pytest

from liverrisk.records.errors import RefusedError
from liverrisk.workflows.admin.patient_rights import erase
from liverrisk.workflows.ct.review import request_analyses, studies_of
from liverrisk.workflows.imports.forecast import forecast
from liverrisk.workflows.imports.matching import claim_of, differences, match_study, waiting_studies
from liverrisk.workflows.patient.corrections import withdraw_import
from tests.intake.test_ct_files import ct_slice
from tests.support.common import TESTER, TODAY, bring, history, preview_of, reasons
from tests.support.slices import mri_slice


def study(patient_id, **tags):
    return {f"{z}": ct_slice(z, patient_id=patient_id, **tags) for z in range(6)}


def filed(registry, patient_id="007"):
    return len(studies_of(registry, history(registry, patient_id).key))


def match(registry, patient_id="007", **why):
    (waiting,) = waiting_studies(registry)
    match_study(registry, TESTER, waiting["fact_id"].tolist(), patient_id, **why)


@pytest.mark.parametrize("patient_id", ["nobody", ""])
def test_it_is_held_once_and_counts_for_nobody_until_it_is_matched(registry, patient_id):
    assert forecast(registry, preview_of(registry, study(patient_id)), TODAY).counts.held == 6
    first, again = (bring(registry, study(patient_id)) for _ in range(2))
    assert (first.held, first.stored, first.refused, again.duplicates) == (6, 0, [], 6)
    assert "A CT of 6 slices" in first.holds[0].reason
    request_analyses(registry)
    assert (registry.rows("FROM jobs"), filed(registry)) == ([], 0)
    fact_ids = waiting_studies(registry)[0]["fact_id"].tolist()
    match(registry)
    assert (waiting_studies(registry), filed(registry)) == ([], 1)
    assert len(history(registry).ct_dates) == 1
    with pytest.raises(RefusedError, match="just dealt with"):
        match_study(registry, TESTER, fact_ids, "A2")
    assert bring(registry, study(patient_id)).duplicates == 6


def test_details_that_differ_need_a_reason_and_a_study_of_two_people_is_refused(registry):
    assert bring(registry, {"a": mri_slice((0, 0, 0), PatientBirthDate="19010101")}).held == 1
    with pytest.raises(RefusedError, match="1901-01-01"):
        match(registry)
    claim = claim_of(registry, waiting_studies(registry)[0]["sha256"].iloc[0])
    match(registry, despite=differences(registry, [claim], "007"), reason="Mistyped")
    assert (len(history(registry).mri_dates), history(registry).ct_dates) == (1, ())
    mixed = bring(registry, study("007") | {"x": ct_slice(9, PatientBirthDate="19010101")})
    assert (mixed.held, mixed.refused_count, "1901" in reasons(mixed)) == (0, 7, True)


def test_a_corrected_copy_is_filed_and_withdrawing_that_leaves_the_first_waiting(registry):
    first, second = bring(registry, study("nobody")), bring(registry, study("007"))
    assert (second.stored, waiting_studies(registry), filed(registry)) == (6, [], 1)
    withdraw_import(registry, TESTER, second.batch_id, "A trial")
    assert (len(waiting_studies(registry)), filed(registry)) == (1, 0)
    match(registry)
    withdraw_import(registry, TESTER, first.batch_id, "A trial")
    assert (waiting_studies(registry), filed(registry)) == ([], 0)


def test_a_misfiled_study_does_not_stay_filed_on_the_word_of_an_unmatched_copy(registry):
    wrong = bring(registry, study("007"))
    assert bring(registry, study("nobody")).duplicates == 6
    withdraw_import(registry, TESTER, wrong.batch_id, "The wrong patient")
    assert (waiting_studies(registry)[0]["header_id"].iloc[0], filed(registry)) == ("nobody", 0)


def test_erasure_takes_what_waits_under_their_id_and_what_was_matched_to_them(registry):
    bring(registry, study("nobody", PatientName="Alias^Ann"))
    claim = claim_of(registry, waiting_studies(registry)[0]["sha256"].iloc[0])
    match(registry, despite=differences(registry, [claim], "007"), reason="Her other name")
    bring(registry, {"a": mri_slice((0, 0, 0), PatientBirthDate="19010101")})
    bring(registry, {"a": mri_slice((0, 0, 1), patient_id="stranger", StudyInstanceUID="1.9")})
    erase(registry, TESTER, "007", "She asked")
    assert registry.rows("SELECT header_id FROM ct_slices") == [("stranger",)]
    assert registry.rows("SELECT count(*) FROM files") == [(1,)]
