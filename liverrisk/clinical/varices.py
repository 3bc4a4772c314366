"""What Baveno VII advises about varices (de Franchis, J Hepatol 2022;76:959).

The registry does not know who takes a beta-blocker, so the advice gives both cases.
"""

from liverrisk.clinical.endpoints import transplant_or_death
from liverrisk.clinical.liver_signs import (
    has_had_varices,
    sign_of_advanced_disease,
    sign_of_portal_hypertension,
)
from liverrisk.clinical.scores.elastography import ADVANCED_DISEASE_FROM_KPA, spares_endoscopy
from liverrisk.clinical.scores.liver_function import child_pugh_b_or_c
from liverrisk.clinical.scores.score import YEAR_DAYS, Inputs, NotComputableError
from liverrisk.records.facts.endoscopies import Varices
from liverrisk.records.facts.labs import Analyte, format_result
from liverrisk.records.facts.patient import Severity
from liverrisk.records.history import History
from liverrisk.records.policy import Policy

_SCREEN = "screening endoscopy is advised, unless on a non-selective beta-blocker"


def varices_advice(history: History, policy: Policy) -> str | None:
    """The advice as a clause, or `None` for a patient with no sign of advanced liver disease."""
    patient = history.patient
    if transplant_or_death(history):
        return None
    if has_had_varices(history):
        if any(each.varices in (Varices.LARGE, Varices.BANDED) for each in history.endoscopies):
            return (
                "a non-selective beta-blocker is advised, or band ligation if that is not "
                "tolerated; stiffness cannot replace endoscopic follow-up"
            )
        return (
            "varices mean clinically significant portal hypertension, so consider a non-selective "
            "beta-blocker; stiffness cannot replace endoscopic follow-up"
        )
    stiffnesses = history.results(Analyte.STIFFNESS)[-1:]
    is_stiff = any(lab.value >= ADVANCED_DISEASE_FROM_KPA for lab in stiffnesses)
    if not (patient.cirrhosis or is_stiff or sign_of_advanced_disease(history)):
        return None
    why = _why_screen(history, policy)
    if why is None:
        return "endoscopy can be deferred; repeat the stiffness and platelets yearly"
    clear = [each.date for each in history.endoscopies if each.varices is Varices.NONE]
    if clear and (history.day - clear[-1]).days <= YEAR_DAYS:
        return f"screened within the past year; screening should go on, since {why}"
    return f"{_SCREEN}, since {why}"


def _why_screen(history: History, policy: Policy) -> str | None:
    """Why endoscopy cannot be deferred, or `None` if it can."""
    patient = history.patient
    if not {patient.ascites, patient.encephalopathy} <= {None, Severity.NONE}:
        return "the cirrhosis is decompensated"
    if worse := child_pugh_b_or_c(history, policy):
        return f"Child-Pugh is {worse}"
    if sign := sign_of_portal_hypertension(history):
        return f"there is {sign}"
    try:
        stiffness, platelets = Inputs(history, policy, YEAR_DAYS).labs(
            Analyte.STIFFNESS, Analyte.PLATELETS
        )
    except NotComputableError:
        lacking = "platelet count" if _is_known(history, policy, Analyte.STIFFNESS) else "stiffness"
        return f"there is no usable {lacking} from the past year"
    if spares_endoscopy(lsm_kpa=stiffness, platelets_1e9_l=platelets):
        return None
    return f"stiffness is {format_result(stiffness)} kPa and platelets are {platelets:.0f}"


def _is_known(history: History, policy: Policy, analyte: Analyte) -> bool:
    try:
        return bool(Inputs(history, policy, YEAR_DAYS).labs(analyte))
    except NotComputableError:
        return False
