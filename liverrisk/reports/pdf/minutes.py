"""A tumour board's agenda and minutes, as PDF."""

import io
from collections.abc import Callable, Sequence

from liverrisk.records.facts.board import Case, CaseSheet, Meeting
from liverrisk.records.policy import Policy
from liverrisk.reports.pdf.page import Page

_IMAGE_MM = 42


def meeting_pdf(
    meeting: Meeting,
    cases: Sequence[tuple[Case, CaseSheet]],
    image: Callable[[str], bytes],
    policy: Policy,
    *,
    minutes: bool,
    simulated: bool,
) -> bytes:
    """A tumour board's agenda or, with `minutes`, its minutes, as a PDF.

    Each case has its own page, which can be filed in that patient's notes. `image` gives a stored
    image's bytes from its SHA-256.
    """
    kind = (
        "Agenda" if not minutes else "Minutes" if meeting.signed_by else "DRAFT minutes, not signed"
    )
    title = f"{kind}: {meeting.title}, {meeting.date}"
    signature = meeting.signature if minutes else ""
    page = Page(policy, simulated=simulated, margin_mm=15)
    page.paragraph(title, 15, bold=True, after_mm=3)
    if meeting.attendees:
        page.paragraph(f"Present: {'; '.join(meeting.attendees.splitlines())}", 9.5, after_mm=3)
    if cases:
        page.grid(
            [_summary(number, *each, minutes=minutes) for number, each in enumerate(cases, 1)], 8.5
        )
    page.paragraph(signature, 9.5, bold=True)
    marked = "SIMULATED DATA. " if simulated else ""
    for case, sheet in cases:
        page.running_title = ""
        page.add_page()
        page.running_title = f"{marked}{sheet.name} ({sheet.patient_id}), continued. {title}"
        page.paragraph(f"{marked}{title}. {signature}", 7.5, after_mm=2)
        _write_case(page, case, sheet, image)
        if minutes:
            _write_decision(page, case)
    return page.to_bytes()


def _summary(number: int, case: Case, sheet: CaseSheet, *, minutes: bool) -> dict[str, str]:
    """A case's row in the table of all cases. The minutes add its decision."""
    decision = case.notes.decision
    row = {
        "Case": f"{number}. {sheet.name} ({sheet.patient_id})",
        "Question": case.notes.question,
        "Stage": sheet.stage,
    }
    return row | ({"Decision": decision.plan if decision else "None yet"} if minutes else {})


def _write_case(page: Page, case: Case, sheet: CaseSheet, image: Callable[[str], bytes]) -> None:
    page.paragraph(sheet.name, 14, bold=True)
    page.paragraph(f"{sheet.identity} · records as of {sheet.as_of}", 8.5, after_mm=2)
    _section(page, "Question", [case.notes.question])
    told = sheet.presentation
    _section(page, "History", [told.history, *sheet.history])
    for heading, text in (("Comorbidities", told.comorbidities), ("Wishes", told.wishes)):
        if text:
            _section(page, heading, [text])
    scores = [". ".join(filter(None, [e, sheet.score_inputs.get(e)])) for e in sheet.function]
    _section(page, "Liver function", scores)
    if sheet.portal_evidence:
        _section(page, "Portal pressure and bilirubin", ["; ".join(sheet.portal_evidence)])
    _section(page, "AFP", ["; ".join(sheet.afp)])
    page.paragraph(sheet.study, 9.5, bold=True)
    if sheet.lesions:
        page.grid([each.cells for each in sheet.lesions], 7.5)
    if sheet.images:
        if page.will_page_break(_IMAGE_MM + 6):
            page.add_page()
        for place, each in enumerate(sheet.images):
            left = page.l_margin + place * (_IMAGE_MM + 3)
            page.image(
                io.BytesIO(image(each.sha256)),
                left,
                page.y,
                _IMAGE_MM,
                _IMAGE_MM,
                keep_aspect_ratio=True,
            )
        page.ln(_IMAGE_MM + 1)
        page.paragraph("; ".join(each.caption for each in sheet.images), 7, after_mm=2)
    criteria = "; ".join(f"{name}: {result}" for name, result in sheet.criteria.items())
    _section(
        page,
        sheet.stage,
        [
            sheet.first_option and f"First option: {sheet.first_option}.",
            sheet.response and f"mRECIST: {sheet.response}",
            "; ".join(sheet.lesion_responses) and f"LR-TR: {'; '.join(sheet.lesion_responses)}",
            sheet.remnant,
            criteria,
            "; ".join(sheet.basis),
        ],
    )
    if sheet.lacks:
        _section(page, "Lacking", ["; ".join(each.rstrip(".") for each in sheet.lacks)])


def _write_decision(page: Page, case: Case) -> None:
    if decision := case.notes.decision:
        diagnosis = f"Diagnosis: HCC, dated {decision.hcc_on}." if decision.hcc_on else ""
        _section(page, f"Decision: {decision.plan}", [decision.reasons, diagnosis])
        if decision.tasks:
            page.grid(
                [
                    {"Action": each.text, "Owner": each.owner, "By": str(each.due)}
                    for each in decision.tasks
                ],
                8.5,
            )
    for addendum in case.addenda:
        _section(page, f"Addendum of {addendum.date}, by {addendum.author}", [addendum.text])


def _section(page: Page, heading: str, lines: Sequence[str]) -> None:
    page.paragraph(heading, 9.5, bold=True, after_mm=0)
    page.paragraph("\n".join(filter(None, lines)) or "–", 8.5, after_mm=2)
