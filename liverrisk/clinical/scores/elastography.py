"""Transient elastography: Baveno VII for portal pressure, and CAP for fat.

LSM is the liver stiffness measurement, and CAP the controlled attenuation parameter.
"""

from bisect import bisect_right

from liverrisk.clinical.liver_signs import (
    has_had_varices,
    sign_of_advanced_disease,
    sign_of_portal_hypertension,
)
from liverrisk.clinical.scores.liver_function import child_pugh_b_or_c
from liverrisk.clinical.scores.score import Inputs, NotComputableError, Purpose, Result, Rule
from liverrisk.records.facts.labs import Analyte
from liverrisk.records.facts.patient import Aetiology, Severity
from liverrisk.records.history import History

ADVANCED_DISEASE_OVER_KPA = 15
ADVANCED_DISEASE_FROM_KPA = 10
OBESE_FROM_BMI = 30
_RULED_OUT, _INDETERMINATE = "ruled out", "indeterminate"
KARLAS_DB_M = (248, 268, 280)
"""The CAP values at which steatosis grades 1, 2 and 3 begin, for any cause."""
EDDOWES_DB_M = (302, 331, 337)
"""The CAP values at which steatosis grades 1, 2 and 3 begin, in MASLD alone."""


def portal_hypertension(*, lsm_kpa: float, platelets_1e9_l: float, can_rule_in: bool = True) -> str:
    """Baveno VII's verdict on clinically significant portal hypertension.

    It is "ruled out", "indeterminate", "probable" or "ruled in": a stiffness of 22 kPa with
    platelets of 140 is "probable". The last two hold only for some causes of liver disease, so they
    need `can_rule_in`; the rule-out holds for all.
    """
    if lsm_kpa <= 15 and platelets_1e9_l >= 150:
        return _RULED_OUT
    if can_rule_in and lsm_kpa >= 25:
        return "ruled in"
    if can_rule_in and lsm_kpa >= 15 and platelets_1e9_l < (150 if lsm_kpa >= 20 else 110):
        return "probable"
    return _INDETERMINATE


def spares_endoscopy(*, lsm_kpa: float, platelets_1e9_l: float) -> bool:
    """Whether varices that need treatment are so unlikely that screening for them can wait."""
    return lsm_kpa < 20 and platelets_1e9_l > 150


def cap_grade(cap_db_m: float, limits: tuple[int, int, int]) -> int:
    """The steatosis grade, 0 to 3, of a controlled attenuation parameter (CAP).

    A value on a limit takes the higher grade.
    """
    return bisect_right(limits, cap_db_m)


def _why_no_rule_in(inputs: Inputs) -> str | None:
    """Why stiffness cannot rule in portal hypertension in this patient, or `None` if it can.

    The rule-in is for viral, alcohol-related and non-obese steatotic disease.
    """
    patient = inputs.patient
    if patient.has(Aetiology.HBV, Aetiology.HCV, Aetiology.HCV_CURED, Aetiology.ALCOHOL):
        return None
    if not patient.has(Aetiology.MASLD):
        return "for this cause" if patient.aetiology else "without a recorded cause"
    try:
        return None if inputs.detail("bmi") < OBESE_FROM_BMI else "in MASLD with obesity"
    except NotComputableError:
        return "in MASLD without a BMI from the past year"


def advanced_disease(history: History, lsm_kpa: float) -> str:
    """How likely advanced chronic liver disease is, in words.

    A low stiffness excludes it only where nothing else shows it.
    """
    if history.patient.cirrhosis:
        return "present, since cirrhosis is recorded"
    if lsm_kpa > ADVANCED_DISEASE_OVER_KPA:
        return "strongly suggested"
    if lsm_kpa >= ADVANCED_DISEASE_FROM_KPA:
        return "suggested"
    sign = sign_of_advanced_disease(history)
    return f"possible despite the low stiffness, since there is {sign}" if sign else "excluded"


def _baveno(inputs: Inputs) -> Result:
    history, patient = inputs.history, inputs.patient
    decompensation = {patient.ascites, patient.encephalopathy}
    inputs.require(decompensation <= {None, Severity.NONE}, "It is for compensated patients.")
    stiffness, platelets = inputs.labs(Analyte.STIFFNESS, Analyte.PLATELETS)
    no_rule_in, sign = _why_no_rule_in(inputs), sign_of_portal_hypertension(history)
    if has_had_varices(history):
        sign = "a record of varices"
    verdict = portal_hypertension(
        lsm_kpa=stiffness, platelets_1e9_l=platelets, can_rule_in=no_rule_in is None
    )
    because = ""
    if sign and verdict in (_RULED_OUT, _INDETERMINATE):
        verdict, because = _INDETERMINATE, f" by stiffness, but there is {sign}"
    elif no_rule_in and verdict == _INDETERMINATE and stiffness >= 15:
        because = f", since stiffness cannot show it {no_rule_in}"
    sentences = [
        f"Clinically significant portal hypertension: {verdict}{because}.",
        f"Advanced chronic liver disease: {advanced_disease(history, stiffness)}.",
    ]
    is_spared = spares_endoscopy(lsm_kpa=stiffness, platelets_1e9_l=platelets)
    if is_spared and not (sign or child_pugh_b_or_c(history, inputs.policy)):
        sentences.append("Screening endoscopy can be deferred.")
    if None in decompensation:
        sentences.append("Holds only if compensated, which is not recorded.")
    return Result(stiffness, verdict, " ".join(sentences))


def _cap(inputs: Inputs) -> Result:
    (cap,) = inputs.labs(Analyte.CAP)
    only_masld = inputs.patient.aetiology == frozenset([Aetiology.MASLD])
    name, limits = ("Eddowes", EDDOWES_DB_M) if only_masld else ("Karlas", KARLAS_DB_M)
    grade = cap_grade(cap, limits)
    return Result(
        grade, f"S{grade}", f"By the limits of {name}: {', '.join(map(str, limits))} dB/m."
    )


BAVENO = Rule(
    key="baveno7",
    name="Baveno VII (kPa)",
    purpose=Purpose.FIBROSIS,
    population="Compensated patients, fasting, by transient elastography.",
    source="de Franchis, J Hepatol 2022;76:959",
    formula=_baveno,
    wording="{value} kPa: portal hypertension {group}",
    decimals=1,
)
CAP_GRADE = Rule(
    key="cap_grade",
    name="CAP grade",
    purpose=Purpose.FIBROSIS,
    population="Eddowes's limits for MASLD alone, and Karlas's for all others.",
    source="Karlas, J Hepatol 2017;66:1022; Eddowes, Gastroenterology 2019;156:1717",
    formula=_cap,
    wording="{group}",
)
