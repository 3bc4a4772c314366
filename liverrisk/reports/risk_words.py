"""A patient's risk in a clinician's words."""

from datetime import date

from liverrisk.risk.explanation import Effect
from liverrisk.risk.hcc import Prediction
from liverrisk.risk.steps import Step

SOURCES = {
    Step.RECALIBRATED: "aMAP, recalibrated",
    Step.CLINICAL: "labs, without images",
    Step.IMAGES: "labs and images",
}
_MOST_FACTORS = 3


def percent(risk: float) -> str:
    """No finer than a model can know it."""
    return "under 1%" if risk < 0.01 else "over 99%" if risk > 0.99 else f"{risk:.0%}"


def years_text(years: int) -> str:
    return f"{years} year{'s' * (years > 1)}"


def in_a_hundred(prediction: Prediction) -> str:
    years = prediction.headline_years
    risk = prediction.at(years)
    people = "Fewer than 1" if risk < 0.01 else f"About {min(100 * risk, 99):.0f}"
    return f"{people} in 100 people like this get HCC within {years_text(years)}."


def factor_lines(factors: list[Effect]) -> list[str]:
    sides = {
        "Raised by": [each for each in factors if each.change > 0],
        "Lowered by": [each for each in factors if each.change < 0],
    }
    return [
        f"{side} {', '.join(map(_named, own[:_MOST_FACTORS]))}."
        for side, own in sides.items()
        if own
    ]


def change_line(day: date, before: Prediction, changes: list[Effect] | None) -> str:
    if changes is None:
        return f"The risk of {day} came from {SOURCES[before.step]}, so the two do not compare."
    moves = [f"{_named(each)} {'raised' if each.change > 0 else 'lowered'} it" for each in changes]
    return f"Since {day}: {'; '.join(moves[:_MOST_FACTORS]) or 'no factor has moved it much'}."


def points(effect: Effect) -> str:
    return f"{100 * effect.change:+.1f}"


def values(effect: Effect) -> str:
    return " → ".join(dict.fromkeys(filter(None, (effect.earlier_value, effect.value))))


def _named(effect: Effect) -> str:
    return f"{effect.factor} ({values(effect)})" if effect.value else effect.factor
