"""The LI-RADS category of each lesion on a CT or MRI, from the features that a reader saw.

LI-RADS is the Liver Imaging Reporting and Data System, v2018 (Chernyak, Radiology 2018;289:816).
"The table" is its diagnostic table, which gives LR-3, LR-4 or LR-5.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from liverrisk.clinical.scores.score import ADULT_YEARS
from liverrisk.clinical.surveillance.steps import months_after
from liverrisk.records.facts.findings import Event, Modality, Report
from liverrisk.records.facts.patient import Aetiology
from liverrisk.records.facts.tumour import (
    FAVOUR_BENIGNITY,
    FAVOUR_MALIGNANCY,
    Answer,
    Answers,
    Appearance,
    Feature,
    LesionReading,
    Lirads,
    Reading,
    Therapy,
    TreatedDoubt,
    Treatment,
)
from liverrisk.records.history import History

GROWTH_MONTHS = 6
_LADDER = (Lirads.LR_1, Lirads.LR_2, Lirads.LR_3, Lirads.LR_4, Lirads.LR_5)
_BEFORE_THE_TABLE = {
    Appearance.DEGRADED: Lirads.LR_NC,
    Appearance.TUMOUR_IN_VEIN: Lirads.LR_TIV,
    Appearance.DEFINITELY_BENIGN: Lirads.LR_1,
    Appearance.PROBABLY_BENIGN: Lirads.LR_2,
    Appearance.TARGETOID: Lirads.LR_M,
}
_LASTING = {Appearance.PROVEN_HCC: Lirads.PROVEN_HCC, Appearance.TREATED: Lirads.TREATED}
BY_TABLE = (Appearance.MAJOR_FEATURES, Appearance.OTHER_MALIGNANT)
"""The appearances that are categorised by the diagnostic table."""
SUSPECT = (Lirads.UNCATEGORISED, Lirads.LR_4, Lirads.LR_M)
"""Perhaps HCC: the board decides whether such a lesion counts as tumour."""
TUMOUR = (Lirads.TREATED, Lirads.LR_5, Lirads.PROVEN_HCC, Lirads.LR_TIV)
"""The categories that count as tumour without the board's judgement."""


def table_category(
    *, aphe: bool, size_mm: float, washout: bool, capsule: bool, growth: bool
) -> Lirads:
    """Look up LR-3, LR-4 or LR-5 in the LI-RADS diagnostic table.

    `aphe` is non-rim arterial phase hyperenhancement, and `growth` is threshold growth.
    """
    count = washout + capsule + growth
    if not aphe:
        return Lirads.LR_4 if count >= (2 if size_mm < 20 else 1) else Lirads.LR_3
    if size_mm < 10:
        return Lirads.LR_4 if count else Lirads.LR_3
    if size_mm < 20:
        return Lirads.LR_5 if washout or growth else Lirads.LR_4 if capsule else Lirads.LR_3
    return Lirads.LR_5 if count else Lirads.LR_4


def category_by_features(features: Answers, size_mm: float, *, growth: bool = False) -> Lirads:
    """A lesion's category by the diagnostic table, from a reader's answers on its features.

    A doubtful feature counts as absent. A missing phase must not pass for reassurance, so it can
    give LR-NC (not categorisable).
    """
    aphe, washout, capsule = (features[each] is Answer.PRESENT for each in Feature)
    category = table_category(
        aphe=aphe, size_mm=size_mm, washout=washout, capsule=capsule, growth=growth
    )
    unseen = {each for each in Feature if features[each] is Answer.NOT_ASSESSABLE}
    if Feature.APHE in unseen or (Feature.WASHOUT in unseen and category is Lirads.LR_3):
        return Lirads.LR_NC
    return category


def threshold_growth(prior_mm: float | None, prior_day: date, size_mm: float, day: date) -> bool:
    """Whether a lesion has grown by 50% or more within six months.

    A new observation is subthreshold growth in v2018, whatever its size.
    """
    in_time = prior_day < day <= months_after(prior_day, GROWTH_MONTHS)
    return bool(prior_mm and in_time and round(size_mm / prior_mm, 9) >= 1.5)


def adjust_for_ancillary(category: Lirads, *, malignant: bool, benign: bool) -> Lirads:
    """Move a category one step up for malignant ancillary features, or down for benign ones.

    With both or neither it stays. Only LR-1 to LR-5 move, and nothing is raised to LR-5.
    """
    if category not in _LADDER or malignant == benign:
        return category
    place = _LADDER.index(category)
    if benign:
        return _LADDER[max(place - 1, 0)]
    return category if category in (Lirads.LR_4, Lirads.LR_5) else _LADDER[place + 1]


