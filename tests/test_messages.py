"""HL7 v2 and FHIR."""

import json
from itertools import permutations

import pytest

from tests.support import bring, labs, reasons


def hl7(
    value="8.0",
    status="F",
    kind="NM",
    order="R1",
    issued="20250305",
    born="19610314",
    obr="F",
    obx=True,
):
    segments = [
        f"MSH|^~\\&|LAB||||{issued}||ORU^R01|1|P|2.5.1",
        f"PID|1||555^^^NAT^SS~007^^^HOSP^MR||Test^One||{born}",
        f"OBR|1||{order}|1834-1|||20250304233000-0800" + "|" * 18 + obr,
        f"OBX|1|{kind}|A1^Fetoprotein^L^1834-1^AFP^LN||{value}|ng/mL|||||{status}",
    ]
    return "\r".join(segments if obx else segments[:-1]) + "\r"


def fhir(status="final", report_status="final", **value):
    observation = {
        "resourceType": "Observation",
        "id": "o1",
        "status": status,
        "code": {"coding": [{"system": "http://loinc.org", "code": "1834-1"}]},
        "subject": {"reference": "urn:uuid:p"},
        "effectiveDateTime": "2025-03-04T00:30:00+11:00",
        **(value or {"valueQuantity": {"value": 8, "code": "ng/mL"}}),
    }
    patient = {"resourceType": "Patient", "id": "x", "identifier": [{"value": "007"}]}
    report = {
        "resourceType": "DiagnosticReport",
        "status": report_status,
        "result": [{"reference": "Observation/o1"}],
    }
    entries = [
        {"fullUrl": "urn:uuid:p", "resource": patient},
        {"resource": report},
        {"resource": observation},
    ]
    return json.dumps({"resourceType": "Bundle", "entry": entries})


def afp(text):
    return [("2025-03-04", "afp", text)]


def test_the_real_samples(empty, shared):
    bring(empty, "patient_id,birth_date\nPATID1234,1961-06-15\npat2,1950-01-01\n")
    summary = bring(
        empty, {path.name: path.read_bytes() for path in (shared / "data" / "labs").iterdir()}
    )
    assert (summary.stored, summary.refused) == (2, [])
    assert summary.skipped > 30
    assert labs(empty, "PATID1234") == [("2011-01-03", "platelets", "210")]
    assert labs(empty, "pat2") == [("2011-03-04", "platelets", "444")]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (hl7(), "8"),
        (hl7("1.234"), "1.234"),
        (hl7("<^10", kind="SN"), "<10"),
        (hl7("<10", kind="ST").replace("\r", "\r\n"), "<10"),
        ("\x0b" + hl7() + "\x1c\r", "8"),
        (fhir(), "8"),
        (fhir(valueString="<10 ng/mL"), "<10"),
        (fhir(valueQuantity={"value": 60500, "comparator": ">", "unit": "ng/mL"}), ">60500"),
    ],
)
def test_values_keep_their_comparator_and_local_date(registry, message, expected):
    assert bring(registry, {"message": message}).refused == []
    assert labs(registry) == afp(expected)


@pytest.mark.parametrize(
    "messages",
    list(
        permutations(
            [hl7("5", "P"), hl7("80", "C", issued="20250306"), hl7("8", "C", issued="20250307")]
        )
    ),
)
def test_the_last_correction_wins_in_any_order_of_arrival(registry, messages):
    for message in (*messages, hl7("800")):
        bring(registry, {"message": message})
    assert labs(registry) == afp("8")


@pytest.mark.parametrize(
    ("first", "then"),
    [
        (hl7(), hl7("", "X")),
        (hl7(), hl7("8.0", "W")),
        (hl7(), hl7(obr="X", obx=False)),
        (hl7("", "D"), hl7()),
        (fhir(), fhir("entered-in-error")),
        (fhir(), fhir(report_status="cancelled")),
    ],
)
def test_a_cancelled_result_no_longer_counts(registry, first, then):
    for message in (first, then, first):
        assert bring(registry, {"message": message}).refused == []
    assert labs(registry) == []


def test_cancelling_one_order_leaves_another(registry):
    bring(registry, {"batch": hl7() + hl7("35", order="R2") + hl7("", "X")})
    assert labs(registry) == afp("35")


def test_a_fhir_correction_supersedes(registry):
    bring(
        registry, {"a": fhir(), "b": fhir("corrected", valueQuantity={"value": 9, "code": "ug/L"})}
    )
    assert labs(registry) == afp("9")


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        (hl7(born="19700101"), "date of birth"),
        (hl7("^10^-^20", kind="SN"), "not a number"),
        (hl7().replace("ORU^R01", "ADT^A01"), "Only results"),
        (fhir()[:-30], "cut short"),
        (hl7().partition("8.0")[0] + "8", "cut short"),
        (hl7().replace("555^^^NAT^SS", "A2^^^OTHER^MR"), "several patients"),
        (
            fhir().replace('"reference": "urn:uuid:p"', '"reference": "Patient/7/_history/2"'),
            "server id 7",
        ),
        (fhir(dataAbsentReason={"text": "Haemolysed"}), "Haemolysed"),
        ('{"resourceType": "Observation"}', "FHIR R4"),
    ],
)
def test_refusals(registry, message, reason):
    assert reason in reasons(bring(registry, {"message": message}))
    assert labs(registry) == []


def test_amendments_follow_the_order_number_and_the_time_of_issue(registry):
    redated = hl7("45", "C", issued="20250309").replace("20250304233000", "20250303100000")
    for message in (hl7("450"), hl7("450", "W", issued="20250306"), redated):
        bring(registry, {"message": message})
    assert labs(registry) == [("2025-03-03", "afp", "45")]


def test_other_messages_and_other_fluids_in_a_batch_are_passed_over(registry):
    ascites = hl7("12", order="R2").replace("|1834-1|", "|X^Ascitic fluid|")
    platelets = hl7("15", order="R3").replace("1834-1^AFP", "777-3^PLT").replace("ng/mL", "10^4/uL")
    summary = bring(registry, {"batch": hl7().replace("ORU^R01", "ADT^A01") + ascites + platelets})
    assert (summary.refused, labs(registry)) == ([], [("2025-03-04", "platelets", "150")])
