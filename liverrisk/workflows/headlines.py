"""A review's latest figures in words, and how each has changed, for the page and the PDF."""

from dataclasses import dataclass
from datetime import date

import plotly.graph_objects as go

from liverrisk.clinical.afp import one_per_day, slope
from liverrisk.clinical.score import Score
from liverrisk.records.history import History
from liverrisk.records.imaging import steatosis_grade
from liverrisk.records.labs import Analyte
from liverrisk.records.patient import detail_text
from liverrisk.records.standing import CannotAssess
from liverrisk.records.views import ALL_VIEWS
from liverrisk.reports.risk_words import SOURCES, percent, years_text
from liverrisk.reports.timeline import timeline
from liverrisk.risk.follow_up import ASSUMPTION
from liverrisk.ultrasound.studies import stage_of
from liverrisk.workflows.image_changes import latest_image_score, scanner_changes
from liverrisk.workflows.review import Review

NO_NUMBER = "No number"
_GRADES = ("none", "mild", "moderate", "severe")
_ALT_WITH_AFP_DAYS = 30


@dataclass(frozen=True)
class Headline:
    label: str
    value: str
    change: str | None
    notes: list[str]
    explanation: str

    @property
    def lines(self) -> list[str]:
        return [f"{self.change}.", *self.notes] if self.change else self.notes


def identity(history: History) -> str:
    patient = history.patient
    age = patient.age_years(history.day)
    states = {True: "{}", False: "no {}", None: "{} unknown"}
    facts = [
        f"ID {patient.patient_id}",
        None if age is None or patient.nominal_dates else f"born {patient.birth_date} (age {age})",
        patient.sex,
        detail_text(patient.aetiology) or "cause unknown",
        states[patient.cirrhosis].format("cirrhosis"),
        states[patient.diabetes].format("diabetes"),
    ]
    return " · ".join(filter(None, facts))


def headlines(review: Review) -> list[Headline]:
    return [
        _risk(review),
        _amap(review),
        _afp(review),
        _image_score(
            review,
            "steatosis",
            "Steatosis score",
            "Averaged within each view group, then across them. Checked against biopsy in the "
            "liver/kidney view of one scanner only.",
        ),
        _image_score(
            review,
            "fibrosis",
            "Fibrosis signs",
            "Coarse echotexture and a rough surface, against lesion-free reference livers, which "
            "score about 0.1. Not a METAVIR stage.",
        ),
        _score(review.scores["fib4"], None, ""),
    ]


def timeline_of(review: Review) -> go.Figure:
    # Steps of a model can have different horizons, so the chart takes one that they all have.
    visits = review.risk.by_visit
    years = min((each.headline_years for each in visits.values()), default=3)
    risks: dict[str, dict[date, float]] = {}
    for day, each in visits.items():
        for name in each.curves:
            risks.setdefault(name, {})[day] = each.at(years, name)
    amap = {day: score.result.value for day, score in review.amap_by_visit.items() if score.result}
    series, population = one_per_day(review.history.results(Analyte.AFP)), review.afp_population
    usual_afp = population.thresholds(series) if population else {}
    return timeline(
        review.history,
        review.studies,
        scanner_changes(review.images),
        usual_afp,
        amap,
        risks,
        years,
    )


def _risk(review: Review) -> Headline:
    risk, latest = review.risk, review.risk.latest
    explanation = (
        f"The risk of HCC, {ASSUMPTION}, with death and transplant as competing events. It is "
        "never a reason to stop surveillance."
    )
    if isinstance(latest, CannotAssess):
        reason = latest.reason.partition(". ")[0].rstrip(".") + "."
        return Headline("HCC risk", NO_NUMBER, None, [reason], explanation)
    years, change = latest.headline_years, None
    if risk.previous and years in risk.previous[1].horizons_years:
        change = f"Was {percent(risk.previous[1].at(years))} on {risk.previous[0]}"
    low, high = map(percent, latest.interval(years))
    return Headline(
        f"HCC risk, {years_text(years)}",
        percent(latest.at(years)),
        change,
        [
            f"Likely {low} to {high}. From {SOURCES[latest.step]}, {risk.day}.",
            f"{risk.standing.capitalize()}.",
        ],
        explanation,
    )


def _amap(review: Review) -> Headline:
    earlier = list(review.amap_by_visit.items())[-2:-1]
    change = f"Was {earlier[0][1].text} on {earlier[0][0]}" if earlier else None
    return _score(
        review.scores["amap"], change, "A low score is never a reason to stop surveillance."
    )


def _score(score: Score, change: str | None, caveat: str) -> Headline:
    result, rule = score.result, score.rule
    explanation = f"{rule.population} {caveat} {rule.source}."
    if result is None:
        return Headline(rule.name, NO_NUMBER, None, [str(score.reason)], explanation)
    value = score.text_with_group if rule.key == "amap" else score.text
    return Headline(rule.name, value, change, [f"{result.meaning} Published."], explanation)


def _afp(review: Review) -> Headline:
    series = one_per_day(review.history.results(Analyte.AFP))
    explanation = (
        "An alert opens at 20 ng/mL or, as local policy, on a doubling or two rises that reach "
        f"{review.policy.afp_floor_ng_ml:g} ng/mL. A hepatitis flare raises AFP too, so ALT "
        "is shown "
        "beside it. The slope is from the last three results."
    )
    if not series:
        return Headline("AFP", "No result", None, [], explanation)
    *_, previous, latest = None, *series
    assert latest
    alts = [
        lab
        for lab in review.history.results(Analyte.ALT)
        if abs((lab.date - latest.date).days) <= _ALT_WITH_AFP_DAYS
    ]
    notes = [f"{latest.date}; " + (f"ALT {alts[-1].text}." if alts else "no ALT.")]
    if trend := slope(series):
        slow = trend.doubling_months is None or trend.doubling_months > 60
        doubling = "" if slow else f", doubling in {trend.doubling_months:.0f} months"
        notes.append(f"{trend.ng_ml_per_year:+z,.1f} a year{doubling}.")
    change = f"Was {previous.text} on {previous.date}" if previous else None
    return Headline("AFP", latest.text, change, notes, explanation)


def _image_score(review: Review, score: str, label: str, explanation: str) -> Headline:
    latest = latest_image_score(review, score)
    if latest is None:
        return Headline(label, NO_NUMBER, None, ["No image has been scored."], explanation)
    change = None
    if latest.change is not None:
        change = f"{latest.change:+z.2f} since {latest.previous_day}: {latest.verdict}"
    elif latest.previous_day:
        change = f"No view group in common with {latest.previous_day}"

    grade, standing = steatosis_grade(latest.value), review.standing_of(score, ALL_VIEWS)
    reading = f"Reads as S{grade}, {_GRADES[grade]}" if score == "steatosis" else "Not a stage"
    overall = review.studies[review.studies["view_group"] == ALL_VIEWS].dropna(subset=score)
    if score == "fibrosis" and (stage := stage_of(overall.iloc[-1])):
        reading = f"Stage {stage} ({review.standing_of('stage', ALL_VIEWS)})"
    value = f"{latest.value:.2f}" + ("" if latest.margin is None else f" ± {latest.margin:.2f}")
    return Headline(
        label,
        value,
        change,
        [f"{reading}; {latest.day}.", f"{standing.capitalize()}."],
        explanation,
    )