def outside_population(history: History, day: date, reading: Reading) -> str | None:
    """Why LI-RADS does not apply to this patient on that day, or `None` if it does."""
    patient = history.until(day).patient
    recorded = any(each.event is Event.HCC and each.date < day for each in history.outcomes)
    so_far = [reading, *(one for _, one in _before(history, day))]
    proven = any(each.appearance is Appearance.PROVEN_HCC for one in so_far for each in one.lesions)
    age = patient.age_years(day)
    if age is None:
        return "LI-RADS is for adults, and the date of birth is not recorded"
    if age < ADULT_YEARS:
        return "LI-RADS is for adults"
    if reading.vascular_cirrhosis:
        return "LI-RADS excludes vascular cirrhosis and congenital hepatic fibrosis"
    if not (patient.cirrhosis or patient.has(Aetiology.HBV) or recorded or proven):
        return "LI-RADS needs cirrhosis, hepatitis B or HCC, and none is on record by this date"
    return None


def readings(history: History) -> list[tuple[Report, Reading]]:
    """Each CT or MRI report that has a lesion-by-lesion reading, paired with that reading.

    Oldest first. Of a CT and an MRI on one day, the more suspicious comes last.
    """
    found = [(each, each.reading) for each in history.reports if each.reading]
    return sorted(
        found, key=lambda each: (each[0].date, rank(overall_category(each[1])), each[0].modality)
    )


def rank(category: Lirads) -> int:
    """A category's place in the order of concern, from 0 for a negative study."""
    return list(Lirads).index(category)


def with_current_categories(history: History) -> History:
    """The history, with each CT or MRI reading categorised from the facts that stand.

    A category rests on other records: earlier sizes, treatments, and who LI-RADS applies to. Any
    of them may be entered or corrected later, so the category that was saved is never relied on.
    Nothing dated after a reading affects it, so the result still holds after `History.until`.
    """
    for report, saved in readings(history):
        reading = categorise(saved, report.date, history)
        current = replace(
            report,
            reading=reading,
            category=overall_category(reading),
            largest_mm=largest_mm(reading),
        )
        if current != report:
            reports = tuple(current if each is report else each for each in history.reports)
            history = replace(history, reports=reports)
    return history


def categorise(reading: Reading, day: date, history: History) -> Reading:
    """The reading of that day, with each observation's category and the path to it."""
    outside = outside_population(history, day, reading)
    earlier, settled = _before(history, day), treated_or_proven_categories(history, day, reading)
    lesions = []
    for lesion in reading.lesions:
        if lesion.appearance in BY_TABLE and lesion.number in settled:
            lasting, why = settled[lesion.number]
            lesions.append(
                replace(lesion, category=lasting, path=(why, "the table does not apply"))
            )
        else:
            category, path = _category(lesion, day, earlier, outside)
            lesions.append(replace(lesion, category=category, path=tuple(map(str, path))))
    return replace(reading, lesions=tuple(lesions))


def overall_category(reading: Reading) -> Lirads:
    """A study's category: the most worrying of its lesions', and of any spread."""
    categories = [each.category for each in reading.lesions if each.category]
    if reading.spread:
        categories.append(Lirads.SPREAD)
    return max(categories, key=rank, default=Lirads.NEGATIVE)


def largest_mm(reading: Reading) -> float | None:
    """The size of the largest lesion that has the study's overall category, if any.

    It is shown beside that category, so a larger cyst must not lend its size.
    """
    category = overall_category(reading)
    sizes_mm = (each.size_mm for each in reading.lesions if each.category is category)
    return max(filter(None, sizes_mm), default=None)


def treated_or_proven_categories(
    history: History, day: date, reading: Reading
) -> dict[int, tuple[Lirads, str]]:
    """The category and its reason, by number, of each lesion treated or proven before that day.

    LI-RADS is for untreated findings without pathology. By the diagnostic table, an ablation zone
    that is wider than the tumour it replaced would be LR-4.
    """
    earlier = [(report, lesion) for report, one in _before(history, day) for lesion in one.lesions]
    settled = {
        lesion.number: (category, f"{appearance}, as read on {report.date}")
        for appearance, category in _LASTING.items()
        for report, lesion in reversed(earlier)
        if lesion.appearance is appearance
    }
    listed = {lesion.number for _, lesion in earlier}
    if any(
        each.appearance is Appearance.TREATED and each.number not in listed
        for each in reading.lesions
    ):
        return settled  # The treatment was of a lesion that no earlier reading lists.
    for treatment in sorted(history.treatments, key=lambda each: (each.date, each.therapy)):
        if treatment.date < day and treatment.therapy is not Therapy.SYSTEMIC:
            targets = possible_targets(history, treatment)
            if len(targets) == 1:
                settled[targets[0]] = (Lirads.TREATED, f"{treatment.therapy} on {treatment.date}")
    return settled


