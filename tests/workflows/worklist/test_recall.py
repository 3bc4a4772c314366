"""Recalling many patients at once: their order, their letters, their contacts, and undoing it."""

import io
from dataclasses import replace
from datetime import date, time, timedelta

import pypdf
import pypdfium2
import pytest

from liverrisk.records.access import Actor, Role
from liverrisk.records.conventions import DateOrder, Paper
from liverrisk.records.errors import RefusedError
from liverrisk.records.facts.actions import Channel, ContactOutcome
from liverrisk.records.facts.appointments import Slot
from liverrisk.records.facts.tumour import Therapy
from liverrisk.records.letters import Examination
from liverrisk.records.policy import Policy
from liverrisk.records.worklist import Column, Filter, Order
from liverrisk.reports.letters import built_in_template, name_as_written
from liverrisk.reports.pdf.letters import letters_pdf
from liverrisk.workflows.patients import edit_patient
from liverrisk.workflows.policy import set_policy
from liverrisk.workflows.worklist import browsing
from liverrisk.workflows.worklist.actions import Contact
from liverrisk.workflows.worklist.bulk import Bulk
from liverrisk.workflows.worklist.entries import ESCALATED, NEEDS_ACTION, refresh
from liverrisk.workflows.worklist.letters import Letters, save_template
from liverrisk.workflows.worklist.risks import refresh_risks
from tests.support.clinic import PHONED, afp, follow_up, next_step, overdue_clinic, recorder
from tests.support.common import LAB_HEADER, TESTER, TODAY, bring, history

ROUTINE = Examination.ULTRASOUND_AND_AFP


def listed(registry, *marks, today=TODAY, **filters):
    refresh(registry, today)
    refresh_risks(registry, today)
    return browsing.page_of_rows(registry, Filter(marks or NEEDS_ACTION, **filters), 1)


def select_all(registry, today=TODAY):
    listed(registry, today=today)
    bulk = Bulk(registry, TESTER, today)
    return bulk, bulk.look_at(browsing.first_keys(registry, Filter(NEEDS_ACTION)))


def pages_of(pdf):
    return [
        " ".join(each.extract_text().split()) for each in pypdf.PdfReader(io.BytesIO(pdf)).pages
    ]


def letter(registry, today=TODAY):
    return Letters(registry).letter(history(registry).patient, next_step(registry, today), today)


def edit(registry, **details):
    edit_patient(registry, TESTER, history(registry).patient, details, TODAY, since=None)


def test_positives_come_first_in_any_order_and_then_the_highest_risk(empty):
    by_risk = overdue_clinic(empty, 5, TODAY)
    bring(empty, f"{LAB_HEADER}{by_risk[3]},2026-06-01,AFP,90,ng/mL\n")
    positive = by_risk.pop(3)
    assert listed(empty)["patient_id"].tolist() == [positive, *by_risk]
    lowest_first = listed(empty, order=Order(Column.RISK, is_reversed=True))
    assert lowest_first["patient_id"].tolist() == [positive, *reversed(by_risk)]
    for column in Column:
        assert listed(empty, order=Order(column, is_reversed=True))["patient_id"][0] == positive


def test_labs_too_old_for_a_risk_do_not_send_a_patient_to_the_end(empty):
    by_risk = overdue_clinic(empty, 3, TODAY)
    bring(empty, "patient_id,birth_date,sex,aetiology,cirrhosis\nOLD,1945-01-01,M,alcohol,yes\n")
    results = ("platelets,60,10^9/L", "albumin,30,g/L", "bilirubin,30,umol/L")
    bring(empty, LAB_HEADER + "".join(f"OLD,2023-05-01,{each}\n" for each in results))
    rows = listed(empty)
    assert rows["patient_id"].tolist() == ["OLD", *by_risk]
    assert rows["last_amap"][0].endswith("on 2023-05-01")


def test_a_batch_of_letters_is_logged_reprinted_and_undone_as_one(empty):
    by_risk = overdue_clinic(empty, 3, TODAY)
    bulk, selected = select_all(empty)
    assert bulk.print_letters(selected) == 3
    (past,) = bulk.recent()
    pages = pages_of(bulk.letters_of(past))
    assert [f"Our reference: {e} " in page for e, page in zip(by_risk, pages, strict=True)] == [
        True
    ] * 3
    assert set(listed(empty)["last_contact_text"]) == {"letter, sent"}
    with pytest.raises(RefusedError, match="just changed"):
        bulk.print_letters(selected)  # From a second tab.
    assert {each.why_no_letter(TODAY) for each in select_all(empty)[1]} == {
        "a letter is already logged today"
    }
    bulk.undo(past)
    assert (bulk.recent(), listed(empty)["contacts"].sum()) == ([], 0)
    with pytest.raises(RefusedError, match="just undone"):
        bulk.undo(past)


