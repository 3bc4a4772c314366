"""Simulated patients: a slowly worsening liver, and the visits and events that follow."""

from dataclasses import dataclass, field
from datetime import date, timedelta

import numpy as np

from liverrisk.records.findings import Event, Modality, UsCategory, Visualisation
from liverrisk.records.labs import Analyte
from liverrisk.records.patient import Aetiology, Origin, Severity, Sex
from liverrisk.records.tumour import Lirads

_SYLLABLES = [
    "ba",
    "den",
    "fi",
    "go",
    "hal",
    "ki",
    "lo",
    "mar",
    "ne",
    "or",
    "pa",
    "ri",
    "sol",
    "tu",
]
_CAUSES = {
    Aetiology.HBV: 0.3,
    Aetiology.HCV_CURED: 0.17,
    Aetiology.ALCOHOL: 0.22,
    Aetiology.MASLD: 0.26,
    Aetiology.AUTOIMMUNE: 0.05,
}
_VISIT_DAYS = 183
_AFP_LIMIT_NG_ML = 2.0


@dataclass(frozen=True)
class Scan:
    day: date
    fat_percent: float
    nodularity: float
    lesion_mm: float | None
    visualisation: Visualisation | None
    """`None` while the scan is unread."""

    @property
    def category(self) -> UsCategory | None:
        if self.visualisation is None:
            return None
        if self.lesion_mm is None:
            return UsCategory.US_1
        return UsCategory.US_3 if self.lesion_mm >= 10 else UsCategory.US_2


@dataclass
class Person:
    patient_id: str
    details: dict[str, object]
    labs: list[tuple[date, Analyte, str]] = field(default_factory=list)
    """Each result as a laboratory would print it, in the stored unit."""
    scans: list[Scan] = field(default_factory=list)
    diagnostics: list[tuple[date, Modality, Lirads, float | None]] = field(default_factory=list)
    outcomes: list[tuple[date, Event]] = field(default_factory=list)

    def draw_blood(
        self, day: date, severity: float, afp_ng_ml: float, rng: np.random.Generator
    ) -> None:
        """`severity` runs from 0, a healthy liver, to about 1 at decompensation."""

        def near(typical: float, spread: float) -> float:
            return float(typical * np.exp(rng.normal(0, spread)))

        results = {
            Analyte.AFP: f"{afp_ng_ml:.1f}" if afp_ng_ml >= _AFP_LIMIT_NG_ML else "<2.0",
            Analyte.PLATELETS: f"{near(245 * np.exp(-1.15 * severity), 0.09):.0f}",
            Analyte.ALBUMIN: f"{near(46 - 12 * severity, 0.04):.0f}",
            Analyte.BILIRUBIN: f"{near(9 * np.exp(1.25 * severity), 0.16):.0f}",
            Analyte.AST: f"{near(25 + 36 * severity, 0.16):.0f}",
            Analyte.ALT: f"{near(28 + 14 * severity, 0.22):.0f}",
            Analyte.INR: f"{near(1 + 0.4 * severity**2, 0.04):.1f}",
            Analyte.CREATININE: f"{near(76, 0.1):.0f}",
            Analyte.SODIUM: f"{near(140.5 - 4 * severity, 0.01):.0f}",
        }
        self.labs += [(day, analyte, text) for analyte, text in results.items()]

    def have_elastography(self, day: date, nodularity: float, fat_percent: float) -> None:
        rng = np.random.default_rng(
            [day.toordinal() - self.labs[0][0].toordinal(), *self.patient_id.encode()]
        )
        stiffness_kpa = np.clip(6 * np.exp(2 * nodularity + rng.normal(0, 0.3)), 3, 75)
        cap_db_m = np.clip(rng.normal(205 + 13 * np.sqrt(fat_percent), 22), 100, 400)
        self.labs += [
            (day, Analyte.STIFFNESS, f"{stiffness_kpa:.1f}"),
            (day, Analyte.CAP, f"{cap_db_m:.0f}"),
        ]


def invented_name(rng: np.random.Generator) -> str:
    return "Demo " + "".join(rng.choice(_SYLLABLES, 3)).capitalize()


def details_of(
    name: str, sex: Sex, born: date, cause: Aetiology, enrolled: date, **others: object
) -> dict[str, object]:
    return {
        "name": name,
        "sex": sex,
        "birth_date": born,
        "aetiology": frozenset([cause]),
        "enrolled": enrolled,
        "cirrhosis": True,
        "diabetes": False,
        "ascites": Severity.NONE,
        "encephalopathy": Severity.NONE,
        "dialysis": False,
        **({"antiviral": True, "origin": Origin.ENDEMIC} if cause is Aetiology.HBV else {}),
        **others,
    }


