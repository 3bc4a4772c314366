"""A review's latest figures in words, and how each has changed, for the page and the PDF."""

from datetime import date

from liverrisk.clinical.surveillance.afp import one_per_day, slope
from liverrisk.records.facts.labs import Analyte, Lab
from liverrisk.records.facts.patient import detail_text
from liverrisk.records.history import History
from liverrisk.records.scans.ultrasound import steatosis_grade
from liverrisk.records.scans.views import ALL_VIEWS
from liverrisk.records.standing import CannotAssess
from liverrisk.reports import risk_words
from liverrisk.reports.charts.time_chart import TimeChart
from liverrisk.reports.charts.timeline import timeline
from liverrisk.workflows.patient.cautions import held_results, result_text
from liverrisk.workflows.patient.headline import NO_NUMBER, Headline
from liverrisk.workflows.patient.liver_headlines import liver_headlines
from liverrisk.workflows.patient.review import Review
from liverrisk.workflows.patient.score_changes import (
    ImageScore,
    interval_text,
    latest_image_score,
    scanner_changes,
)

_GRADES = ("none", "mild", "moderate", "severe")
_ALT_WITH_AFP_DAYS = 30
_STEADY_WITHIN = 1.2


def identity(history: History) -> str:
    """One line that describes a patient: ID, birth, sex, cause, cirrhosis and diabetes."""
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
    """The patient's key figures: HCC risk, aMAP, AFP, the liver's state, and the image scores."""
    return [
        *risk_headlines(review),
        _afp(review),
        *liver_headlines(review),
        *image_headlines(review),
    ]


def risk_headlines(review: Review) -> list[Headline]:
    return [_risk(review), _amap(review)]


def image_headlines(review: Review) -> list[Headline]:
    return [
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
            "score about 0.1. Not a METAVIR stage. A change is called real only if the index "
            "separates this clinic's cirrhotic livers from its others.",
        ),
    ]


def timeline_of(review: Review) -> TimeChart:
    """The chart of a patient's results, image scores and risk over time."""
    # Until a model knows more than aMAP, the chart shows that score, which has no ceiling.
    visits = {day: each for day, each in review.risk.by_visit.items() if each.leaves_out_work_up}
    # Steps of a model can have different horizons, so the chart takes one that they all have.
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
        studies=review.studies,
        scanner_changes=scanner_changes(review.images),
        usual_afp=usual_afp,
        amap=amap,
        risks=risks,
        risk_years=years,
        date_order=review.policy.date_order,
    )


def _risk(review: Review) -> Headline:
    risk, latest = review.risk, review.risk.latest
    caveat = "It is never a reason to stop surveillance."
    if isinstance(latest, CannotAssess):
        reason = latest.reason.partition(". ")[0].rstrip(".") + "."
        if group := risk.group:
            return Headline(
                "HCC risk, group",
                risk_words.group_rate_text(group),
                None,
                [f"Published for {group.group}; not this patient's own.", reason],
                f"{risk_words.group_sentence(group)} {caveat}",
            )
        return Headline("HCC risk", NO_NUMBER, None, [reason], f"{latest.reason} {caveat}")
    years, change = latest.headline_years, None
    if risk.previous and years in risk.previous[1].horizons_years:
        change = f"Was {risk_words.risk_text(risk.previous[1], years)} on {risk.previous[0]}"
    source = risk_words.SOURCES[latest.step]
    labs = f", with labs from {risk.old_lab_day}" if risk.old_lab_day else ""
    return Headline(
        f"HCC risk, {risk_words.years_text(years)}",
        risk_words.risk_text(latest, years),
        change,
        [
            f"Likely {risk_words.range_text(latest, years)}. From {source}, {risk.day}{labs}.",
            f"{risk.standing.capitalize()}.",
        ],
        f"The risk of HCC, {risk_words.assumption_text(latest)}. {caveat}",
    )


def _amap(review: Review) -> Headline:
    earlier = list(review.amap_by_visit.items())[-2:-1]
    change = f"Was {earlier[0][1].text} on {earlier[0][0]}" if earlier else None
    score = review.scores["amap"]
    result, rule = score.result, score.rule
    caveat = "A low score is never a reason to stop surveillance."
    explanation = f"{rule.population} {caveat} {rule.source}."
    if result is None:
        return Headline(rule.name, NO_NUMBER, None, [str(score.reason)], explanation, rule.key)
    notes = [f"{result.meaning} Published."]
    return Headline(rule.name, score.text_with_group, change, notes, explanation, rule.key)


