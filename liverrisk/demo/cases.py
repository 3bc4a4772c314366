"""A handful of patients written to show what the product is for."""

from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np

from liverrisk.demo.simulation import Person, Scan, details_of
from liverrisk.records.findings import Visualisation
from liverrisk.records.patient import Aetiology, Sex

STORIES = {
    "DEMO1": "AFP past 20, with a clear ultrasound",
    "DEMO2": "Fat falling after weight loss",
    "DEMO3": "A liver growing nodular",
    "DEMO4": "Stable hepatitis B",
    "DEMO5": "Two years of missed visits, then HCC",
    "DEMO6": "A small nodule, followed on MRI",
    "DEMO7": "Responding to TACE",
}


def telling_cases(today: date) -> list[Person]:
    def ramp(start: float, stop: float) -> list[float]:
        return list(np.linspace(start, stop, 8))

    rising = _case(1, today, Sex.MALE, 63, Aetiology.HBV, [5.1, 4.6, 5.4, 5, 6.2, 7.8, 9.5, 27])
    slimmer = _case(
        2, today, Sex.FEMALE, 57, Aetiology.MASLD, [3.4, 3.1, 3.8, 3.3, 3.0, 3.5, 3.2, 3.3],
        fat_percent=[80, 80, 80, 55, 40, 25, 15, 8], nodularity=ramp(0.3, 0.3),
        severity=ramp(0.4, 0.33),
    )  # fmt: skip
    nodular = _case(
        3, today, Sex.MALE, 66, Aetiology.ALCOHOL, [4.2, 4.9, 4.4, 5.3, 5.0, 6.1, 5.8, 6.4],
        fat_percent=ramp(35, 20), nodularity=ramp(0.15, 1), severity=ramp(0.4, 0.85),
    )  # fmt: skip
    stable = _case(
        4, today, Sex.FEMALE, 52, Aetiology.HBV, [2.4, 2.1, 1.8, 1.7, 2.2, 1.6, 1.8, 1.5],
        nodularity=ramp(0, 0), severity=ramp(0.1, 0.1),
    )  # fmt: skip
    stable.details["cirrhosis"] = False
    lost = _case(
        5, today, Sex.MALE, 69, Aetiology.HCV_CURED, [6.0, 6.8, 6.3, 7.4, 0, 0, 0, 186.0],
        nodularity=ramp(0.7, 0.9), lesion_mm=34,
    )  # fmt: skip
    growing = _case(
        6,
        today,
        Sex.FEMALE,
        61,
        Aetiology.HBV,
        [3.9, 4.4, 4.1, 4.8, 4.5, 5.2, 6.0, 6.6],
        lesion_mm=12,
    )
    treated = _case(7, today, Sex.MALE, 58, Aetiology.ALCOHOL, [5.5, 6.1, 0, 0, 0, 0, 0, 14.0])
    treated.scans.pop()
    treated.draw_blood(today - timedelta(days=95), 0.55, 240, np.random.default_rng(7))
    return [rising, slimmer, nodular, stable, lost, growing, treated]


def _case(
    number: int,
    today: date,
    sex: Sex,
    age_years: int,
    cause: Aetiology,
    afp_ng_ml: Sequence[float],
    *,
    fat_percent: Sequence[float] = (10,) * 8,
    nodularity: Sequence[float] = (0.55,) * 8,
    severity: Sequence[float] = (0.55,) * 8,
    lesion_mm: float | None = None,
) -> Person:
    """Eight six-monthly visits, the last a fortnight ago. An AFP of 0 is a missed visit."""
    rng = np.random.default_rng(number)
    days = [today - timedelta(days=14 + 183 * ago) for ago in reversed(range(8))]
    born = today - timedelta(days=round((age_years + 0.4) * 365.25))
    name = f"Demo Case {number}"
    person = Person(f"DEMO{number}", details_of(name, sex, born, cause, days[0], bmi=27.0))
    for day, afp, fat, nodules, liver in zip(
        days, afp_ng_ml, fat_percent, nodularity, severity, strict=True
    ):
        if afp:
            person.draw_blood(day, liver, afp, rng)
            lesion = lesion_mm if day == days[-1] else None
            person.scans.append(Scan(day, fat, nodules, lesion, Visualisation.A))
    return person
