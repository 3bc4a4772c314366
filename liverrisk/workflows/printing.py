"""The patient review on one page, for the notes; and the recall letter."""

from liverrisk.clinical.steps import Kind, Step
from liverrisk.records.errors import RefusedError
from liverrisk.records.history import History
from liverrisk.records.policy import Policy
from liverrisk.reports.pdf import Page
from liverrisk.reports.printed_chart import as_png
from liverrisk.workflows.headlines import headlines, identity, timeline_of
from liverrisk.workflows.review import Review
from liverrisk.workflows.risk_documents import in_words

_FOOTER_MM = 9
_MOST_STEPS = 3
_LONGEST_LINE = 330


def review_pdf(review: Review) -> bytes:
    history, planned = review.history, review.plan
    page = Page(simulated=review.simulated, margin_mm=13)
    page.set_auto_page_break(False)

    def line(text: str, points: float = 7.5, *, bold: bool = False) -> None:
        short = text if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]}…"
        page.paragraph(short, points, bold=bold, after_mm=0.4)

    def heading(text: str) -> None:
        page.ln(1.5)
        line(text, 9.5, bold=True)

    line((history.patient.name or history.patient_id)[:60], 14, bold=True)
    line(f"{identity(history)} · as of {history.day}", 8.5)
    for step in planned.steps[:_MOST_STEPS]:
        heading(
            f"{step.status(history.day)}: {step.action}" + (f", due {step.due}" if step.due else "")
        )
        line(f"{step.reason(history.day)} {step.rule}.")
    if len(planned.steps) > _MOST_STEPS:
        line(f"{len(planned.steps) - _MOST_STEPS} more steps are open.")
    for note in planned.notes:
        line(note)

    heading("Latest figures")
    for figure in headlines(review):
        line(f"{figure.label}: {figure.value}. {' '.join(figure.lines)}")
    if words := in_words(review.risk):
        line(" ".join(words[:1]))
        line(" ".join(words[1:]))
    others = [
        each for key, each in review.scores.items() if each.result and key not in ("amap", "fib4")
    ]
    if others:
        scores = "; ".join(f"{each.rule.name} {each.text_with_group}" for each in others)
        page.paragraph(f"Other published scores: {scores}.", 7.5)
    if history.reports:
        line(f"Last scan: {history.reports[-1].text}, on {history.reports[-1].date}.")

    height_mm = min(150, page.h - page.b_margin - _FOOTER_MM - page.y)
    page.image(as_png(timeline_of(review), page.epw, height_mm), w=page.epw, h=height_mm)
    page.set_y(page.h - page.b_margin - _FOOTER_MM + 3)
    line(
        "LiverRisk is research and review software, not a medical device. No score or risk here "
        "is a reason to stop surveillance.",
        6.5,
    )
    return page.to_bytes()


def recall_letter(history: History, step: Step, policy: Policy, *, simulated: bool) -> bytes:
    """It gives no result: those are for a conversation."""
    if step.due is None or step.kind is Kind.UNREAD:
        raise RefusedError("This patient is not due for an appointment.")
    patient = history.patient
    page = Page(simulated=simulated, margin_mm=25)
    page.paragraph(policy.clinic_name or "Liver clinic", 15, bold=True)
    page.paragraph(policy.clinic_contact, 10, after_mm=12)
    page.paragraph("\n".join(filter(None, [patient.name, patient.address])), 11, after_mm=6)
    page.paragraph(f"{history.day:%d %B %Y}\nOur reference: {history.patient_id}", 10, after_mm=8)

    what = (
        "a further appointment about your liver"
        if step.kind is Kind.POSITIVE
        else "your regular liver check"
    )
    if step.missed(history.day):
        when = (
            f"We had booked {what} for {step.booked:%d %B %Y}, and have no record that it took "
            "place. Please contact us to arrange a new date."
        )
    elif step.booked:
        when = (
            f"We have booked {what} for {step.booked:%d %B %Y}. Please contact us if you "
            "cannot come."
        )
    else:
        due = "now" if step.due <= history.day else f"by {step.due:%d %B %Y}"
        when = f"You are due for {what} {due}. Please contact us to arrange it."
    why = (
        "These checks look for changes in the liver early, when they are easiest to treat. They "
        "matter even when you feel well."
    )
    for text in (
        f"Dear {patient.name or 'patient'},",
        when,
        why,
        "Yours sincerely,",
        policy.clinic_name or "The liver clinic",
    ):
        page.paragraph(text, 11, after_mm=5)
    return page.to_bytes()