def simulate(number: int, today: date) -> Person:
    """HCC is commoner than in most clinics, so that a few hundred patients can train a model."""
    rng = np.random.default_rng([2026, number])
    cause = list(_CAUSES)[rng.choice(len(_CAUSES), p=list(_CAUSES.values()))]
    male, age_years = rng.random() < 0.62, float(np.clip(rng.normal(56, 9), 30, 78))
    diabetes = bool(rng.random() < (0.55 if cause is Aetiology.MASLD else 0.15))
    cirrhosis = cause is not Aetiology.HBV or bool(rng.random() < 0.55)
    severity = rng.uniform(0.25, 0.8) if cirrhosis else rng.uniform(0.05, 0.3)
    # The surface is only partly told by the blood tests, which is why images add something.
    nodularity = 0.5 * severity + rng.uniform(-0.15, 0.6) * cirrhosis
    fatty = cause in (Aetiology.MASLD, Aetiology.ALCOHOL)
    fat_percent = rng.uniform(10, 80) if fatty else rng.exponential(7)
    usual_afp, attendance = rng.normal(1.35, 0.45), rng.beta(9, 1.3)

    day = today - timedelta(days=int(rng.uniform(1.5, 10) * 365))
    born = day - timedelta(days=int(age_years * 365.25))
    details = details_of(
        invented_name(rng),
        Sex.MALE if male else Sex.FEMALE,
        born,
        cause,
        day,
        cirrhosis=cirrhosis,
        diabetes=diabetes,
        bmi=round(23 + fat_percent / 7 + rng.normal(0, 2), 1),
    )
    person = Person(f"SIM{number:04d}", details)
    tumour_visits = 0
    while day <= today:
        lesion_mm = round(rng.uniform(13, 36)) if tumour_visits > 1 else None
        if not person.scans or lesion_mm or rng.random() < attendance:
            afp = np.exp(
                usual_afp + rng.normal(0, 0.2) + tumour_visits**1.5 * rng.exponential(0.45)
            )
            person.draw_blood(day, severity, float(afp), rng)
            if not person.scans:
                person.have_elastography(day, nodularity, fat_percent)
            view = Visualisation.B if fat_percent > 60 else Visualisation.A
            unread = not lesion_mm and rng.random() < (0.7 if (today - day).days < 10 else 0.004)
            person.scans.append(
                Scan(day, fat_percent, nodularity, lesion_mm, None if unread else view)
            )
            imaged = day + timedelta(days=int(rng.integers(10, 45)))
            if not lesion_mm and afp >= 10 and imaged <= today:
                result = Lirads.LR_3 if tumour_visits and afp >= 20 else Lirads.NEGATIVE
                person.diagnostics.append((imaged, Modality.MRI, result, None))
        gap_days = _VISIT_DAYS + int(rng.integers(-30, 31))
        if lesion_mm:
            if (diagnosed := day + timedelta(days=int(rng.integers(10, 45)))) <= today:
                person.diagnostics.append((diagnosed, Modality.CT, Lirads.LR_5, lesion_mm))
                person.outcomes.append((diagnosed, Event.HCC))
            break

        hcc_per_year = 0.043 * np.exp(
            0.045 * (age_years - 58) + 0.55 * (male - 0.6) + 0.35 * diabetes
            + 1.6 * (severity - 0.55) + 3.2 * (min(nodularity, 1) - 0.5) + 0.8 * (usual_afp - 1.35)
            + 0.015 * (fat_percent - 25)
        )  # fmt: skip
        other_per_year = 0.022 * np.exp(0.04 * (age_years - 58) + 3.5 * (severity - 0.55))
        if tumour_visits or rng.random() < hcc_per_year / 2:
            tumour_visits += 1
        ended = day + timedelta(days=int(rng.integers(1, gap_days)))
        if rng.random() < other_per_year / 2 and ended <= today:
            transplanted = age_years < 68 and rng.random() < 0.35
            person.outcomes.append((ended, Event.TRANSPLANT if transplanted else Event.DEATH))
            break
        if rng.random() < 0.008 and ended <= today:
            if rng.random() < 0.5:  # The others simply stop coming.
                person.outcomes.append((ended, Event.MOVED))
            break
        day, age_years = day + timedelta(days=gap_days), age_years + 0.5
        step = rng.normal(0.008, 0.015) * cirrhosis
        severity, nodularity = min(severity + step, 1.1), nodularity + step
    return person
