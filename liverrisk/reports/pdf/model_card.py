"""A risk model's card as a PDF."""

from liverrisk.records.policy import Policy
from liverrisk.reports.pdf.page import Page
from liverrisk.reports.risk_card import (
    TOO_FEW,
    cautions,
    cohort_size_text,
    level_text,
    measures_table,
    method_paragraphs,
    state_of,
)
from liverrisk.reports.risk_words import years_text
from liverrisk.risk.card import Card
from liverrisk.risk.steps import Tier


def card_pdf(model_id: int, card: Card, activated_by: str | None, policy: Policy) -> bytes:
    """A risk model's card as a PDF: its verdicts, its method and every validation measure."""
    page = Page(policy, simulated=card.simulated, margin_mm=12)
    page.paragraph(f"HCC risk model {model_id}: {state_of(card, activated_by)}", 13, bold=True)
    page.paragraph(
        "LiverRisk is research and review software, not a medical device.", 8, after_mm=3
    )
    verdicts = {step.label: " ".join(card.objections[step]) or "Passes." for step in Tier}
    if level := level_text(card):
        verdicts["Expected and observed"] = level
    if warnings := cautions(card):
        verdicts["Caution"] = " ".join(warnings)
    for heading, text in (verdicts | method_paragraphs(card)).items():
        page.paragraph(heading, 8.5, bold=True, after_mm=0)
        page.paragraph(text, 8.5, after_mm=1.5)
    for name, analysis in card.analyses.items():
        page.ln(2)
        page.paragraph(name, 11, bold=True)
        if analysis.clinical is None:
            page.paragraph(TOO_FEW, 8.5)
        for visits, evaluation in (
            ("All visits", analysis.clinical),
            ("Visits with images", analysis.imaged),
        ):
            for years in next(iter(evaluation.models.values())).horizons if evaluation else ():
                assert evaluation
                if page.will_page_break(45):
                    page.next_page()
                who = cohort_size_text(evaluation, simulated=card.simulated)
                page.paragraph(f"{visits}, at {years_text(years)}: {who}", 8)
                page.grid(measures_table(evaluation, years), 5.8)
    return page.to_bytes()
