"""mRECIST (Lencioni and Llovet, Semin Liver Dis 2010;30:52): the response of viable tumour."""

from dataclasses import dataclass
from enum import StrEnum

from liverrisk.clinical.lirads import readings
from liverrisk.records.history import History
from liverrisk.records.standing import CannotAssess
from liverrisk.records.tumour import Appearance, LesionReading, Lirads, Reading

_MOST_TARGETS, _SMALLEST_TARGET_MM = 2, 10


class Response(StrEnum):
    CR = "Complete response"
    PR = "Partial response"
    SD = "Stable disease"
    PD = "Progressive disease"


@dataclass(frozen=True)
class Assessment:
    response: Response
    because: str


def mrecist(
    baseline_mm: float,
    nadir_mm: float,
    now_mm: float,
    *,
    progressed: bool,
    others_enhance: bool = False,
) -> Response:
    """Of the targets' summed enhancing diameters. `progressed` is by any other lesion."""
    if progressed or (now_mm > 0 and round(now_mm - 1.2 * nadir_mm, 6) >= 0):
        return Response.PD
    if now_mm == 0 and not others_enhance:
        return Response.CR
    return Response.PR if round(now_mm - 0.7 * baseline_mm, 6) <= 0 else Response.SD


def is_tumour(lesion: LesionReading) -> bool:
    """Known to be HCC, without the board's judgement."""
    known = lesion.category in (Lirads.LR_5, Lirads.LR_TIV, Lirads.TREATED)
    return known or lesion.appearance in (Appearance.PROVEN_HCC, Appearance.TUMOUR_IN_VEIN)


def response_to_treatment(history: History) -> Assessment | CannotAssess | None:
    """At the latest reading, against the one before the last treatment. `None` if there is none."""
    studies = readings(history)
    treatments = [
        each for each in history.treatments if studies and each.date < studies[-1][0].date
    ]
    if not treatments:
        return None
    treatment, now = treatments[-1], studies[-1][1]
    before = [each for each in studies if each[0].date <= treatment.date]
    if not before:
        return CannotAssess("No reading lists the lesions before the treatment.")
    (report, baseline), after = before[-1], [each for _, each in studies[len(before) :]]
    treated = {
        each.number for one in after for each in one.lesions if each.category is Lirads.TREATED
    }
    tumours = [each for each in baseline.lesions if is_tumour(each) or each.number in treated]
    measurable = [
        each
        for each in tumours
        if (each.enhancing_mm or 0) >= _SMALLEST_TARGET_MM
        and each.appearance is not Appearance.TUMOUR_IN_VEIN
    ]
    targets = [
        each.number for each in sorted(measurable, key=lambda each: -(each.enhancing_mm or 0))
    ][:_MOST_TARGETS]
    against = f"after {treatment.therapy} on {treatment.date}"

    if why := _other_progression(baseline, now, tumours):
        return Assessment(Response.PD, f"{why} {against}")
    if now.spread and baseline.spread is None:
        return CannotAssess(
            f"There is spread outside the liver, and the reading of {report.date} does not say "
            "whether it is new."
        )
    if any(
        each.enhancing_mm is None and each.appearance is not Appearance.TUMOUR_IN_VEIN
        for each in tumours
    ):
        return CannotAssess(f"The enhancing part of a tumour on {report.date} is not recorded.")
    if not targets:
        return CannotAssess(f"No tumour of 10 mm enhanced on {report.date}, so there is no target.")
    *earlier, now_mm = (_sum_mm(each, targets) for each in (baseline, *after))
    others = [
        each
        for each in now.lesions
        if each.number not in targets
        and (is_tumour(each) or each.number in {t.number for t in tumours})
    ]
    if now_mm is None:
        return CannotAssess("The enhancing diameter of a target lesion is not recorded.")
    sums = [each for each in earlier if each is not None]
    still = any(
        each.enhancing_mm != 0 or each.appearance is Appearance.TUMOUR_IN_VEIN for each in others
    )
    response = mrecist(
        sums[0], min(sums), now_mm, progressed=False, others_enhance=still or bool(now.spread)
    )
    smallest = f" (smallest {min(sums):g})" if min(sums) < sums[0] else ""
    return Assessment(response, f"Viable targets {sums[0]:g} → {now_mm:g} mm{smallest} {against}")


def _other_progression(baseline: Reading, now: Reading, tumours: list[LesionReading]) -> str | None:
    """A lesion that was first seen, or first became definite, after the treatment is new."""
    known = {each.number for each in tumours}
    dead = {
        each.number for each in tumours if each.category is Lirads.TREATED and not each.viable_mm
    }
    new = [
        each
        for each in now.lesions
        if is_tumour(each) and each.number not in known and each.staged_mm
    ]
    signs = {
        "A new tumour": bool(new),
        "Recurrence in a treated lesion": any(
            each.enhancing_mm for each in now.lesions if each.number in dead
        ),
        "New tumour in a vein": now.vein_invaded and not baseline.vein_invaded,
        "New spread outside the liver": bool(now.spread) and baseline.spread is False,
        "Progression of non-target lesions": now.non_target_progression,
    }
    return next((sign for sign, present in signs.items() if present), None)


def _sum_mm(reading: Reading, targets: list[int]) -> float | None:
    found = {each.number: each.enhancing_mm for each in reading.lesions}
    # A reading must account for every lesion that was still there, so an absent one had gone.
    sizes = [found.get(number, 0) for number in targets]
    return None if None in sizes else sum(filter(None, sizes))
