"""What a visit shows and leaves: the tiles, varices, the timeline's events, and the note."""

from datetime import date

import pytest

from liverrisk.cli.patient_json import patient_document
from liverrisk.records.conventions import DateOrder, Units
from liverrisk.records.facts.endoscopies import Varices
from liverrisk.records.facts.tumour import Therapy
from liverrisk.records.policy import Policy
from liverrisk.workflows.patient.hepatitis_and_endoscopy import latest_findings
from liverrisk.workflows.patient.note import note_text
from liverrisk.workflows.patient.review import review
from liverrisk.workflows.patient.summary import headlines, timeline_of
from liverrisk.workflows.patients import edit_patient
from liverrisk.workflows.policy import set_policy
from tests.support.clinic import afp, ct, recorder, ultrasound
from tests.support.common import LAB_HEADER, TESTER, TODAY, bring, history

BLOODS = (
    *("bilirubin,0.9,mg/dL", "albumin,3.3,g/dL", "INR,1.1,", "creatinine,0.8,mg/dL"),
    *("sodium,139,mmol/L", "platelets,130,10^9/L", "AST,40,U/L", "ALT,36,U/L"),
)


def results(registry, *rows, on="2026-06-01"):
    bring(registry, LAB_HEADER + "".join(f"007,{on},{each}\n" for each in rows))


def edit(registry, **details):
    edit_patient(registry, TESTER, history(registry).patient, details, TODAY, since=None)


def tiles(registry):
    return {each.label: each for each in headlines(review(registry, "007", TODAY))}


def test_the_tiles_are_chosen_by_cirrhosis(registry):
    results(registry, *BLOODS, "stiffness,22,kPa")
    edit(registry, ascites="none", encephalopathy="none")
    shown = tiles(registry)
    assert (shown["Child-Pugh"].value, shown["Liver stiffness"].value) == ("A (6 points)", "22 kPa")
    assert "FIB-4" not in shown
    edit(registry, dialysis=False)
    assert shown["MELD 3.0"].value == f"≥{tiles(registry)['MELD 3.0'].value}"
    edit(registry, cirrhosis=None)
    assert {"Child-Pugh", "MELD 3.0", "FIB-4"} & set(tiles(registry)) == {"FIB-4"}


def test_the_note_is_in_the_clinics_conventions_and_the_json_is_not(registry):
    results(registry, *BLOODS)
    afp(registry, "06-01", 6)
    ultrasound(registry, "06-01")
    recorder(registry).comment(date(2026, 6, 2), "Drinks less.")
    before = patient_document(review(registry, "007", TODAY))
    set_policy(registry, TESTER, Policy(units=Units.US, date_order=DateOrder.MONTH_FIRST), TODAY)
    patient = review(registry, "007", TODAY)
    note = note_text(patient)
    for expected in (
        "Labs of 06/01/2026: Bilirubin 0.9 mg/dL; Albumin 3.3 g/dL (low); INR 1.1; Creatinine 0.8 "
        "mg/dL; Sodium 139 mmol/L; Platelets 130 ×10³/µL (low);",
        "Last scan: ultrasound, US-1, visualisation A, on 06/01/2026.",
        "6 ng/mL on 06/01/2026.",
        "NEXT STEP\nUltrasound and AFP, due 12/01/2026.",
        "06/02/2026, Test User: Drinks less.",
    ):
        assert expected in note
    assert "2026-" not in note
    assert patient_document(patient) == before


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ((4, 6, 8), "Rising 4.0 ng/mL a year, doubling in 12 months."),
        ((8, 6, 4), "Falling."),
        ((2, 2, 2.1), "Steady over the last three results."),
        ((9, 5.1, 6.5), "No clear trend over the last three results."),
    ],
)
def test_afps_trend_never_contradicts_its_last_change(registry, values, expected):
    for on, value in zip(("2025-06-01", "2025-12-01", "2026-06-01"), values, strict=True):
        afp(registry, on, value)
    assert tiles(registry)["AFP"].notes[-1] == expected


