"""Signs on record of cirrhosis, portal hypertension and hepatitis B, besides the diagnoses.

Each function returns the first sign that it finds, in words that follow "there is", or `None`.
"""

from typing import Any

from liverrisk.clinical.diagnoses.details import listed_as
from liverrisk.records.facts.diagnoses import Condition
from liverrisk.records.facts.endoscopies import Varices
from liverrisk.records.facts.findings import PortalFlow
from liverrisk.records.facts.labs import Analyte
from liverrisk.records.facts.patient import Aetiology, Severity
from liverrisk.records.history import History

_PRESENT = (Severity.MILD, Severity.SEVERE)


def sign_of_cirrhosis(history: History) -> str | None:
    """A sign of cirrhosis in the latest biopsy, a problem list or the liver's surface."""
    if _biopsy_stage(history) == 4:
        return "F4 on biopsy"
    if not history.patient.cirrhosis and (listed := listed_as(history, Condition.CIRRHOSIS)):
        return f"“{listed.wording}” on the problem list"
    return "a nodular surface" if _last_reported(history, "nodular_surface") else None


def sign_of_portal_hypertension(history: History) -> str | None:
    """A sign of portal hypertension, if any, from the latest ultrasound that reported on each."""
    if _last_reported(history, "collaterals"):
        return "collateral flow on ultrasound"
    if _last_reported(history, "portal_flow") is PortalFlow.AWAY:
        return "portal flow away from the liver"
    return "ascites on ultrasound" if _last_reported(history, "ascites") in _PRESENT else None


def has_had_varices(history: History) -> bool:
    """Whether varices are recorded, or were found at any endoscopy."""
    found = {each.varices for each in history.endoscopies} - {Varices.NONE, Varices.UNKNOWN}
    return bool(found or history.patient.varices)


def sign_of_advanced_disease(history: History) -> str | None:
    """A sign of advanced chronic liver disease, in words, or `None`.

    That is Baveno's term for severe fibrosis (F3) and cirrhosis.
    """
    if sign := sign_of_cirrhosis(history) or sign_of_portal_hypertension(history):
        return sign
    if history.patient.advanced_fibrosis or _biopsy_stage(history) == 3:
        return "F3 fibrosis"
    for detail in history.details:
        if detail.field in ("ascites", "encephalopathy") and detail.value in _PRESENT:
            return f"a history of {detail.field}"
    return None


def sign_of_hepatitis_b(history: History) -> str | None:
    """A sign of hepatitis B, if any, for a patient whose recorded causes do not include it.

    The cause "other" needs less evidence, because older registries filed hepatitis D under it.
    """
    patient, dna = history.patient, history.results(Analyte.HBV_DNA)
    surface_antigen = history.results(Analyte.HBSAG)
    if any(lab.is_positive and lab.date == surface_antigen[-1].date for lab in surface_antigen):
        return "a positive HBsAg"
    if detected := [lab for lab in dna if lab.is_positive]:
        last = detected[-1]
        return "detectable HBV DNA" if last.interpretation else f"an HBV DNA of {last.text}"
    if listed := listed_as(history, Condition.HBV, Condition.HDV):
        return f"“{listed.wording}” on the problem list"
    if patient.hbeag:
        return "a positive HBeAg"
    if patient.has(Aetiology.OTHER) and (dna or patient.antiviral):
        return f"{'an HBV DNA test' if dna else 'antiviral treatment'}, with the cause “other”"
    return None


def _biopsy_stage(history: History) -> int | None:
    stages = (biopsy.fibrosis_stage for biopsy in reversed(history.biopsies))
    return next((stage for stage in stages if stage is not None), None)


def _last_reported(history: History, finding: str) -> Any:
    said = (getattr(each.findings, finding) for each in reversed(history.reports) if each.findings)
    return next((each for each in said if each is not None), None)
