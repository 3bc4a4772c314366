"""What a reader must know before trusting a review's figures, for the page and the PDF."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from liverrisk.records.conventions import Units
from liverrisk.records.facts.labs import Analyte, Lab
from liverrisk.records.facts.patient import Aetiology
from liverrisk.records.history import History
from liverrisk.workflows.patient.review import Review

_MOST_LISTED = 5
_SHOW_INFECTION = {
    Aetiology.HBV: (Analyte.HBSAG, Analyte.HBV_DNA),
    Aetiology.HCV: (Analyte.HCV_RNA,),
    Aetiology.HDV: (Analyte.HDV_RNA,),
}


@dataclass(frozen=True)
class Caution:
    """A warning that is shown with a patient's figures."""

    text: str
    remedy: str = ""
    """Where someone at the screen can put it right, if it needs a person."""


def cautions(review: Review) -> list[Caution]:
    """Warnings of nominal dates, doubtful results, unrecorded hepatitis and unscored images."""
    history, found = review.history, []
    if history.patient.nominal_dates:
        found.append(
            Caution("From a cohort sheet with no dates. Only the intervals between dates are real.")
        )
    if held := [f"{analyte.label} {text} on {day}" for day, analyte, text in held_results(review)]:
        found.append(
            Caution(
                f"Held as implausible, and not counted here: {_listed(held)}.",
                "Confirm or remove on the Imports page.",
            )
        )
    disputed = [
        f"{lab.analyte.label} on {lab.date} ({result_text(history, lab, review.policy.units)})"
        for lab in sorted(history.labs, key=lambda lab: lab.date, reverse=True)
        if lab.conflicting
    ]
    if disputed:
        found.append(
            Caution(
                f"Two different results for {_listed(list(dict.fromkeys(disputed)))}.",
                "Remove the wrong one under Records.",
            )
        )
    found += [*_unreliable_stiffness(history), *_unrecorded_infections(history)]
    if waiting := int((~review.images["scored"]).sum()):
        images = "1 image is" if waiting == 1 else f"{waiting:,} images are"
        found.append(Caution(f"{images} still being scored, and not counted yet."))
    return [*found, *_unsure_images(review)]


def _unsure_images(review: Review) -> Iterator[Caution]:
    """Yield a warning for each visit with unsure images, from the last one with a score."""
    images = review.images[review.images["unsure_because"].notna()]
    if len(review.studies):
        images = images[images["date"] >= review.studies["date"].max()]
    for day in sorted(set(images["date"]), reverse=True)[:_MOST_LISTED]:
        unsure = images[images["date"] == day]
        count = "1 image" if len(unsure) == 1 else f"{len(unsure):,} images"
        is_reviewed = unsure["lesions_rejected"] | unsure["lesions_confirmed"]
        marked = int((unsure["lesions"].notna() & ~is_reviewed).sum())
        candidates = f", {marked} with a lesion candidate" if marked else ""
        yield Caution(
            f"Not counted, since the organ is unsure: {count} of {day.date()}{candidates}.",
            "Sort them under Images.",
        )


def _unreliable_stiffness(history: History) -> Iterator[Caution]:
    """Yield a note if the latest stiffness is unreliable."""
    reliable = history.results(Analyte.STIFFNESS)
    for lab in history.unreliable_labs[-1:]:
        if not reliable or reliable[-1].date < lab.date:
            yield Caution(
                f"The liver stiffness on {lab.date}, {lab.text}, is not used: "
                f"{lab.unreliable_because}."
            )


def _unrecorded_infections(history: History) -> Iterator[Caution]:
    """Yield a warning for each virus whose latest test is positive, but that is not a cause."""
    for cause, analytes in _SHOW_INFECTION.items():
        latest = [lab for analyte in analytes for lab in history.results(analyte)[-1:]]
        lab = next((each for each in latest if each.is_positive), None)
        if lab and not history.patient.has(cause):
            yield Caution(
                f"{lab.analyte.label} was {lab.text} on {lab.date}, but the causes of liver "
                f"disease do not include {cause}.",
                "If they should, edit the patient's details.",
            )


def held_results(review: Review) -> list[tuple[date, Analyte, str]]:
    """The patient's lab results that are held as implausible, newest first.

    Each is its day, its test, and its value and unit as they arrived.
    """
    held = review.held_labs.sort_values("date", ascending=False)
    texts = (held["raw_value"].fillna("") + " " + held["raw_unit"].fillna("")).str.strip()
    return [
        (day.date(), Analyte(analyte), text)
        for day, analyte, text in zip(held["date"], held["analyte"], texts, strict=True)
    ]


def result_text(history: History, lab: Lab, units: Units = Units.SI) -> str:
    """A result with its unit. A disputed one gives every value: "25 ng/mL or 250 ng/mL"."""
    if not lab.conflicting:
        return lab.text_in(units)
    rivals = [
        each for each in history.results(lab.analyte) if each.conflicting and each.date == lab.date
    ]
    rivals.sort(key=lambda each: each.value)
    return " or ".join(dict.fromkeys(each.text_in(units) for each in rivals))


def _listed(items: list[str]) -> str:
    more = f"; and {len(items) - _MOST_LISTED:,} more" if len(items) > _MOST_LISTED else ""
    return "; ".join(items[:_MOST_LISTED]) + more
