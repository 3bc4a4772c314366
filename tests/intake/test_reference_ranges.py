"""A laboratory's own reference range, from each kind of file, and the results that it marks."""

import json

import pytest

from liverrisk.workflows.patient.review import review
from tests.support.common import TODAY, bring
from tests.support.lab_messages import message, msh, obr, pid


def marked(registry):
    patient = review(registry, "007", TODAY)
    (lab,) = patient.history.labs
    return patient.lab_ranges.get(lab.fact_id), patient.abnormality(lab)


@pytest.mark.parametrize(
    ("value", "written", "expected"),
    [
        ("3.3", "3.2-4.8", ((32, 48), None)),
        ("3.3", "(3.4 – 5.0 g/dL)", ((34, 50), "low")),
        ("3,3", "3,2 to 4,8", ((32, 48), None)),
        ("3.3", "> OR = 3.3", ((33, None), None)),
        ("5.1", "<5", ((None, 50), "high")),
        ("<6", "3-5", ((30, 50), None)),
        ("3.3", "32-48 g/L", (None, "low")),
        ("3.3", "M 3.0-5.0 F 3.4-5.0", (None, "low")),
        ("3.3", "5-3", (None, "low")),
        ("4", "", (None, None)),
    ],
)
def test_a_tables_range_or_else_the_usual_one(registry, value, written, expected):
    header = "MRN;Date;Test;Result;Units;Reference Range\n"
    assert bring(registry, f"{header}007;2026-05-13;Albumin;{value};g/dL;{written}\n").stored == 1
    assert marked(registry) == expected


def test_limits_in_two_columns(registry):
    header = "MRN,Date,Test,Result,Units,REFERENCE_LOW,REFERENCE_HIGH\n"
    bring(registry, f"{header}007,2026-05-13,ALT,35,U/L,7,33\n")
    assert marked(registry) == ((7, 33), "high")


def test_hl7(registry):
    result = "OBX|1|NM|1834-1^AFP^LN||8|ng/mL|0.0-6.1|H|||F"
    bring(registry, {"a.hl7": message(msh(), pid(), obr(), result)})
    assert marked(registry) == ((0, 6.1), "high")


def test_fhir(registry):
    observation = {
        "resourceType": "Observation",
        "status": "final",
        "code": {"coding": [{"system": "http://loinc.org", "code": "1834-1"}]},
        "subject": {"identifier": {"value": "007"}},
        "effectiveDateTime": "2026-05-13",
        "valueQuantity": {"value": 8, "unit": "ng/mL"},
        "referenceRange": [{"high": {"value": 6.1, "unit": "ng/mL"}}],
    }
    bring(registry, {"a.json": json.dumps(observation)})
    assert marked(registry) == ((None, 6.1), "high")
