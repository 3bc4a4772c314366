"""Make the PDF of one patient's review, for the notes."""

from liverrisk.clinical.scores.agile import AGILE_3_PLUS, AGILE_4
from liverrisk.clinical.scores.elastography import BAVENO
from liverrisk.records.history import History
from liverrisk.reports.pdf.page import Page
from liverrisk.reports.pdf.printed_chart import as_png
from liverrisk.reports.risk_words import assumption_text
from liverrisk.risk.prediction import Prediction
from liverrisk.workflows.models.risk_json import risk_sentences
from liverrisk.workflows.patient.cautions import cautions
from liverrisk.workflows.patient.hepatitis_and_endoscopy import latest_findings
from liverrisk.workflows.patient.note import comment_text
from liverrisk.workflows.patient.review import Review
from liverrisk.workflows.patient.summary import headlines, identity, timeline_of
from liverrisk.workflows.patient.view_groups import ViewGroupTable, view_group_table

_FOOTER_MM = 13
_CHART_HEIGHT_MM = (100, 190)
"""With less room than the first, the chart goes on a page of its own."""
_TEXT_POINTS = 7.5


def review_pdf(review: Review) -> bytes:
    """A PDF of what the top of the patient page shows.

    It fits one page, unless much is open or in doubt.
    """
    page = Page(review.policy, simulated=review.simulated, margin_mm=13)
    _print_patient(page, review.history)
    _print_plan(page, review)
    if found := cautions(review):
        _heading(page, "Read with care")
        for caution in found:
            _line(page, caution.text)
    _print_figures(page, review)
    if table := view_group_table(review):
        _print_view_groups(page, table)
    _print_chart(page, review)
    return page.to_bytes()


def _line(page: Page, text: str, points: float = _TEXT_POINTS, *, bold: bool = False) -> None:
    page.paragraph(text, points, bold=bold, after_mm=0.4)


def _heading(page: Page, text: str) -> None:
    page.ln(1.5)
    _line(page, text, 9.5, bold=True)


def _print_patient(page: Page, history: History) -> None:
    _line(page, (history.patient.name or history.patient_id)[:60], 14, bold=True)
    _line(page, f"{identity(history)} · as of {history.day}", 8.5)
    page.running_title = f"{history.patient.name or ''} · ID {history.patient_id}".lstrip(" ·")


def _print_plan(page: Page, review: Review) -> None:
    day, planned = review.history.day, review.plan
    for step in planned.steps:
        _heading(page, f"{step.status(day)}: {step.text}")
        sentences = [step.reason(day), f"{step.rule}."]
        if step.owner:
            sentences.append(f"Owner: {step.owner}.")
        if step.attempts:
            sentences.append(f"Contacts: {step.contacts}, the last on {step.attempts[-1].date}.")
        _line(page, " ".join(sentences))
    for note in (*planned.notes, *planned.appointment_notes):
        _line(page, note)
    if planned.owner:
        _line(page, f"Owner: {planned.owner}.")


def _print_figures(page: Page, review: Review) -> None:
    _heading(page, "Latest figures")
    for figure in (figures := headlines(review)):
        _line(page, f"{figure.label}: {figure.value}. {' '.join(figure.lines)}")
    if words := risk_sentences(review.risk.in_units(review.policy.units)):
        if isinstance(latest := review.risk.latest, Prediction):
            words.insert(1, f"That is {assumption_text(latest)}.")
        _line(page, " ".join(words))
    said = {*(figure.score_key for figure in figures), AGILE_3_PLUS.key, AGILE_4.key, BAVENO.key}
    others = [
        f"{score.rule.name} {score.text_with_group}"
        for key, score in review.scores.items()
        if score.result and key not in said
    ]
    if others:
        _line(page, f"Other published scores: {'; '.join(others)}.")
    # A bare "ruled out" would not say what is ruled out.
    if (baveno := review.scores[BAVENO.key]).result:
        _line(page, f"{BAVENO.name}: {baveno.text}. {baveno.result.meaning}")
    if reports := review.history.reports:
        _line(page, f"Last scan: {reports[-1].text}, on {reports[-1].date}.")
    if findings := latest_findings(review):
        _line(page, " ".join(findings))
    for comment in review.history.comments[-1:]:
        _line(page, comment_text(comment))


def _print_view_groups(page: Page, table: ViewGroupTable) -> None:
    _heading(page, f"Ultrasound of {table.day}")
    rows = [
        (
            row.label,
            f"{row.images} (too few)" if row.has_too_few else str(row.images),
            *(f"{cell.value}, {cell.note}" if cell.note else cell.value for cell in row.scores),
        )
        for row in table.rows
    ]
    page.grid([dict(zip(table.columns, row, strict=True)) for row in rows], _TEXT_POINTS)
    _line(page, table.caption, 6.5)


def _print_chart(page: Page, review: Review) -> None:
    def room_mm() -> float:
        return page.h - page.b_margin - _FOOTER_MM - page.y

    shortest_mm, tallest_mm = _CHART_HEIGHT_MM
    if room_mm() < shortest_mm:
        page.next_page()
    height_mm = min(tallest_mm, room_mm())
    chart = timeline_of(review)
    page.image(as_png(chart, page.epw, height_mm), w=page.epw, h=height_mm)
    page.set_y(page.h - page.b_margin - _FOOTER_MM + 1)
    _line(page, chart.key, 6.5)
    _line(
        page,
        "LiverRisk is research and review software, not a medical device. No score or risk here "
        "is a reason to stop surveillance.",
        6.5,
    )
