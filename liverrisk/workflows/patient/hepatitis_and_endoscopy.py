"""A patient's latest tests for hepatitis and varices in words."""

from collections import defaultdict

from liverrisk.clinical.varices import varices_advice
from liverrisk.records.facts.endoscopies import Varices
from liverrisk.records.facts.labs import SEROLOGY, VIRAL_LOADS
from liverrisk.workflows.patient.cautions import result_text
from liverrisk.workflows.patient.review import Review


def latest_findings(review: Review) -> list[str]:
    """Sentences with the latest result of each test for hepatitis, and what is known of varices."""
    history, by_day = review.history, defaultdict(list)
    for analyte in (*SEROLOGY, *VIRAL_LOADS):
        for lab in history.results(analyte)[-1:]:
            by_day[lab.date].append(f"{analyte.label} {result_text(history, lab)}")
    days = sorted(by_day, reverse=True)
    sentences = [f"{'; '.join(by_day[day])} ({day})." for day in days]
    advice = varices_advice(history, review.policy)
    sentences += [f"Endoscopy: {each.varices} ({each.date})." for each in history.endoscopies[-1:]]
    seen = [e for e in history.endoscopies if e.varices not in (Varices.NONE, Varices.UNKNOWN)]
    if seen and seen[-1] is not history.endoscopies[-1]:
        sentences.append(f"Earlier: {seen[-1].varices} ({seen[-1].date}).")
    if advice and not history.endoscopies:
        known = "Varices are recorded, but no endoscopy." if history.patient.varices else None
        sentences.append(known or "No endoscopy is recorded.")
    return [*sentences, f"Baveno VII: {advice}."] if advice else sentences
