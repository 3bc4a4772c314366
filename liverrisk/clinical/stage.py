"""A case's stage and transplant criteria, from the lesions that the board counts."""

from dataclasses import dataclass, field

from liverrisk.clinical import transplant
from liverrisk.clinical.bclc import bclc, first_option
from liverrisk.records.board import LiverFunction, Staging
from liverrisk.records.history import History
from liverrisk.records.labs import Analyte
from liverrisk.records.tumour import Appearance, Reading

RECENT_DAYS = 90
NOT_STAGED = "Not staged"
_UNOS_AFP_WAS, _UNOS_AFP_NOW = 1000, 500


@dataclass(frozen=True)
class Stage:
    bclc: str = NOT_STAGED
    first_option: str = ""
    criteria: dict[str, str] = field(default_factory=dict)
    lacks: list[str] = field(default_factory=list)


def stage_of(reading: Reading, staging: Staging, history: History) -> Stage:
    counted = [each for each in reading.lesions if each.number in staging.counted]
    tumours_mm = [each.staged_mm for each in counted if each.staged_mm]
    routes = (staging.vein_invaded, staging.spread)
    spread = True if any(routes) else None if None in routes else False
    if not tumours_mm and not spread:
        return Stage("No viable tumour in the liver" if counted else "No lesion counts as tumour")
    asked = {
        "Vein invasion and spread outside the liver": spread,
        "Performance status": staging.performance_status,
        "The board's view of liver function": staging.function,
    }
    lacks = [name for name, answer in asked.items() if answer is None]
    criteria = (
        {} if spread is None or not tumours_mm else _criteria(tumours_mm, history, spread=spread)
    )
    if spread is None or staging.performance_status is None or staging.function is None:
        return Stage(criteria=criteria, lacks=lacks)
    if staging.function is LiverFunction.DECOMPENSATED and (
        spread or staging.transplant_candidate is False
    ):
        return Stage(
            criteria=criteria, lacks=["Liver function again: this patient cannot be transplanted"]
        )
    tumours_mm = tumours_mm or [0]
    stage = bclc(
        tumours_mm,
        spread=spread,
        performance_status=staging.performance_status,
        function=staging.function,
    )
    viable = ", on viable tumour" * any(each.appearance is Appearance.TREATED for each in counted)
    return Stage(f"BCLC {stage}{viable}", first_option(stage, tumours_mm, staging), criteria)


def _criteria(tumours_mm: list[float], history: History, *, spread: bool) -> dict[str, str]:
    rules = {
        "Milan": transplant.milan,
        "UCSF": transplant.ucsf,
        "Up-to-seven": transplant.up_to_seven,
    }
    criteria = {
        name: "within" if rule(tumours_mm, spread=spread) else "beyond"
        for name, rule in rules.items()
    }
    downstaging, results = (
        transplant.unos_downstaging(tumours_mm, spread=spread),
        history.results(Analyte.AFP),
    )
    criteria["UNOS down-staging"] = str(downstaging)
    still_high = (
        any(lab.value >= _UNOS_AFP_WAS for lab in results) and results[-1].value >= _UNOS_AFP_NOW
    )
    if still_high and downstaging is not transplant.Downstaging.OUTSIDE:
        criteria["UNOS down-staging"] += f"; AFP must fall under {_UNOS_AFP_NOW}"
    criteria["French AFP score"] = "does not apply" if spread else _french(tumours_mm, history)
    return criteria


def _french(tumours_mm: list[float], history: History) -> str:
    afp = next(reversed(history.results(Analyte.AFP)), None)
    if afp is None or afp.conflicting or (history.day - afp.date).days > RECENT_DAYS:
        return "needs a recent AFP"
    ends = {None: [afp.value], "<": [0, afp.value], ">": [afp.value + 1e-6, float("inf")]}
    scores = {transplant.french_afp_score(tumours_mm, end) for end in ends[afp.comparator]}
    if len(scores) > 1:
        return f"needs an exact AFP, not {afp.text}"
    (score,) = scores
    return f"{score}, {'low' if score <= transplant.FRENCH_LOW_RISK_UP_TO else 'high'} risk"
