"""The top of the patient page: who this is, and the latest figures with how they have changed."""

import streamlit as st

from liverrisk.clinical.afp import AFP_THRESHOLD_NG_ML
from liverrisk.clinical.score import Score
from liverrisk.records.history import History
from liverrisk.records.imaging import steatosis_grade
from liverrisk.records.labs import Analyte
from liverrisk.records.patient import detail_text
from liverrisk.records.standing import CannotAssess
from liverrisk.records.views import ALL_VIEWS
from liverrisk.ui.page import counted, plain
from liverrisk.workflows.changes import image_score_change, latest_pair
from liverrisk.workflows.review import Review

_GRADES = ("none", "mild", "moderate", "severe")


def show_identity(history: History) -> None:
    patient = history.patient
    age = patient.age_years(history.day)
    states = {True: "{}", False: "no {}", None: "{} unknown"}
    facts = [
        f"ID {patient.patient_id}",
        f"born {patient.birth_date} (age {age})"
        if age is not None and not patient.nominal_dates
        else None,
        patient.sex,
        detail_text(patient.aetiology) or "cause unknown",
        states[patient.cirrhosis].format("cirrhosis"),
        states[patient.diabetes].format("diabetes"),
    ]
    st.title(plain(patient.name or patient.patient_id), anchor=False)
    st.text(" · ".join(filter(None, facts)))


def show_cautions(review: Review) -> None:
    history = review.history
    if history.patient.nominal_dates:
        st.info("From a cohort sheet with no dates. Only the intervals between dates are real.")
    if len(review.held_labs):
        st.warning(
            f"{counted(len(review.held_labs), 'implausible result')} held and not counted here. "
            "Confirm or remove on the Imports page."
        )
    conflicts = dict.fromkeys(
        f"{lab.analyte.label} on {lab.date}" for lab in history.labs if lab.conflicting
    )
    if conflicts:
        st.warning(
            plain(
                f"Two different results for {', '.join(conflicts)}. Remove the wrong one "
                "under Labs."
            )
        )
    if waiting := int((~review.images["scored"]).sum()):
        st.info(f"{counted(waiting, 'image')} still being scored, and not counted yet.")


def show_latest(review: Review) -> None:
    cards = st.grid(6, min_column_width=170, gap="xsmall", border=True)
    for draw in (_risk, _amap, _afp, _steatosis, _fibrosis, _fib4):
        with cards.container(gap=None):
            draw(review)


def _card(
    label: str, value: str, change: str | None, *notes: str | None, explanation: str = ""
) -> None:
    st.metric(label, plain(value), help=explanation or None)
    if change:
        st.markdown(f":small[{plain(change)}]")
    st.caption("  \n".join(map(plain, filter(None, notes))))


def _risk(review: Review) -> None:
    risk = review.risk
    if isinstance(risk.latest, CannotAssess):
        _card("Fused HCC risk", "No number", None, risk.latest.reason)
        return
    years = risk.headline_years
    *_, before, _ = None, *risk.by_visit.items()
    inputs = "labs and images" if risk.latest.used_images else "labs, without images"
    _card(
        f"Fused HCC risk, {years} years",
        percent(risk.latest.at("fused", years)),
        before and f"Was {percent(before[1].at('fused', years))} on {before[0]}",
        f"From {inputs}, {risk.day}.",
        f"{risk.standing.capitalize()}.",
        explanation=(
            "The mean of a Cox model and a survival forest, with death and transplant as "
            "competing events. It is never a reason to stop surveillance."
        ),
    )


def _amap(review: Review) -> None:
    score = review.scores["amap"]
    earlier = list(review.amap_by_visit.items())[-2:-1]
    change = f"Was {earlier[0][1].text} on {earlier[0][0]}" if earlier and score.result else None
    _score_card(score, change, "A low score is never a reason to stop surveillance.")


def _fib4(review: Review) -> None:
    _score_card(review.scores["fib4"], None, "")


def _score_card(score: Score, change: str | None, caveat: str) -> None:
    result, rule = score.result, score.rule
    explanation = plain(f"{rule.population} {caveat} {rule.source}.")
    if result is None:
        _card(rule.name, "No number", None, score.reason, explanation=explanation)
    else:
        value = f"{score.text} {result.group or ''}" if rule.key == "amap" else score.text
        _card(rule.name, value, change, f"{result.meaning} Published.", explanation=explanation)


def _afp(review: Review) -> None:
    latest, previous = latest_pair(review, Analyte.AFP)
    if latest is None:
        _card("AFP", "No result", None)
        return
    high = latest.value >= AFP_THRESHOLD_NG_ML and latest.comparator != "<"
    _card(
        "AFP :red-badge[20 or over]" if high else "AFP",
        latest.text,
        f"Was {previous.text} on {previous.date}" if previous else None,
        f"Taken {latest.date}.",
    )


def _steatosis(review: Review) -> None:
    _image_card(
        review,
        "steatosis",
        "Steatosis score",
        "Averaged within each view group, then across them. Checked against biopsy in the "
        "liver/kidney view of one scanner only.",
    )


def _fibrosis(review: Review) -> None:
    _image_card(
        review,
        "fibrosis",
        "Fibrosis signs",
        "Coarse echotexture and a rough surface, against lesion-free reference livers, which "
        "score about 0.1. Not a METAVIR stage.",
    )


def _image_card(review: Review, score: str, label: str, explanation: str) -> None:
    latest = image_score_change(review, score)
    if latest is None:
        _card(label, "No number", None, "No image has been scored.", explanation=explanation)
        return
    grade = steatosis_grade(latest.value)
    change = None
    if latest.previous_day:
        moved = (
            "No view group in common with"
            if latest.change is None
            else f"{latest.change:+z.2f} since"
        )
        change = f"{moved} {latest.previous_day}"
    _card(
        label,
        f"{latest.value:.2f}",
        change,
        f"Reads as S{grade}, {_GRADES[grade]}."
        if score == "steatosis"
        else "From 0 to 1; not a stage.",
        f"Scanned {latest.day}. {review.standing_of(score, ALL_VIEWS).capitalize()}.",
        explanation=explanation,
    )


def percent(risk: float) -> str:
    """No finer than a model can know it."""
    return "under 1%" if risk < 0.01 else f"{risk:.0%}"