def test_nothing_is_saved_if_one_patient_has_died_meanwhile(empty):
    by_risk = overdue_clinic(empty, 3, TODAY)
    bulk, selected = select_all(empty)
    bring(empty, f"patient_id,date,event\n{by_risk[1]},2026-06-01,death\n")
    with pytest.raises(RefusedError, match=by_risk[1]):
        bulk.print_letters(selected)
    assert bulk.recent() == []
    assert bulk.print_letters(bulk.look_at([each.row for each in selected])) == 2


def test_undoing_an_assignment_restores_the_earlier_owner(registry):
    follow_up(registry).assign("Nurse A", None)
    bulk, selected = select_all(registry)
    assert bulk.assign(selected, "Nurse B") == 2
    assert set(listed(registry)["owner"]) == {"Nurse B"}
    bulk.undo(*bulk.recent())
    assert follow_up(registry).plan().owner == "Nurse A"


def test_a_viewer_can_do_none_of_it(registry):
    _, selected = select_all(registry)
    with pytest.raises(RefusedError, match="clinician"):
        Bulk(registry, Actor("V", Role.VIEWER), TODAY).log_contacts(selected, PHONED)


def test_the_call_sheet_keeps_a_name_as_text(registry):
    edit(registry, name="=1+1", phone="555 0100")
    bulk, selected = select_all(registry)
    bulk.log_contacts(selected, PHONED)
    lines = bulk.call_sheet([each.row for each in selected]).decode("utf-8-sig").splitlines()
    assert lines[1].startswith(""""007","'=1+1","555 0100",""")
    assert "2026-06-30 phone call, no answer: Phoned" in lines[1]


@pytest.mark.parametrize(
    ("attempts", "expected"),
    [
        ([(-3, "no answer"), (-2, "message left"), (-1, "no answer")], "Not reached"),
        ([(-1, "no answer")] * 3, None),
        ([(-4, "no answer"), (-3, "reached"), (-2, "no answer"), (-1, "no answer")], None),
        ([(-40, "sent"), (-20, "sent"), (-13, "sent")], None),
        ([(-40, "sent"), (-20, "sent"), (-14, "sent")], "Not reached"),
        ([(-1, "declined")], "declined on 2026-06-29"),
    ],
)
def test_repeated_failures_escalate_until_there_is_a_booking(registry, attempts, expected):
    for days, outcome in attempts:
        then = TODAY + timedelta(days)
        contact = Contact(Channel.PHONE, ContactOutcome(outcome))
        follow_up(registry, then).note_contact(next_step(registry, then), contact)
    notes = listed(registry, ESCALATED)["notes"].tolist()
    assert [expected in each for each in notes] == ([True] if expected else [])
    follow_up(registry).book(next_step(registry), TODAY)
    assert listed(registry, ESCALATED).empty


def test_a_letter_names_the_test_the_time_and_the_place(registry):
    edit(registry, name="MCDONALD, ANNE", address="1 Test Street, Town")
    assert "You are due for your regular liver ultrasound and blood test." in letter(registry).text
    assert "done by" not in letter(registry).text
    follow_up(registry).book(next_step(registry), date(2026, 7, 3), Slot(time(9, 5), "Room {id}"))
    set_policy(registry, TESTER, Policy(date_order=DateOrder.MONTH_FIRST), TODAY)
    text = letter(registry).text
    assert text.startswith("Anne McDonald\n1 Test Street\nTown\n\nJune 30, 2026\n")
    assert "Date: July 3, 2026\nTime: 9:05 am\nPlace: Room {id}\n" in text
    assert "no record that it took place" in letter(registry, date(2026, 7, 4)).text


def test_a_letter_has_the_time_and_place_that_the_hospital_booked(registry):
    header = "MRN,Appt Date,Time,Procedure,Location\n"
    bring(registry, f"{header}007,2026-07-20,14:30,US liver,Imaging 2\n")
    assert "Date: 20 July 2026\nTime: 14:30\nPlace: Imaging 2" in letter(registry).text


def test_letters_about_a_result_or_a_treatment_are_not_for_a_regular_check(registry):
    afp(registry, "05-01", 25)
    assert letter(registry).examination is Examination.DIAGNOSTIC_CT_OR_MRI
    assert "AFP" not in letter(registry).text
    recorder(registry).treatment(TODAY, Therapy.TACE, "", date(2026, 8, 10), "Dr T")
    step = follow_up(registry).plan().steps[-1]
    text = Letters(registry).letter(history(registry).patient, step, TODAY).text
    assert "how well your treatment has worked" in text
    assert "It should be done by 10 August 2026." in text
    assert "regular" not in text


