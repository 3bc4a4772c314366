from datetime import timedelta

import pytest

from liverrisk.records.facts.findings import Event
from liverrisk.workflows.patient.liver_headlines import liver_headlines
from liverrisk.workflows.patient.recording import Recorder
from liverrisk.workflows.patient.review import review
from tests.support.common import LAB_HEADER, TESTER, TODAY, bring

SAMPLED = TODAY - timedelta(days=10)


@pytest.fixture
def steatotic(empty):
    """The published worked example: a diabetic man of 55, with AST 40, ALT 50 and platelets 180."""
    born = TODAY.replace(year=TODAY.year - 55) - timedelta(days=30)
    bring(empty, f"patient_id,birth_date,sex,aetiology,diabetes\nM1,{born},male,MASLD,yes\n")
    results = ("AST,40,U/L", "ALT,50,U/L", "Platelets,180,10^9/L")
    bring(empty, LAB_HEADER + "".join(f"M1,{SAMPLED},{each}\n" for each in results))
    return empty


def tiles(registry):
    """The label, value and notes of each figure on the state of the liver."""
    figures = liver_headlines(review(registry, "M1", TODAY))
    return [(each.label, each.value, each.notes) for each in figures]


def test_each_stronger_test_takes_the_lead_unless_it_is_outdated(steatotic):
    assert [each[:2] for each in tiles(steatotic)] == [("FIB-4", "1.73, indeterminate")]

    bring(steatotic, f"{LAB_HEADER}M1,{SAMPLED},Liver stiffness,12,kPa\n")
    scores = [f"Agile 3+ 0.784, high on {SAMPLED}.", f"Agile 4 0.212, low on {SAMPLED}."]
    _, (label, value, notes) = tiles(steatotic)
    assert (label, value, notes[1:]) == ("Fibrosis, by stiffness", "12 kPa", scores)

    recorder, long_ago = Recorder(steatotic, TESTER, "M1", TODAY), SAMPLED - timedelta(days=366)
    recorder.biopsy(long_ago, 1, None)
    assert tiles(steatotic)[1][2][1:] == [*scores, f"Biopsy F1 on {long_ago}."]
    recorder.biopsy(SAMPLED, 3, None)
    assert tiles(steatotic)[1][:2] == ("Fibrosis, by biopsy", "F3")

    recorder.outcome(TODAY, Event.TRANSPLANT)
    assert [each[:2] for each in tiles(steatotic)] == [("FIB-4", "No number")]


def test_a_low_result_never_contradicts_known_cirrhosis(steatotic):
    bring(steatotic, "patient_id,cirrhosis\nM1,yes\n")
    bring(steatotic, f"{LAB_HEADER}M1,{SAMPLED},Liver stiffness,4,kPa\n")
    Recorder(steatotic, TESTER, "M1", TODAY).biopsy(SAMPLED, 4, None)
    verdict = f"{SAMPLED}. Advanced disease: present, since cirrhosis is recorded."
    assert tiles(steatotic)[-1] == (
        "Liver stiffness",
        "4 kPa",
        [verdict, f"Biopsy F4 on {SAMPLED}."],
    )