def _afp(review: Review) -> Headline:
    series = one_per_day(review.history.results(Analyte.AFP))
    explanation = (
        "An alert opens at 20 ng/mL or, as local policy, on a doubling or two rises that reach "
        f"{review.policy.afp_floor_ng_ml:g} ng/mL. A hepatitis flare raises AFP too, so ALT "
        "is shown beside it. The slope is from the last three results."
    )
    if not series:
        is_held = any(analyte is Analyte.AFP for _, analyte, _ in held_results(review))
        return Headline("AFP", "Held" if is_held else "No result", None, [], explanation)
    history, latest = review.history, series[-1]
    value, notes = latest.text, [f"{latest.date}; {_alt_beside(history, latest)}."]
    if latest.conflicting:
        value = "Disputed"
        notes.insert(0, f"{result_text(history, latest)}.")
    if trend := _afp_trend(series):
        notes.append(trend)
    if any(each is Analyte.AFP and day >= latest.date for day, each, _ in held_results(review)):
        notes.append("A newer result is held.")
    change = None
    if len(series) > 1:
        change = f"Was {result_text(history, series[-2])} on {series[-2].date}"
    return Headline("AFP", value, change, notes, explanation)


def _afp_trend(series: list[Lab]) -> str | None:
    """The trend of the last three results in words. Only a rise is given a rate."""
    if (trend := slope(series)) is None:
        return None
    values = [lab.value for lab in series[-3:]]
    if max(values) < _STEADY_WITHIN * min(values):
        return "Steady over the last three results."
    if trend.ng_ml_per_year * (values[-1] - values[-2]) <= 0:
        return "No clear trend over the last three results."
    if trend.ng_ml_per_year < 0:
        return "Falling."
    is_slow = trend.doubling_months is None or trend.doubling_months > 60
    doubling = "" if is_slow else f", doubling in {trend.doubling_months:.0f} months"
    return f"Rising {trend.ng_ml_per_year:,.1f} ng/mL a year{doubling}."


def _alt_beside(history: History, afp: Lab) -> str:
    """The ALT nearest in time, with its date if that is another day."""

    def days_apart(lab: Lab) -> int:
        return abs((lab.date - afp.date).days)

    alt = min(reversed(history.results(Analyte.ALT)), key=days_apart, default=None)
    if alt is None or days_apart(alt) > _ALT_WITH_AFP_DAYS:
        return "no ALT"
    return f"ALT {result_text(history, alt)}" + (f" on {alt.date}" if days_apart(alt) else "")


def _image_score(review: Review, score: str, label: str, explanation: str) -> Headline:
    latest = latest_image_score(review, score)
    if latest is None:
        return Headline(label, NO_NUMBER, None, ["No image has been scored."], explanation)
    grade, standing = steatosis_grade(latest.value), review.standing_of(score, ALL_VIEWS)
    reading = f"Reads as S{grade}, {_GRADES[grade]}" if score == "steatosis" else "Not a stage"
    notes = [f"{reading}; {latest.day}.", f"{standing.capitalize()}."]
    if score == "fibrosis":
        notes.insert(1, review.separation.text)
    if latest.margin is not None:
        notes.insert(0, f"Score likely {interval_text(latest.value, latest.margin)}.")
    return Headline(label, f"{latest.value:.2f}", _image_change(latest), notes, explanation)


def _image_change(latest: ImageScore) -> str | None:
    """How an image score has changed since the previous scan, in words.

    A bare difference is given only if it is of the very score beside it.
    """
    change, since = latest.change, latest.previous_day
    if change is None:
        return f"No view group in common with {since}" if since else None
    if change.is_overall:
        return f"{change.after - change.before:+z.2f} since {since}: {change.verdict}"
    shared = " and ".join(group.label.lower() for group in change.groups)
    return (
        f"Other views on {since}. In {shared} alone, {change.before:.2f} then and "
        f"{change.after:.2f} now: {change.verdict}"
    )
