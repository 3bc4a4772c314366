"""Record a CT or MRI observation by observation. The category is the rules', never typed."""

from dataclasses import replace
from datetime import date

from liverrisk.clinical import lirads
from liverrisk.records.errors import RefusedError
from liverrisk.records.findings import Modality
from liverrisk.records.history import History
from liverrisk.records.tumour import Appearance, Feature, LesionReading, Reading

MOST_LESIONS = 20
LARGEST_MM = 400
NEED_VIABLE_SIZE = (Appearance.TREATED, Appearance.PROVEN_HCC)


def followed(history: History, day: date) -> list[LesionReading]:
    """The observations that a study of that day must account for."""
    earlier = [reading for report, reading in lirads.readings(history) if report.date < day]
    return [
        each
        for each in (earlier[-1].lesions if earlier else ())
        if each.appearance is not Appearance.GONE
    ]


def next_number(history: History) -> int:
    return 1 + max(
        (each.number for _, one in lirads.readings(history) for each in one.lesions), default=0
    )


def checked(
    history: History, day: date, modality: Modality | None, reading: Reading, replaces: int | None
) -> Reading:
    """Categorised, or refused with what is missing."""
    if modality not in (Modality.CT, Modality.MRI):
        raise RefusedError("Say whether it is a CT or an MRI.")
    history = replace(
        history, reports=tuple(each for each in history.reports if each.fact_id != replaces)
    )
    if any(
        (report.date, report.modality) == (day, modality) for report, _ in lirads.readings(history)
    ):
        raise RefusedError(f"The {modality} of {day} has a reading already. Correct that one.")
    numbers = [each.number for each in reading.lesions]
    if len(set(numbers)) < len(numbers) or len(numbers) > MOST_LESIONS:
        raise RefusedError(f"Give each observation its own number, and {MOST_LESIONS} at most.")
    for old in followed(history, day):
        if old.number not in numbers:
            raise RefusedError(f"Say what has become of observation {old.number}.")
    treated = {
        each.number for each in followed(history, day) if each.appearance is Appearance.TREATED
    }
    for lesion in reading.lesions:
        if problem := what_it_lacks(lesion):
            raise RefusedError(f"Observation {lesion.number}: {problem}")
        if lesion.number in treated and lesion.appearance in lirads.BY_TABLE:
            raise RefusedError(
                f"Observation {lesion.number} was treated, so the table does not apply."
            )
    return lirads.categorised(reading, day, history)


def what_it_lacks(lesion: LesionReading) -> str | None:
    if lesion.appearance is Appearance.GONE:
        return None
    if not lesion.size_mm or not 0 < lesion.size_mm <= LARGEST_MM:
        return f"give its size, up to {LARGEST_MM} mm."
    if lesion.appearance in lirads.BY_TABLE and set(lesion.features) != set(Feature):
        return "answer all three major features."
    if lesion.appearance in NEED_VIABLE_SIZE and lesion.viable_mm is None:
        return "give the diameter that enhances, or 0."
    if not 0 <= (lesion.viable_mm or 0) <= lesion.size_mm:
        return "the enhancing part cannot be larger than the whole."
    return None
