"""Transient elastography: Baveno VII for portal pressure, and CAP for fat."""

from bisect import bisect_right

from liverrisk.clinical.score import Inputs, Purpose, Result, Rule
from liverrisk.records.labs import Analyte
from liverrisk.records.patient import Aetiology, Patient, Severity

ADVANCED_DISEASE_OVER_KPA = 15
KARLAS_DB_M = (248, 268, 280)
EDDOWES_DB_M = (302, 331, 337)


def portal_hypertension(*, lsm_kpa: float, platelets_1e9_l: float, can_rule_in: bool = True) -> str:
    """Whether it is clinically significant. 25 kPa rules it in for some causes only."""
    if lsm_kpa >= 25:
        return "ruled in" if can_rule_in else "indeterminate"
    if lsm_kpa <= 15 and platelets_1e9_l >= 150:
        return "ruled out"
    if lsm_kpa >= 15 and platelets_1e9_l < (150 if lsm_kpa >= 20 else 110):
        return "probable"
    return "indeterminate"


def cap_grade(cap_db_m: float, limits: tuple[int, int, int]) -> int:
    """A value on a limit takes the higher grade."""
    return bisect_right(limits, cap_db_m)


def _can_rule_in(patient: Patient) -> bool:
    lean_masld = patient.has(Aetiology.MASLD) and patient.bmi is not None and patient.bmi < 30
    return lean_masld or patient.has(
        Aetiology.HBV, Aetiology.HCV, Aetiology.HCV_CURED, Aetiology.ALCOHOL
    )


def _baveno(inputs: Inputs) -> Result:
    patient = inputs.patient
    signs = {patient.ascites, patient.encephalopathy}
    inputs.require(signs <= {None, Severity.NONE}, "It is for compensated patients.")
    stiffness, platelets = inputs.labs(Analyte.STIFFNESS, Analyte.PLATELETS)
    verdict = portal_hypertension(
        lsm_kpa=stiffness, platelets_1e9_l=platelets, can_rule_in=_can_rule_in(patient)
    )
    strong = stiffness > ADVANCED_DISEASE_OVER_KPA
    advanced = "strongly suggested" if strong else "suggested" if stiffness >= 10 else "excluded"
    endoscopy = (
        " Screening endoscopy can be deferred." if stiffness < 20 and platelets > 150 else ""
    )
    caution = " Holds only if compensated, which is not recorded." if None in signs else ""
    meaning = (
        f"Clinically significant portal hypertension: {verdict}. Advanced chronic liver disease: "
        f"{advanced}."
    )
    return Result(stiffness, verdict, meaning + endoscopy + caution)


def _cap(inputs: Inputs) -> Result:
    (cap,) = inputs.labs(Analyte.CAP)
    only_masld = inputs.patient.aetiology == frozenset([Aetiology.MASLD])
    name, limits = ("Eddowes", EDDOWES_DB_M) if only_masld else ("Karlas", KARLAS_DB_M)
    grade = cap_grade(cap, limits)
    return Result(
        grade, f"S{grade}", f"By the limits of {name}: {', '.join(map(str, limits))} dB/m."
    )


BAVENO = Rule(
    "baveno7",
    "Baveno VII (kPa)",
    Purpose.FIBROSIS,
    "Compensated patients, fasting, by transient elastography.",
    "de Franchis, J Hepatol 2022;76:959",
    _baveno,
    decimals=1,
)
CAP_GRADE = Rule(
    "cap_grade",
    "CAP grade",
    Purpose.FIBROSIS,
    "Eddowes's limits for MASLD alone, and Karlas's for all others.",
    "Karlas, J Hepatol 2017;66:1022; Eddowes, Gastroenterology 2019;156:1717",
    _cap,
)
