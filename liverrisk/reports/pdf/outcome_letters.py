"""The letter that tells a patient's doctors what the tumour board decided."""

from collections.abc import Sequence

from liverrisk.records.facts.board import Case, Meeting
from liverrisk.records.policy import Policy
from liverrisk.reports.letters import name_as_written
from liverrisk.reports.pdf.letters import letters_pdf


def outcome_letters_pdf(
    meeting: Meeting, cases: Sequence[Case], policy: Policy, *, simulated: bool
) -> bytes:
    """A PDF with a letter for each case of a signed meeting, each on a new page."""
    return letters_pdf([_letter(meeting, case) for case in cases], policy, simulated=simulated)


def _letter(meeting: Meeting, case: Case) -> str:
    sheet, decision = case.notes.seen, case.notes.decision
    assert sheet
    assert decision
    told = sheet.presentation
    lesions = [
        f"Lesion {each.lesion}: {each.size}, {each.category}"
        + (", not counted as tumour." if each.counted is False else ".")
        for each in sheet.lesions
    ]
    paragraphs = [
        ["To the referring clinician, and the patient's own doctor"],
        [name_as_written(sheet.name), sheet.identity],
        [f"{meeting.title} discussed this patient on {meeting.date}. {case.notes.question}"],
        [told.history, _labelled("Comorbidities", told.comorbidities)],
        [f"{sheet.study}:", *lesions],
        [
            _labelled("Diagnosis", f"HCC, dated {decision.hcc_on}" if decision.hcc_on else ""),
            _labelled("Stage", sheet.stage),
            _labelled("Response by mRECIST", sheet.response),
            _labelled("Liver function", "; ".join(sheet.function)),
            sheet.remnant,
            _labelled("The patient's wishes", told.wishes),
        ],
        [_labelled("The board's decision", decision.plan), decision.reasons],
        [f"{each.text}: {each.owner}, by {each.due}." for each in decision.tasks],
        [f"Addendum of {each.date}, by {each.author}: {each.text}" for each in case.addenda],
        [f"Signed by {meeting.signed_by}, for the board."],
    ]
    return "\n\n".join(filter(None, ("\n".join(filter(None, each)) for each in paragraphs)))


def _labelled(label: str, text: str) -> str:
    return f"{label}: {text.rstrip('.')}." if text else ""
