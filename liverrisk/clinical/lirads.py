"""CT/MRI LI-RADS v2018 (Chernyak, Radiology 2018;289:816), from a reader's own features."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from liverrisk.clinical.score import ADULT_YEARS
from liverrisk.clinical.steps import months_after
from liverrisk.records.findings import Event, Modality, Report
from liverrisk.records.history import History
from liverrisk.records.patient import Aetiology
from liverrisk.records.tumour import (
    FAVOUR_BENIGNITY,
    FAVOUR_MALIGNANCY,
    Answer,
    Answers,
    Appearance,
    Feature,
    LesionReading,
    Lirads,
    Reading,
)

GROWTH_MONTHS = 6
_LADDER = (Lirads.LR_1, Lirads.LR_2, Lirads.LR_3, Lirads.LR_4, Lirads.LR_5)
_BEFORE_THE_TABLE = {
    Appearance.DEGRADED: Lirads.LR_NC,
    Appearance.TUMOUR_IN_VEIN: Lirads.LR_TIV,
    Appearance.DEFINITELY_BENIGN: Lirads.LR_1,
    Appearance.PROBABLY_BENIGN: Lirads.LR_2,
    Appearance.TARGETOID: Lirads.LR_M,
}
BY_TABLE = (Appearance.MAJOR_FEATURES, Appearance.OTHER_MALIGNANT)


def table(*, aphe: bool, size_mm: float, washout: bool, capsule: bool, growth: bool) -> Lirads:
    count = washout + capsule + growth
    if not aphe:
        return Lirads.LR_4 if count >= (2 if size_mm < 20 else 1) else Lirads.LR_3
    if size_mm < 10:
        return Lirads.LR_4 if count else Lirads.LR_3
    if size_mm < 20:
        return Lirads.LR_5 if washout or growth else Lirads.LR_4 if capsule else Lirads.LR_3
    return Lirads.LR_5 if count else Lirads.LR_4


def by_features(features: Answers, size_mm: float, *, growth: bool = False) -> Lirads:
    """A doubtful feature counts as absent. A missing phase must not pass for reassurance."""
    aphe, washout, capsule = (features[each] is Answer.PRESENT for each in Feature)
    category = table(aphe=aphe, size_mm=size_mm, washout=washout, capsule=capsule, growth=growth)
    unseen = {each for each in Feature if features[each] is Answer.NOT_ASSESSABLE}
    if Feature.APHE in unseen or (Feature.WASHOUT in unseen and category is Lirads.LR_3):
        return Lirads.LR_NC
    return category


def threshold_growth(prior_mm: float | None, prior_day: date, size_mm: float, day: date) -> bool:
    """A new observation is subthreshold growth in v2018, whatever its size."""
    in_time = prior_day < day <= months_after(prior_day, GROWTH_MONTHS)
    return bool(prior_mm and in_time and round(size_mm / prior_mm, 9) >= 1.5)


def with_ancillary(category: Lirads, *, malignant: bool, benign: bool) -> Lirads:
    if category not in _LADDER or malignant == benign:
        return category
    place = _LADDER.index(category)
    if benign:
        return _LADDER[max(place - 1, 0)]
    return category if category in (Lirads.LR_4, Lirads.LR_5) else _LADDER[place + 1]


def outside_population(history: History, day: date, reading: Reading) -> str | None:
    patient = history.until(day).patient
    had_hcc = any(each.event is Event.HCC and each.date < day for each in history.outcomes)
    age = patient.age_years(day)
    if age is None:
        return "LI-RADS is for adults, and the date of birth is not recorded"
    if age < ADULT_YEARS:
        return "LI-RADS is for adults"
    if reading.vascular_cirrhosis:
        return "LI-RADS excludes vascular cirrhosis and congenital hepatic fibrosis"
    if not (patient.cirrhosis or patient.has(Aetiology.HBV) or had_hcc):
        return "LI-RADS needs cirrhosis, hepatitis B or HCC, and none is on record by this date"
    return None


def readings(history: History) -> list[tuple[Report, Reading]]:
    return [(each, each.reading) for each in history.reports if each.reading]


def categorised(reading: Reading, day: date, history: History) -> Reading:
    """With each observation's category, and the path to it."""
    outside = outside_population(history, day, reading)
    earlier = [each for each in readings(history) if each[0].date < day]
    lesions = []
    for lesion in reading.lesions:
        category, path = _category(lesion, day, earlier, outside)
        lesions.append(replace(lesion, category=category, path=tuple(path)))
    return replace(reading, lesions=tuple(lesions))


def overall(reading: Reading) -> Lirads:
    categories = (each.category for each in reading.lesions if each.category)
    return max(categories, key=list(Lirads).index, default=Lirads.NEGATIVE)


def _category(
    lesion: LesionReading, day: date, earlier: Sequence[tuple[Report, Reading]], outside: str | None
) -> tuple[Lirads | None, list[str]]:
    appearance = lesion.appearance
    if appearance is Appearance.GONE:
        return None, [appearance]
    if appearance is Appearance.TREATED:
        viable = f"{lesion.viable_mm:g} mm viable" if lesion.viable_mm else "no viable tumour"
        return Lirads.TREATED, [f"Treated, with {viable}"]
    if appearance is Appearance.PROVEN_HCC:
        return Lirads.UNCATEGORISED, [appearance]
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
    adjusted = with_ancillary(category, malignant=malignant, benign=benign)
    if lesion.ancillary:
        path += [", ".join(lesion.ancillary), adjusted if adjusted != category else "no change"]
    return adjusted, list(map(str, path))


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
    return by_features(features, size_mm, growth=bool(grown)), path
