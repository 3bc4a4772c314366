"""Check a CT or MRI reading, and follow its observations from one study to the next.

An observation is LI-RADS's word for a lesion or other distinct area, and keeps its number across
studies. Its category comes from the rules, and is never typed.
"""

from dataclasses import dataclass, replace
from datetime import date

from liverrisk.clinical.tumour import lirads
from liverrisk.records.errors import RefusedError
from liverrisk.records.facts.findings import Modality, Report
from liverrisk.records.facts.tumour import (
    Appearance,
    Feature,
    LesionReading,
    Lirads,
    Reading,
    Therapy,
    TreatedDoubt,
)
from liverrisk.records.history import History

MOST_LESIONS = 20
LARGEST_MM = 400


@dataclass(frozen=True)
class Sighting:
    """An observation as another study of this patient lists it."""

    report: Report
    lesion: LesionReading


def earlier_sightings(history: History, day: date) -> dict[int, Sighting]:
    """The earlier observations that a study of that day must account for, by number.

    Each is as it was last seen. Those that have gone are left out.
    """
    last = {
        lesion.number: Sighting(report, lesion)
        for report, reading in lirads.readings(history)
        if report.date < day
        for lesion in reading.lesions
    }
    return {
        number: each
        for number, each in sorted(last.items())
        if each.lesion.appearance is not Appearance.GONE
    }


def later_sightings(history: History, day: date) -> dict[int, Sighting]:
    """The observations that only studies on or after that day list, by number, as next seen.

    A study of that day may show them too. Studies are not always typed in order, and growth is
    measured only under one number.
    """
    following = {
        lesion.number: Sighting(report, lesion)
        for report, reading in reversed(lirads.readings(history))
        if report.date >= day
        for lesion in reading.lesions
        if lesion.appearance is not Appearance.GONE
    }
    earlier = earlier_sightings(history, day)
    return {number: each for number, each in sorted(following.items()) if number not in earlier}


def unmentioned_observations(history: History, day: date, reading: Reading) -> list[int]:
    """The numbers of earlier observations that the reading of that day does not mention."""
    mentioned = {each.number for each in reading.lesions}
    return [number for number in earlier_sightings(history, day) if number not in mentioned]


def likely_appearance(history: History, day: date, number: int) -> Appearance | None:
    """How the form first offers an observation. `None` where only the reader can say.

    That is so when it is one of several that a treatment could have been aimed at, when it may
    have been resected, or when it is new and no reading lists what was treated.
    """
    earlier = earlier_sightings(history, day)
    if (was := earlier.get(number)) is None:
        last_read = max((each.report.date for each in earlier.values()), default=date.min)
        is_zone_unlisted = any(
            last_read <= each.date < day and not lirads.possible_targets(history, each)
            for each in history.treatments
        )
        return None if is_zone_unlisted else Appearance.MAJOR_FEATURES
    since = [each for each in history.treatments if was.report.date <= each.date < day]
    targets = lirads.possible_targets(history, since[0]) if since else []
    may_be_treated = bool(since) and (number in targets or not targets)
    if may_be_treated and was.lesion.category not in (None, Lirads.LR_1, Lirads.LR_2):
        resected = any(each.therapy is Therapy.RESECTION for each in since)
        return Appearance.TREATED if targets == [number] and not resected else None
    lasting = {Lirads.TREATED: Appearance.TREATED, Lirads.PROVEN_HCC: Appearance.PROVEN_HCC}
    return lasting.get(was.lesion.category or Lirads.NEGATIVE, Appearance.MAJOR_FEATURES)


def history_without_report(history: History, report_id: int | None) -> History:
    """The history as it would be if that report were removed, as it is by its correction."""
    others = tuple(each for each in history.reports if each.fact_id != report_id)
    return lirads.with_current_categories(replace(history, reports=others))


def next_number(history: History) -> int:
    """The number to give a new observation: one more than the patient's highest so far."""
    return 1 + max(
        (each.number for _, one in lirads.readings(history) for each in one.lesions), default=0
    )


def check_and_categorise(
    history: History, day: date, modality: Modality | None, reading: Reading, replaces: int | None
) -> Reading:
    """The reading with its LI-RADS categories worked out, or a refusal that says what is missing.

    `replaces` is the fact id of the report that it corrects, if any.
    """
    if modality not in (Modality.CT, Modality.MRI):
        raise RefusedError("Say whether it is a CT or an MRI.")
    history = history_without_report(history, replaces)
    if any(
        (report.date, report.modality) == (day, modality) for report, _ in lirads.readings(history)
    ):
        raise RefusedError(f"The {modality} of {day} has a reading already. Correct that one.")
    numbers = [each.number for each in reading.lesions]
    if len(set(numbers)) < len(numbers) or len(numbers) > MOST_LESIONS:
        raise RefusedError(f"Give each observation its own number, and {MOST_LESIONS} at most.")
    if missing := unmentioned_observations(history, day, reading):
        raise RefusedError(f"Say what has become of observation {missing[0]}.")
    for lesion in reading.lesions:
        if problem := what_it_lacks(lesion):
            raise RefusedError(f"Observation {lesion.number}: {problem}")
    return lirads.categorise(reading, day, history)


def needs_viable_size(appearance: Appearance, doubt: TreatedDoubt | None) -> bool:
    """Whether the reader must give the diameter that enhances."""
    is_tumour = appearance in (Appearance.TREATED, Appearance.PROVEN_HCC)
    return is_tumour and doubt is not TreatedDoubt.NOT_EVALUABLE


def what_it_lacks(lesion: LesionReading) -> str | None:
    """What the reader must still give or correct for an observation. `None` if nothing."""
    if lesion.appearance is Appearance.GONE:
        return None
    if not lesion.size_mm or not 0 < lesion.size_mm <= LARGEST_MM:
        return f"give its size, up to {LARGEST_MM} mm."
    if lesion.appearance in lirads.BY_TABLE and set(lesion.features) != set(Feature):
        return "answer all three major features."
    if needs_viable_size(lesion.appearance, lesion.doubt) and lesion.viable_mm is None:
        return "give the diameter that enhances, or 0."
    if lesion.doubt is TreatedDoubt.UNCERTAIN and not lesion.viable_mm:
        return "give the diameter of the part that may be enhancing. 0 says that none is."
    if not 0 <= (lesion.viable_mm or 0) <= lesion.size_mm:
        return "the enhancing part cannot be larger than the whole."
    return None
