"""Who should be under surveillance. Whatever is unknown keeps a patient in."""

from dataclasses import dataclass

from liverrisk.clinical.liver_signs import sign_of_cirrhosis, sign_of_hepatitis_b
from liverrisk.clinical.scores.elastography import ADVANCED_DISEASE_OVER_KPA
from liverrisk.clinical.scores.hepatitis_b import page_b
from liverrisk.clinical.scores.liver_function import CHILD_PUGH
from liverrisk.clinical.scores.score import YEAR_DAYS, Inputs, NotComputableError
from liverrisk.records.facts.labs import Analyte
from liverrisk.records.facts.patient import Aetiology, Origin, Sex
from liverrisk.records.history import History
from liverrisk.records.policy import Guideline, Policy

_PAGE_B_FROM = 10
_AFRICAN_ORIGIN_FROM_YEARS = 20


@dataclass(frozen=True)
class Eligibility:
    """Whether a patient should be under surveillance for HCC, and why."""

    eligible: bool | None
    """`None` when it cannot be told."""
    because: str


def eligibility(history: History, policy: Policy) -> Eligibility:
    """Judge by the clinic's guideline whether the patient should be under surveillance."""
    patient = history.patient
    if patient.life_limiting_illness:
        return Eligibility(False, "another illness limits life")
    if patient.cirrhosis:
        return _with_cirrhosis(history, policy)
    criteria = _hepatitis_b_criteria(history, policy) if patient.has(Aetiology.HBV) else {}
    if met := [name for name, holds in criteria.items() if holds]:
        return Eligibility(True, f"hepatitis B with {met[0]}")

    unknown = [name for name, holds in criteria.items() if holds is None]
    if patient.cirrhosis is None:
        unknown.append("whether there is cirrhosis")
    if not patient.aetiology:
        unknown.append("what the cause is")
    if policy.guideline is Guideline.EASL:
        if patient.advanced_fibrosis:
            return Eligibility(None, "F3 fibrosis is left to the clinician")
        if patient.advanced_fibrosis is None:
            unknown.append("whether there is F3 fibrosis")
    if unknown:
        return Eligibility(None, f"the record does not say {' or '.join(unknown)}")
    if sign := sign_of_cirrhosis(history) or _high_stiffness(history):
        return Eligibility(None, f"no cirrhosis is recorded, but there is {sign}")
    if not criteria and (sign := sign_of_hepatitis_b(history)):
        return Eligibility(None, f"no hepatitis B or D is recorded, but there is {sign}")
    return Eligibility(
        False,
        "no cirrhosis, and "
        + ("no criterion for hepatitis B is met" if criteria else "no hepatitis B"),
    )


def _with_cirrhosis(history: History, policy: Policy) -> Eligibility:
    patient, child_pugh = history.patient, CHILD_PUGH.apply(history, policy).result
    if child_pugh is None or child_pugh.group != "C":
        return Eligibility(
            True, f"cirrhosis, Child-Pugh {child_pugh.group}" if child_pugh else "cirrhosis"
        )
    if patient.transplant_candidate:
        return Eligibility(True, "Child-Pugh C cirrhosis in a transplant candidate")
    if patient.transplant_candidate is None:
        return Eligibility(None, "Child-Pugh C, and transplant candidacy is not known")
    if patient.anticoagulants:
        return Eligibility(None, "Child-Pugh C, but anticoagulants may be raising the INR")
    return Eligibility(False, "Child-Pugh C, and not a transplant candidate")


def _hepatitis_b_criteria(history: History, policy: Policy) -> dict[str, bool | None]:
    """Whether each criterion for surveillance in hepatitis B is met. `None` is unknown."""
    patient = history.patient
    criteria = {f"PAGE-B of {_PAGE_B_FROM} or more": _page_b_reached(history, policy)}
    if policy.guideline is Guideline.AASLD:
        age, origin = patient.age_years(history.day), patient.origin
        over = {Sex.MALE: 40, Sex.FEMALE: 50, None: 40}[patient.sex]
        criteria["endemic origin, over 40 (men) or 50 (women)"] = _both(
            None if origin is None else origin is not Origin.NOT_ENDEMIC,
            None if age is None else age > over,
        )
        criteria["African origin"] = _both(
            None if origin is None else origin is Origin.AFRICA,
            None if age is None else age >= _AFRICAN_ORIGIN_FROM_YEARS,
        )
        criteria["a family history of HCC"] = patient.family_history
    return criteria


def _page_b_reached(history: History, policy: Policy) -> bool | None:
    """Whether PAGE-B is 10 or more, or `None` if unknown. Age and sex alone can settle it."""
    age, sex = history.patient.age_years(history.day), history.patient.sex
    if age is None or sex is None:
        return None
    try:
        platelets = Inputs(history, policy, YEAR_DAYS).labs(Analyte.PLATELETS)
    except NotComputableError:
        platelets = [1, 1000]
    answers = {
        page_b(age_years=age, male=sex is Sex.MALE, platelets_1e9_l=each) >= _PAGE_B_FROM
        for each in platelets
    }
    return answers.pop() if len(answers) == 1 else None


def _high_stiffness(history: History) -> str | None:
    stiffness = history.results(Analyte.STIFFNESS)
    # "<20" may be any lower value.
    if (
        stiffness
        and stiffness[-1].comparator != "<"
        and stiffness[-1].value > ADVANCED_DISEASE_OVER_KPA
    ):
        return f"a stiffness of {stiffness[-1].text}"
    return None


def _both(one: bool | None, other: bool | None) -> bool | None:
    """Logical "and", where `None` is unknown."""
    return False if False in (one, other) else one and other
