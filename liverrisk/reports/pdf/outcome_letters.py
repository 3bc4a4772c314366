"""The letter that tells a patient's doctors what the tumour board decided."""

from collections.abc import Collection, Sequence

from liverrisk.records.facts.board import Case, LesionLine, Meeting
from liverrisk.records.facts.tumour import Lirads
from liverrisk.records.policy import Policy
from liverrisk.reports.letters import name_as_written
from liverrisk.reports.pdf.letters import letters_pdf

_CORRECTED = (
    "THE FINDINGS BELOW HAVE BEEN CORRECTED OR REMOVED SINCE THE MEETING. They are given as the "
    "board saw them, so ask the clinic before acting on this letter."
)


def outcome_letters_pdf(
    meeting: Meeting,
    cases: Sequence[Case],
    corrected_ids: Collection[str],
    policy: Policy,
    *,
    simulated: bool,
) -> bytes:
    """A PDF with a letter for each case of a signed meeting, each on a new page.

    `corrected_ids` are the patients whose findings have changed since, which their letters say.
    """
    letters = [_letter(meeting, case, case.patient_id in corrected_ids) for case in cases]
    titles = [f"Patient {case.patient_id}, continued" for case in cases]
    return letters_pdf(letters, policy, simulated=simulated, running_titles=titles)


def _letter(meeting: Meeting, case: Case, was_corrected: bool) -> str:
    sheet, decision = case.notes.seen, case.notes.decision
    assert sheet
    assert decision
    told = sheet.presentation
    paragraphs = [
        ["To the referring clinician, and the patient's own doctor"],
        [name_as_written(sheet.name), sheet.identity],
        [_CORRECTED if was_corrected else ""],
        [f"{meeting.title} discussed this patient on {meeting.date}."],
        [f"The question: {case.notes.question}"],
        [_labelled("The board's decision", decision.plan), decision.reasons],
        [f"Action: {each.text}; {each.owner}; by {each.due}." for each in decision.tasks],
        [f"Addendum of {each.date}, by {each.author}: {each.text}" for each in case.addenda],
        [told.history, *sheet.history, _labelled("Comorbidities", told.comorbidities)],
        [f"{sheet.study}:", *map(_lesion, sheet.lesions)],
        [
            _labelled("Diagnosis", f"HCC, dated {decision.hcc_on}" if decision.hcc_on else ""),
            _labelled("Stage", sheet.stage if sheet.basis else ""),
            _labelled("Response by mRECIST", sheet.response),
            _labelled("Response by LI-RADS", "; ".join(sheet.lesion_responses)),
            _labelled("Latest AFP", "".join(sheet.afp[-1:])),
            _labelled("Liver function", "; ".join(sheet.function)),
            _labelled("A resection that the board weighed", sheet.remnant),
            _labelled("The patient's wishes", told.wishes),
        ],
        [meeting.signature],
    ]
    return "\n\n".join(filter(None, ("\n".join(filter(None, each)) for each in paragraphs)))


def _lesion(line: LesionLine) -> str:
    what = line.why if line.category == Lirads.TREATED else line.category
    counted = " Not counted as tumour." if line.counted is False else ""
    return f"Lesion {line.lesion}: {line.size}. {what[0].upper()}{what[1:].rstrip('.')}.{counted}"


def _labelled(label: str, text: str) -> str:
    return f"{label}: {text.rstrip('.')}." if text else ""