def test_a_patient_gets_their_own_language_or_else_english(registry):
    bring(registry, "MRN,Cirrhosis,Preferred Language\n007,yes,CHINESE\n")
    assert letter(registry).language == "English"
    chinese = replace(
        built_in_template(ROUTINE), body="{name}您好：\n{appointment}", to_book="请预约肝脏超声。"
    )
    save_template(registry, TESTER, ROUTINE, "chinese", chinese, None)
    assert letter(registry).text.endswith("2026-06-30\n\nTest Müller您好：\n请预约肝脏超声。")
    with pytest.raises(RefusedError, match="just changed"):
        save_template(registry, TESTER, ROUTINE, "Chinese", chinese, None)
    save_template(registry, TESTER, ROUTINE, "Chinese", None, chinese)
    assert letter(registry).language == "English"


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"body": "{appointment} {name.__class__}"}, "not a field"),
        ({"body": "Dear {name"}, "not one of a pair"),
        ({"body": "Dear {name}"}, "needs {appointment}"),
        ({"booked": "On {date} at {time}."}, "lines apart"),
        ({"to_book": "On {date}"}, "not a field"),
    ],
)
def test_a_template_that_would_mislead_is_refused(registry, change, reason):
    with pytest.raises(RefusedError, match=reason):
        save_template(
            registry,
            TESTER,
            ROUTINE,
            "English",
            replace(built_in_template(ROUTINE), **change),
            None,
        )


@pytest.mark.parametrize(
    ("stored", "written"),
    [
        ("O'BRIEN,MARY K", "Mary K O'Brien"),
        ("SMITH^JOHN^A^^", "John A Smith"),
        ("SMITH, DeShawn", "DeShawn Smith"),
        ("van der Berg, Piet", "Piet van der Berg"),
        ("NGUYEN VAN AN", "Nguyen Van An"),
        ("Jane de la Cruz", "Jane de la Cruz"),
        ("王^小明", "王 小明"),
    ],
)
def test_a_name_is_written_as_a_person_would(stored, written):
    assert name_as_written(stored) == written


@pytest.mark.parametrize(
    "word", ["肝臟", "肝脏", "かんぞう", "간장", "كبد", "جگر ہے", "כבד", "यकृत", "যকৃৎ", "ตับ", "ጉበት"]
)
def test_each_script_is_drawn_and_not_replaced(word):
    def drawn(text):
        pdf = letters_pdf([text], Policy(), simulated=False)
        assert "□" not in pages_of(pdf)[0]
        with pypdfium2.PdfDocument(pdf) as document:
            return document[0].render().to_numpy().tobytes()

    assert len({drawn(word), drawn(word[::-1]), drawn("")}) == 3


@pytest.mark.parametrize("name", ["王 小明", "김민수", "สมชาย", "राम", "محمد"])
def test_a_name_in_another_script_leaves_the_lines_after_it_as_they_are(name):
    pdf = letters_pdf([f"{name}\n12 Main St\n\n{name} Dear Sir"], Policy(), simulated=False)
    with pypdfium2.PdfDocument(pdf) as document:
        text = document[0].get_textpage().get_text_range()
    assert "12 Main St" in text
    assert "Dear Sir" in text


def test_a_phone_number_in_arabic_keeps_its_groups_in_order():
    pdf = letters_pdf(["اتصل على 555-123-4567 اليوم"], Policy(), simulated=False)
    with pypdfium2.PdfDocument(pdf) as document:
        page = document[0].get_textpage()
        lefts = [page.get_charbox(page.search(each).get_next()[0])[0] for each in "517"]
    assert lefts == sorted(lefts)


def test_a_batch_writes_no_letter_to_a_patient_who_has_declined(registry):
    follow_up(registry).note_contact(
        next_step(registry), Contact(Channel.PHONE, ContactOutcome.DECLINED, day=date(2026, 6, 29))
    )
    bulk, selected = select_all(registry)
    assert bulk.print_letters(selected) == 1
    assert bulk.patients_of(*bulk.recent()) == ["A2"]


def test_the_paper_is_the_clinics():
    pdf = letters_pdf(["A", "B"], Policy(paper=Paper.LETTER), simulated=True)
    sizes = [tuple(each.mediabox[2:]) for each in pypdf.PdfReader(io.BytesIO(pdf)).pages]
    assert sizes == [(612, 792)] * 2
    assert all("SIMULATED" in page for page in pages_of(pdf))
