"""BCLC staging of HCC, and the first treatment option for each stage.

BCLC is Barcelona Clinic Liver Cancer, in its 2022 version (Reig, J Hepatol 2022;76:681).
"""

from dataclasses import replace

from liverrisk.clinical.tumour.transplant import Diameters, milan, ucsf, up_to_seven
from liverrisk.records.facts.board import Bclc, LiverFunction, Staging

_LARGEST_ABLATED_MM = 50
_ASSESSMENT = "Transplant assessment"
_SYSTEMIC = "Systemic therapy: atezolizumab-bevacizumab or durvalumab-tremelimumab"


def bclc(
    tumours_mm: Diameters, *, spread: bool, performance_status: int, function: LiverFunction
) -> Bclc:
    """The BCLC stage, from the tumours, the ECOG performance status and liver function.

    `spread` is vein invasion or tumour outside the liver. Someone who is decompensated but can be
    transplanted fits no row of the scheme, and is staged by tumour.
    """
    if function is LiverFunction.END_STAGE or performance_status >= 3:
        return Bclc.TERMINAL
    if spread or performance_status >= 1:
        return Bclc.ADVANCED
    if len(tumours_mm) == 1:
        return Bclc.VERY_EARLY if tumours_mm[0] <= 20 else Bclc.EARLY
    return Bclc.EARLY if len(tumours_mm) <= 3 and max(tumours_mm) <= 30 else Bclc.INTERMEDIATE


def first_option(
    stage: Bclc,
    tumours_mm: Diameters,
    staging: Staging,
    *,
    bar_to_transplant: str | None = None,
    is_downstaged: bool = False,
) -> str:
    """The treatment that BCLC recommends first for this case, in words.

    Where the choice turns on something unknown, both options are given. `bar_to_transplant` is why
    another rule forbids one, in words that follow "No transplant". It is then never offered.
    """
    usual = _first_option(stage, tumours_mm, staging, is_downstaged=is_downstaged)
    if not bar_to_transplant:
        return usual
    barred = replace(staging, transplant_candidate=False)
    other = _first_option(stage, tumours_mm, barred, is_downstaged=is_downstaged)
    if staging.function is LiverFunction.DECOMPENSATED and usual == _ASSESSMENT:
        other = "None is defined for a decompensated patient"
    return usual if other == usual else f"{other}. No transplant {bar_to_transplant}"


def _first_option(
    stage: Bclc, tumours_mm: Diameters, staging: Staging, *, is_downstaged: bool
) -> str:
    spread, candidate = bool(staging.vein_invaded or staging.spread), staging.transplant_candidate
    transplantable = ucsf(tumours_mm, spread=spread) or up_to_seven(tumours_mm, spread=spread)
    graft = "Transplant" if milan(tumours_mm, spread=spread) else "Transplant, by extended criteria"
    if stage == Bclc.TERMINAL:
        return "Supportive care"
    if staging.function is LiverFunction.DECOMPENSATED:
        if transplantable:
            return _ASSESSMENT
        return "None is defined: decompensated, and beyond transplant criteria"
    if stage == Bclc.ADVANCED:
        return _SYSTEMIC
    if stage == Bclc.INTERMEDIATE:
        local = _either(staging.diffuse, "diffuse", "Systemic therapy", "TACE")
        eligible = candidate if transplantable and not staging.diffuse else False
        return _either(eligible, "a transplant candidate", graft, local)

    # BCLC moves on to the next option where the first is not feasible.
    local = "Ablation" if max(tumours_mm) <= 30 else "Ablation if feasible, or else TACE"
    if max(tumours_mm) > _LARGEST_ABLATED_MM:
        local = "TACE"
    unresectable = _either(
        candidate if transplantable else False, "a transplant candidate", graft, local
    )
    if len(tumours_mm) > 1 or (is_downstaged and candidate is not False):
        return unresectable
    if stage == Bclc.VERY_EARLY and not candidate:
        surgery = graft if staging.portal_hypertension else "Resection or transplant"
        return _either(candidate, "a transplant candidate", surgery, "Ablation")
    return _either(
        staging.portal_hypertension,
        "portal pressure or bilirubin is raised",
        unresectable,
        "Resection",
    )


def _either(known: bool | None, condition: str, if_so: str, if_not: str) -> str:
    if known is None:
        return f"{if_not}; or, if {condition}: {if_so[0].lower()}{if_so[1:]}"
    return if_so if known else if_not
