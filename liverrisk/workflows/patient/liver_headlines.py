"""The key figures on the state of a patient's liver, chosen by whether they have cirrhosis."""

from collections.abc import Iterable
from dataclasses import replace

from liverrisk.clinical.scores.fibrosis import FIB4
from liverrisk.clinical.scores.liver_function import CHILD_PUGH
from liverrisk.clinical.scores.score import Score
from liverrisk.records.facts.labs import Analyte
from liverrisk.records.history import DetailValue
from liverrisk.records.scans.views import ALL_VIEWS
from liverrisk.ultrasound.heads.linear_model import STAGE_SCORE
from liverrisk.ultrasound.studies import fibrosis_stage_of
from liverrisk.workflows.patient.cautions import result_text
from liverrisk.workflows.patient.fibrosis_evidence import Evidence, fibrosis_evidence
from liverrisk.workflows.patient.headline import NO_NUMBER, Headline
from liverrisk.workflows.patient.review import Review

_ORDER_OF_EVIDENCE = (
    "The strongest evidence comes first: biopsy, then stiffness, then Agile 3+ and 4. A "
    "result that is over a year old comes last, unless it showed advanced disease."
)


def liver_headlines(review: Review) -> list[Headline]:
    """Child-Pugh, MELD 3.0 and stiffness in cirrhosis; otherwise FIB-4, and any better evidence."""
    evidence = {each.test: each for each in fibrosis_evidence(review)}
    if review.history.patient.cirrhosis:
        return [
            _liver_function(review, CHILD_PUGH.key),
            _meld(review),
            _stiffness(review, evidence),
        ]
    fib4 = _fib4(review, evidence.pop(FIB4.name, None))
    if not (evidence or _stage_by_images(review)):
        return [fib4]
    return [fib4, _fibrosis(review, list(evidence.values()))]


def _liver_function(review: Review, key: str) -> Headline:
    score = review.scores[key]
    rule, result = score.rule, score.result
    explanation = f"{rule.population} Labs up to {rule.max_age_days} days old. {rule.source}."
    if result is None:
        return Headline(rule.name, NO_NUMBER, None, [str(score.reason)], explanation, key)
    day = review.history.results(Analyte.BILIRUBIN)[-1].date
    change, history = None, review.history
    earlier = [lab.date for lab in history.results(Analyte.BILIRUBIN) if lab.date < day]
    if earlier and (before := rule.apply(history.until(earlier[-1]), review.policy)).result:
        change = f"Was {before.text_with_group} on {earlier[-1]}"
    notes = [f"{_lab_days(score)}. {result.meaning} Published."]
    return Headline(rule.name, score.text_with_group, change, notes, explanation, key)


def _meld(review: Review) -> Headline:
    """MELD 3.0, or its floor if only dialysis is unknown, since that can only raise it."""
    figure, history = _liver_function(review, "meld_3"), review.history
    if review.scores["meld_3"].result or history.patient.dialysis:
        return figure
    assumed = DetailValue(0, history.day, "dialysis", "no")
    without = replace(history, details=(*history.details, assumed))
    if (floor := review.scores["meld_3"].rule.apply(without, review.policy)).result is None:
        return replace(figure, notes=[str(floor.reason)])
    note = "It is higher only on dialysis, which is not recorded in the past year."
    return replace(figure, value=f"≥{floor.text}", notes=[note, f"{_lab_days(floor)}. Published."])


def _lab_days(score: Score) -> str:
    days = sorted({each.lab.date for each in score.inputs if each.lab})
    return f"Labs of {days[0]}" + (f" to {days[-1]}" if len(days) > 1 else "")


def _stiffness(review: Review, evidence: dict[str, Evidence]) -> Headline:
    label = Analyte.STIFFNESS.label
    explanation = "By transient elastography. An unreliable measurement is not used."
    others = [*_other_evidence([evidence.get("biopsy")]), *_stage_by_images(review)]
    if (latest := evidence.get("stiffness")) is None:
        return Headline(label, "No result", None, others, explanation)
    history, change = review.history, None
    for lab in history.results(Analyte.STIFFNESS):
        if lab.date < latest.day:
            change = f"Was {result_text(history, lab)} on {lab.date}"
    note = f"{latest.day}. {latest.meaning}".strip()
    return Headline(label, latest.value, change, [note, *others], explanation)


def _fib4(review: Review, evidence: Evidence | None) -> Headline:
    explanation = f"{FIB4.population} {FIB4.source}."
    if evidence is None:
        reason = review.scores[FIB4.key].reason or "Its tests are from before the transplant."
        return Headline(FIB4.name, NO_NUMBER, None, [reason], explanation, FIB4.key)
    notes = [f"{evidence.day}. {evidence.meaning}"]
    return Headline(FIB4.name, evidence.value, None, notes, explanation, FIB4.key)


def _fibrosis(review: Review, evidence: list[Evidence]) -> Headline:
    if not evidence:
        notes = ["No biopsy or stiffness to go by.", *_stage_by_images(review)]
        return Headline("Fibrosis", NO_NUMBER, None, notes, _ORDER_OF_EVIDENCE)
    best, *others = evidence
    notes = [f"{best.day}. {best.meaning}".strip(), *_other_evidence(others)]
    notes += _stage_by_images(review)
    return Headline(f"Fibrosis, by {best.test}", best.value, None, notes, _ORDER_OF_EVIDENCE)


def _other_evidence(evidence: Iterable[Evidence | None]) -> list[str]:
    return [
        f"{each.test[0].upper()}{each.test[1:]} {each.value} on {each.day}."
        for each in evidence
        if each
    ]


def _stage_by_images(review: Review) -> list[str]:
    """A sentence with the latest stage by the clinic's own head, or none without one."""
    if STAGE_SCORE not in review.studies:
        return []
    overall = review.studies[review.studies["view_group"] == ALL_VIEWS].dropna(subset=STAGE_SCORE)
    if overall.empty:
        return []
    study, standing = overall.iloc[-1], review.standing_of("stage", ALL_VIEWS)
    stage = fibrosis_stage_of(study)
    return [f"Images of {study['date']:%Y-%m-%d}: {stage} by the clinic's model, {standing}."]
