"""HL7 v2: each result is read as the standard means it, and every message is accounted for."""

import pytest

from tests.support.common import bring, labs, reasons
from tests.support.lab_messages import (
    message,
    msh,
    obr,
    obx,
    on_sample_day,
    oru,
    pid,
    previewed,
    segment,
    send,
    spm,
)

ALBUMIN = {"test": "ALB^Albumin^L", "unit": "g/L"}
BOM = "\ufeff"

READ_AS = {
    "a decimal point": (oru("1.234"), "1.234"),
    "a structured number": (oru("<^10", kind="SN"), "<10"),
    "text, with Windows line ends": (oru("<10", kind="ST").replace("\r", "\r\n"), "<10"),
    "network framing": ("\x0b" + oru() + "\x1c\r", "8"),
    "UTF-16": (oru().encode("utf-16"), "8"),
    "other delimiters": (oru().replace("|", "#").replace("^", "$"), "8"),
    "above the assay's scale": (oru("1210", flag=">"), ">1210"),
    "below its scale, among other flags": (oru("2", flag="L~<^Off scale low^HL70078"), "<2"),
    "a high flag is no sign": (oru("40", flag="HH"), "40"),
    "highlighted": (oru("\\H\\480\\N\\", kind="ST"), "480"),
    "the coding system LOINC": (oru(test="1834-1^Marker 1^LOINC"), "8"),
    "LOINC as the second code": (oru(test="M1^Marker 1^L^1834-1^^LN"), "8"),
    "a unit with a local code": (oru(unit="U17^ng/mL^L"), "8"),
    "a time to the hour": (oru(order=obr(taken="2025030408")), "8"),
    "a late evening, far west": (oru(order=obr(taken="20250304233000-0800")), "8"),
    "the result's time in OBX-14": (oru(time="20250310101500"), "8"),
    "only OBX-14": (oru(order=obr(taken=""), time="20250304083000"), "8"),
    "the specimen's time": (oru(order=obr(taken="20250301")) + spm(taken="202503040830"), "8"),
    "a blood site in OBR-15": (oru(order=obr(more={15: "^^^LA&Left arm"})), "8"),
    "SNOMED serum": (oru() + spm("119364003^^SCT"), "8"),
    **{f"status {status}": (oru(status=status), "8") for status in "ABVU"},
}


@pytest.mark.parametrize("case", READ_AS)
def test_a_result_is_read(registry, case):
    text, expected = READ_AS[case]
    assert previewed(registry, text) == (on_sample_day(expected), "")