def possible_targets(history: History, treatment: Treatment) -> list[int]:
    """The numbers of the lesions that a treatment could have been aimed at.

    They are the viable tumours and suspect lesions in the last reading before it.
    """
    before = [reading for report, reading in readings(history) if report.date <= treatment.date]
    lesions = before[-1].lesions if before else ()
    return [each.number for each in lesions if each.category in SUSPECT + TUMOUR and each.staged_mm]


def _before(history: History, day: date) -> list[tuple[Report, Reading]]:
    return [each for each in readings(history) if each[0].date < day]


def _category(
    lesion: LesionReading, day: date, earlier: Sequence[tuple[Report, Reading]], outside: str | None
) -> tuple[Lirads | None, list[str]]:
    """One lesion's category, if it has one, and the steps that lead to it, in words."""
    appearance = lesion.appearance
    if appearance is Appearance.GONE:
        return None, [appearance]
    if appearance is Appearance.TREATED and lesion.doubt is TreatedDoubt.NOT_EVALUABLE:
        return Lirads.TREATED, ["Treated, and the images cannot show what is viable"]
    if appearance is Appearance.TREATED and lesion.doubt and lesion.viable_mm:
        return Lirads.TREATED, [f"Treated, with {lesion.viable_mm:g} mm that may be viable"]
    if appearance is Appearance.TREATED:
        viable = f"{lesion.viable_mm:g} mm viable" if lesion.viable_mm else "no viable tumour"
        return Lirads.TREATED, [f"Treated, with {viable}"]
    if appearance is Appearance.PROVEN_HCC:
        return Lirads.PROVEN_HCC, [appearance]
    if outside:
        harmless = appearance is Appearance.DEFINITELY_BENIGN
        return None if harmless else Lirads.UNCATEGORISED, [appearance, outside]

    if appearance in _BEFORE_THE_TABLE:
        category, path = _BEFORE_THE_TABLE[appearance], [str(appearance)]
    else:
        category, path = _through_the_table(lesion, day, earlier)
    if appearance is Appearance.OTHER_MALIGNANT and category is not Lirads.LR_5:
        return Lirads.LR_M, [*path, f"not LR-5, and {appearance.lower()}", Lirads.LR_M]
    path.append(category)
    malignant, benign = (
        not set(lesion.ancillary).isdisjoint(each) for each in (FAVOUR_MALIGNANCY, FAVOUR_BENIGNITY)
    )
    adjusted = adjust_for_ancillary(category, malignant=malignant, benign=benign)
    if lesion.ancillary:
        path += [", ".join(lesion.ancillary), adjusted if adjusted != category else "no change"]
    return adjusted, path


def _through_the_table(
    lesion: LesionReading, day: date, earlier: Sequence[tuple[Report, Reading]]
) -> tuple[Lirads, list[str]]:
    size_mm, features = lesion.size_mm or 0, lesion.features
    grown = [
        f"threshold growth from {old.size_mm:g} mm on {report.date}"
        for report, reading in earlier
        for old in reading.lesions
        if old.number == lesion.number
        and report.modality is not Modality.CEUS
        and threshold_growth(old.size_mm, report.date, size_mm, day)
    ][-1:]
    aphe = {Answer.PRESENT: "Non-rim APHE", Answer.ABSENT: "No APHE"}
    others = [
        each.value if features[each] is Answer.PRESENT else f"{each} {features[each]}"
        for each in (Feature.WASHOUT, Feature.CAPSULE)
        if features[each] is not Answer.ABSENT
    ]
    path = [
        aphe.get(features[Feature.APHE], f"APHE {features[Feature.APHE]}"),
        "under 10 mm" if size_mm < 10 else "10 to 19 mm" if size_mm < 20 else "20 mm or more",
        ", ".join(others + grown) or "no other major feature",
    ]
    return category_by_features(features, size_mm, growth=bool(grown)), path
