"""ADT messages: details, deaths and proposed merges."""

from datetime import date

import pytest

from liverrisk.intake.left_out import LeftOutRule
from liverrisk.workflows.admin import refiling
from liverrisk.workflows.admin.proposed_merges import proposed_merges
from liverrisk.workflows.imports import waiting
from liverrisk.workflows.patients import directory
from tests.support.common import TESTER, TODAY, bring, history, reasons
from tests.support.lab_messages import message, msh, pid

DIED = {29: "202504011030", 30: "Y"}


def adt(registry, patient="007", name="", fields=None, event="A08", sent="20250505", more=()):
    text = message(msh(f"ADT^{event}", sent), pid(patient, name, fields), *more)
    return bring(registry, {"adt.hl7": text})


def outcomes(registry):
    return [(str(each.date), str(each.event)) for each in history(registry).outcomes]


@pytest.mark.parametrize(
    ("phones", "phone"),
    [
        ("0191 555 0101^PRN^PH", "0191 555 0101"),
        ("1^PRN^FX~^PRN^CP^^44^191^5550101", "+44 191 5550101"),
    ],
)
def test_contact_details_follow_the_hospitals(registry, phones, phone):
    fields = {
        11: "^^Bonn^^^^BDL~1 High St^^Leeds^^LS1 1AA^^H",
        13: f"{phones}~^NET^Internet^t@example.org",
    }
    assert [adt(registry, "007", "MULLER^TEST", fields).stored for _ in range(2)] == [1, 0]
    patient = history(registry).patient
    assert (patient.name, patient.phone, patient.email) == ("Test Müller", phone, "t@example.org")
    assert patient.address == "1 High St, Leeds, LS1 1AA"


def test_gaps_are_filled_and_differences_refused(registry):
    bring(registry, "patient_id,cirrhosis\nB3,yes\n")
    adt(registry, "B3", "Roe^Jane^Q~Doe^Jane", {7: "19700102", 8: "F"})
    patient = history(registry, "B3").patient
    assert (patient.name, patient.birth_date, patient.sex) == (
        "Jane Q Roe",
        date(1970, 1, 2),
        "female",
    )
    assert "is not that of patient" in reasons(adt(registry, fields={7: "19610315"} | DIED))
    assert outcomes(registry) == []


def test_nobody_is_added(registry):
    summary = adt(registry, "55501", "Quixley^Z", DIED, event="A04")
    assert (summary.refused, list(summary.left_out)) == ([], [(LeftOutRule.OTHER_PATIENT, "ADT")])
    assert len(directory(registry)) == 2


def test_a_death_is_recorded_and_its_retraction_is_put_to_a_person(registry):
    assert adt(registry, fields=DIED).refused == []
    assert outcomes(registry) == [("2025-04-01", "death")]
    assert adt(registry, name="Müller", fields={30: "N"}, sent="20250320").refused == []
    assert "is alive, but their death is recorded" in reasons(adt(registry, fields={30: "N"}))


def test_a_death_with_no_date_gets_none(registry):
    adt(registry, fields={30: "Y"})
    assert (history(registry).patient.deceased, outcomes(registry)) == (True, [])


@pytest.mark.parametrize(("fields", "event"), [({29: "20250401", 30: "N"}, "A08"), (DIED, "A29")])
def test_a_death_in_doubt_is_left_to_a_person(registry, fields, event):
    assert "died on 2025-04-01" in reasons(adt(registry, fields=fields, event=event))
    assert outcomes(registry) == []


def test_a_merge_is_proposed_until_an_administrator_makes_it(registry):
    bring(registry, "patient_id,name\nT9,Test Müller\n")
    for _ in range(2):
        adt(registry, event="A40", more=["MRG|T9^^^HOSP^MR"])
    assert (proposed_merges(registry), len(directory(registry))) == ([("T9", "007")], 3)
    refiling.merge(registry, TESTER, "T9", "007", "As the hospital has", TODAY)
    assert proposed_merges(registry) == waiting.problems(registry) == []


@pytest.mark.parametrize(("event", "former"), [("A44", "A2^^^HOSP^MR"), ("A40", "007^^^HOSP")])
def test_not_every_mrg_is_a_merge(registry, event, former):
    assert adt(registry, fields={13: "0191"}, event=event, more=[f"MRG|{former}"]).refused == []
    assert (proposed_merges(registry), history(registry).patient.phone) == ([], "0191")