REFUSED = {
    "two values in one field": (oru("12~480"), "12 ~ 480"),
    "two components in a number": (oru("12^480"), "not a number"),
    "a range": (oru("^10^-^20", kind="SN"), "not a number"),
    "a code is no number": (oru("260415000^^SCT", kind="CWE"), "not a number"),
    "a stray escape character": (oru("4\\80"), "not a number"),
    "signs that disagree": (oru("<^2", kind="SN", flag=">"), "both"),
    "another date of birth": (oru(patient=pid(more={7: "19700101"})), "date of birth"),
    "another name": (oru(patient=pid(name="Other^Person")), "name"),
    "no patient": (message(msh(), obr(), obx()), "no patient id"),
    "cut in a number": (oru("480").partition("80|")[0], "cut short"),
    "cut before the results": (oru().partition("\rOBX")[0], "cut short"),
    "blood and ascites in one order": (
        oru("11", **ALBUMIN) + message(spm(), spm("PAFL^Ascitic fluid")),
        "both blood and another fluid",
    ),
    "a liver test in an order message": (oru(header=msh("OML^O21")), "quotes a liver test"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_doubtful_result_is_refused(registry, case):
    text, reason = REFUSED[case]
    results, refusals = previewed(registry, text)
    assert (results, reason in refusals) == ([], True), refusals


NOT_BLOOD = {
    "urinalysis": message(obr(panel="UA^Urinalysis^L")),
    "a urinalysis code": message(obr(panel="24356-8^UA^LN")),
    "the panel's second name": message(obr(panel="X1^^L^X2^Ascitic fluid^99A")),
    "OBR-15's text": message(obr(more={15: "X7&Ascitic fluid&L"})),
    "OBR-15's free text": message(obr(more={15: "^^Pleural fluid"})),
    "OBR-15's site": message(obr(more={15: "SER^^^Peritoneal"})),
    "an OBX that names the fluid": message(obr(), obx("Ascites", test="FT^Fluid type", kind="ST")),
}


@pytest.mark.parametrize("case", NOT_BLOOD)
def test_another_fluid_is_left_out(registry, case):
    summary = send(
        registry, message(msh(), pid()) + NOT_BLOOD[case] + message(obx("11", **ALBUMIN))
    )
    assert (summary.refused, labs(registry)) == ([], [])
    assert summary.skipped == 1 + NOT_BLOOD[case].count("OBX")


@pytest.mark.parametrize("panel", ["Ur, Cr and electrolytes", "Ur/Cr", "Fluid and electrolytes"])
def test_a_blood_panel_that_sounds_like_a_fluid_is_read(registry, panel):
    send(registry, oru("80", order=obr(panel=f"UE^{panel}"), test="CR^Creatinine", unit="umol/L"))
    assert labs(registry) == on_sample_day("80", analyte="creatinine")


def test_an_order_with_two_fluids_gives_the_result_whose_code_says_blood(registry):
    results = (obx("35", test="1751-7^Albumin^LN", unit="g/L"), obx("9", test="1749-1^Albumin^LN"))
    summary = send(registry, message(msh(), pid(), obr(panel="G^Serum-ascites gradient"), *results))
    assert (summary.refused, labs(registry)) == ([], on_sample_day("35", analyte="albumin"))


@pytest.mark.parametrize(
    ("event", "layout"),
    [
        ("R21", ["orc", "obr", "obx", "spm"]),
        ("R22", ["spm", "obr", "orc", "obx"]),
        ("R24", ["obr", "orc", "spm", "obx"]),
    ],
)
def test_each_order_of_an_oul_message_has_its_own_specimen_and_status(registry, event, layout):
    def order(number, value, specimen="SER", control="RE"):
        parts = {
            "orc": f"ORC|{control}",
            "obr": obr(number),
            "spm": spm(specimen),
            "obx": obx(value),
        }
        return [parts[name] for name in layout]

    orders = [*order("R1", "11", "PAFL"), *order("R2", "310"), *order("R3", "5", control="CA")]
    assert send(registry, message(msh(f"OUL^{event}"), pid(), *orders)).refused == []
    assert labs(registry) == on_sample_day("310")


def test_each_patient_of_a_message_gets_their_own_results(registry):
    send(registry, message(msh(), pid(), obr(), obx("5"), pid("A2"), obr("R2"), obx("6")))
    assert (labs(registry), labs(registry, "A2")) == (on_sample_day("5"), on_sample_day("6"))


def test_an_earlier_result_sent_with_an_order_keeps_its_own_date(registry):
    send(registry, message(msh(), pid(), obr(), obx("5", time="20240901"), obx("8")))
    assert labs(registry) == [("2024-09-01", "afp", "5"), *on_sample_day("8")]


@pytest.mark.parametrize("end", ["\r", ""])
def test_joined_files_lose_no_message(registry, end):
    files = [oru(f"{day}", order=obr(f"R{day}", taken=f"2025030{day}")) for day in (1, 2, 3)]
    files.insert(2, message(msh("SIU^S12"), pid()))
    summary = send(registry, "".join(BOM + text.rstrip() + end for text in files))
    assert (summary.stored, summary.skipped, summary.refused) == (3, 1, [])


def test_a_damaged_message_costs_only_itself(registry):
    summary = send(registry, "MSH|^~\\&\r" + message(pid(), obx("5")) + oru())
    assert "damaged" in reasons(summary)
    assert labs(registry) == on_sample_day("8")


@pytest.mark.parametrize("use", ["T", "D", "T^A"])
def test_training_and_debugging_messages_are_left_out_unless_asked_for(registry, use):
    text = oru(header=msh(use=use))
    assert (send(registry, text).skipped, labs(registry)) == (1, [])
    send(registry, text, answers={"training_messages": "store"})
    assert labs(registry) == on_sample_day("8")


@pytest.mark.parametrize("status", "BUV")
def test_a_change_of_status_alone_leaves_the_value(registry, status):
    summary = send(registry, oru("8", "P"), oru("", status))
    assert (summary.refused, summary.skipped, labs(registry)) == ([], 1, on_sample_day("8"))


LISTED = {
    "a report in notes": (message(msh(), pid(), obr(), "NTE|1||LI-RADS 4"), "LI-RADS 4"),
    "a report with a line break in it": (oru("Lesion.\nLR-M", test="T", kind="TX"), "LR-M"),
    "an attached report": (oru("^AP^PDF^Base64^JVBERi0=", test="D", kind="ED"), "written report"),
    "a document": (message(msh("MDM^T02"), pid(), obx("HCC", test="T", kind="TX")), "report"),
    "a merge": (message(msh("ADT^A40"), pid(), "MRG|A2^^^HOSP^MR"), "merged patient “A2”"),
}


@pytest.mark.parametrize("case", LISTED)
def test_what_needs_a_person_is_listed_beside_the_results(registry, case):
    text, reason = LISTED[case]
    results, refusals = previewed(registry, oru(order=obr("R9")) + text)
    assert reason in refusals
    assert "“007”" in refusals
    assert results == on_sample_day("8")


def test_a_death_in_a_result_message_is_listed_and_the_result_is_kept(registry):
    assert "died" in reasons(send(registry, oru(patient=pid(more={30: "Y"}))))
    assert labs(registry) == on_sample_day("8")


def test_a_laboratory_comment_is_not_taken_for_a_report(registry):
    comment = obx("AFP can be raised in liver cancer.", test="C^Comment", kind="TX")
    assert send(registry, oru() + message(comment, "NTE|1||Liver clinic")).refused == []


def test_stiffness_is_read_from_an_imaging_report(registry):
    order = obr(panel="F^FibroScan", more={15: "Liver", 24: "RAD"})
    send(registry, oru("14.2", order=order, test="77615-3^E^LN", unit="kPa"))
    assert labs(registry) == on_sample_day("14.2", analyte="stiffness")


@pytest.mark.parametrize(
    ("trailers", "problem"),
    [
        (["BTS|1", "FTS|1"], ""),
        (["BTS", "FTS"], ""),
        (["BTS|3", "FTS|1"], "counts 3 messages in the batch, but it has 1"),
        (["BTS|1", "FTS|2"], "counts 2 batches in the file, but it has 1"),
        (["BTS|1"], "no trailer"),
    ],
)
def test_a_batch_is_checked_against_its_trailers(registry, trailers, problem):
    headers = message(segment("FHS", {1: "^~\\&"}), segment("BHS", {1: "^~\\&"}))
    summary = send(registry, headers + oru() + message(*trailers))
    assert (problem in reasons(summary), len(summary.refused)) == (True, int(bool(problem)))
    assert labs(registry) == on_sample_day("8")


def test_each_message_is_decoded_as_it_declares(empty):
    people = {
        "Ś1": ("8859/2", "iso8859-2"),
        "Δ2": ("8859/7", "iso8859-7"),
        "功3": ("BIG-5", "big5"),
    }
    bring(empty, "patient_id,sex\n" + "".join(f"{each},male\n" for each in people))
    joined = b"".join(
        oru(header=msh(charset=declared), patient=pid(each)).encode(encoding)
        for each, (declared, encoding) in people.items()
    )
    assert send(empty, joined).refused == []
    assert [labs(empty, each) for each in people] == [on_sample_day("8")] * 3


@pytest.mark.parametrize(("charset", "reason"), [("UNICODE UTF-8", "not utf-8"), ("X-9", "X-9")])
def test_bytes_that_do_not_fit_the_declared_character_set_are_refused(registry, charset, reason):
    text = oru(header=msh(charset=charset), patient=pid(name="Müller^Test"))
    assert reason in reasons(send(registry, text.encode("cp1252")))
    assert labs(registry) == []