@pytest.mark.parametrize(
    ("rows", "details", "found", "expected"),
    [
        (("stiffness,19.9,kPa", "platelets,151,10^9/L"), {}, None, "can be deferred"),
        (("stiffness,20,kPa", "platelets,151,10^9/L"), {}, None, "endoscopy is advised"),
        (("stiffness,12,kPa", "platelets,150,10^9/L"), {}, None, "endoscopy is advised"),
        (("platelets,200,10^9/L",), {}, None, "no usable stiffness"),
        (
            ("stiffness,12,kPa", "platelets,200,10^9/L"),
            {"ascites": "mild or controlled"},
            None,
            "decompensated",
        ),
        (
            ("stiffness,12,kPa", "platelets,200,10^9/L"),
            {},
            Varices.SMALL,
            "beta-blocker; stiffness cannot",
        ),
        (
            ("stiffness,30,kPa", "platelets,90,10^9/L"),
            {},
            Varices.NONE,
            "screened within the past year",
        ),
    ],
)
def test_baveno_advice(registry, rows, details, found, expected):
    results(registry, *rows)
    if details:
        edit(registry, **details)
    if found:
        recorder(registry).endoscopy(date(2026, 3, 1), found, "")
    assert expected in latest_findings(review(registry, "007", TODAY))[-1]


def test_endoscopy_is_not_deferred_in_child_pugh_b(registry):
    edit(registry, ascites="none", encephalopathy="none")
    results(registry, "stiffness,15,kPa", "platelets,160,10^9/L")
    results(registry, "bilirubin,2,mg/dL", "albumin,3.5,g/dL", "INR,1.1,")
    patient = review(registry, "007", TODAY)
    assert latest_findings(patient)[-1].endswith("since Child-Pugh is B.")
    assert "deferred" not in patient.scores["baveno7"].result.meaning


def test_the_note_gives_a_cancer_and_earlier_varices(registry):
    ct(registry, "01-20", "LR-5", 22)
    recorder(registry).endoscopy(date(2025, 1, 5), Varices.LARGE, "")
    recorder(registry).endoscopy(date(2026, 3, 1), Varices.NONE, "")
    note = note_text(review(registry, "007", TODAY))
    assert "CANCER\nHCC, dated 2026-01-20." in note
    assert "Earlier: medium or large varices (2025-01-05)." in note


def test_no_advice_on_varices_without_advanced_disease(registry):
    edit(registry, cirrhosis=False)
    results(registry, "stiffness,6,kPa", "platelets,120,10^9/L")
    assert latest_findings(review(registry, "007", TODAY)) == []


def test_scans_treatments_and_liver_function_share_afps_time_axis(registry):
    results(registry, "bilirubin,10,umol/L", "albumin,40,g/L", on="2025-01-05")
    ultrasound(registry, "2025-01-05")
    ultrasound(registry, "01-05", 22)
    ct(registry, "01-20", "LR-5", 22)
    recorder(registry).treatment(date(2026, 3, 1), Therapy.TACE, "", date(2026, 4, 1), "Dr T")
    _, events, function, *_ = timeline_of(review(registry, "007", TODAY)).panels
    labels = {line.name: [point.label for point in line.points] for line in events.lines}
    assert labels == {"US": ["US-1", "US-3"], "CT/MRI": ["LR-5"], "Care": ["TACE"]}
    assert [point.text for point in function.lines[0].points] == ["-2.74, grade 1"]


def test_fast_and_asap(registry):
    edit(
        registry,
        aetiology=frozenset(["MASLD", "hepatitis B"]),
        birth_date=date(1966, 1, 1),
        sex="female",
    )
    results(registry, "stiffness,8,kPa", "CAP,250,dB/m", "AST,40,U/L")
    results(registry, "AFP,20,ng/mL", "PIVKA-II,100,mAU/mL")
    scores = review(registry, "007", TODAY).scores
    assert scores["fast"].text_with_group == "0.356, indeterminate"
    # By hand: -7.5771 + 2.7998 - 0.5761 + 1.2655 + 5.0896 = 1.0017.
    assert scores["asap"].text_with_group == "0.731, positive"
