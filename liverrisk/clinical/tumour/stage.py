"""A case's stage and transplant criteria, from the lesions that the board counts."""

from dataclasses import dataclass, field, replace

from liverrisk.clinical.liver_signs import has_had_varices, sign_of_portal_hypertension
from liverrisk.clinical.scores.liver_function import child_pugh_b_or_c
from liverrisk.clinical.surveillance.afp import one_per_day
from liverrisk.clinical.tumour import transplant
from liverrisk.clinical.tumour.bclc import bclc, first_option
from liverrisk.clinical.tumour.mrecist import is_tumour
from liverrisk.clinical.tumour.restaging import BeforeTreatment, before_treatment, by_tumours_alone
from liverrisk.clinical.tumour.transplant import Downstaging
from liverrisk.records.facts.board import Bclc, LiverFunction, Staging
from liverrisk.records.facts.labs import Analyte, Lab
from liverrisk.records.facts.tumour import LesionReading, Lirads, Reading
from liverrisk.records.history import History
from liverrisk.records.policy import Policy

RECENT_DAYS = 90
NOT_STAGED = "Not staged"
_PLAINLY_RAISED_BILIRUBIN_UMOL_L = 34.2
"""2 mg/dL, from which Child-Pugh gives it a second point."""
_UNOS = "UNOS down-staging"
_UNOS_AFP_WAS, _UNOS_AFP_NOW = 1000, 500


@dataclass(frozen=True)
class Stage:
    """A case's BCLC stage, first treatment option and transplant criteria, in words."""

    text: str = NOT_STAGED
    first_option: str = ""
    criteria: dict[str, str] = field(default_factory=dict)
    """The verdict of each set of transplant criteria, by its name."""
    lacks: list[str] = field(default_factory=list)
    """What the board must still answer before the case can be staged."""
    bclc: Bclc | None = None
    """Of the tumour that is viable now. After treatment, `text` leads with the one at diagnosis."""
    note: str = ""


def stage_of(reading: Reading, staging: Staging, history: History, policy: Policy) -> Stage:
    """Stage a case from a CT or MRI reading and the board's answers, or say what is lacking.

    It has no first option if the tumour has been treated since, or the record belies an answer.
    """
    stage = _stage_as_answered(reading, staging, history)
    studied_on = staging.study_date or history.day
    if stage.bclc and any(each.date >= studied_on for each in history.treatments):
        return replace(stage, text=f"{stage.text}, before the last treatment", first_option="")
    if doubts := _belied_answers(staging, stage, history, policy):
        return replace(stage, first_option="", lacks=[*stage.lacks, *doubts])
    return stage


def _belied_answers(staging: Staging, stage: Stage, history: History, policy: Policy) -> list[str]:
    """The answers on which the first option rests, and which the record contradicts."""
    doubts = []
    if staging.function is LiverFunction.PRESERVED and child_pugh_b_or_c(history, policy) == "C":
        doubts.append("Liver function again: it is given as preserved, but Child-Pugh is C")
    sign = _sign_against_resection(history)
    if staging.portal_hypertension is False and sign and "resection" in stage.first_option.lower():
        doubts.append(f"Portal pressure and bilirubin again: given as normal, but there is {sign}")
    return doubts


def _sign_against_resection(history: History) -> str | None:
    """A plain sign of raised portal pressure or bilirubin, in words that follow "there is"."""
    if has_had_varices(history):
        return "a history of varices"
    for lab in history.results(Analyte.BILIRUBIN)[-1:]:
        if lab.value >= _PLAINLY_RAISED_BILIRUBIN_UMOL_L:
            return f"a raised bilirubin, of {lab.date}"
    return sign_of_portal_hypertension(history)


def _stage_as_answered(reading: Reading, staging: Staging, history: History) -> Stage:
    counted = [each for each in reading.lesions if each.number in staging.counted]
    tumours_mm = [each.staged_mm for each in counted if each.staged_mm]
    routes = (staging.vein_invaded, staging.spread)
    spread = True if any(routes) else None if None in routes else False
    first = before_treatment(history, staging.study_date or history.day)
    if first is None and any(each.category is Lirads.TREATED for each in counted):
        first = BeforeTreatment(note="no treatment, or stage at diagnosis, is recorded")
    if first and not spread and any(each.is_nonevaluable for each in counted):
        return _not_restaged(counted, first)
    if not tumours_mm and not spread:
        if first and (counted or not any(map(is_tumour, reading.lesions))):
            unos = {_UNOS: _unos([0], history, first, spread=False)}
            return Stage(first.text_now(None, within_milan=True), criteria=unos, note=first.note)
        return Stage("No viable tumour in the liver" if counted else "No lesion counts as tumour")
    asked = {
        "Vein invasion and spread outside the liver": spread,
        "Performance status": staging.performance_status,
        "The board's view of liver function": staging.function,
    }
    lacks = [name for name, answer in asked.items() if answer is None]
    criteria = {}
    if tumours_mm and spread is not None:
        criteria = _criteria(tumours_mm, history, first, spread=spread)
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
    within_milan = transplant.milan(tumours_mm, spread=spread)
    option = first_option(
        stage,
        tumours_mm,
        staging,
        bar_to_transplant=_bar_to_transplant(tumours_mm, history, first),
        is_downstaged=first is not None and first.is_downstaged(within_milan=within_milan),
    )
    if first is None:
        return Stage(f"BCLC {stage}", option, criteria, bclc=stage)
    text = first.text_now(stage, within_milan=within_milan)
    return Stage(text, option, criteria, bclc=stage, note=first.note)


def _not_restaged(counted: list[LesionReading], first: BeforeTreatment) -> Stage:
    """What can be said with a nonevaluable lesion, which can only add to the others."""
    known_mm = [each.staged_mm for each in counted if each.staged_mm and not each.is_nonevaluable]
    text, criteria = f"{first.text}, and not restaged", {}
    if known_mm and first.is_passed_by(least := by_tumours_alone(known_mm, spread=False)):
        text = f"{first.text}, now at least BCLC {least}"
    if known_mm and not transplant.milan(known_mm, spread=False):
        criteria["Milan"] = "beyond"
    lacks = [
        f"A CT or MRI that shows what is viable in lesion {each.number}"
        for each in counted
        if each.is_nonevaluable
    ]
    return Stage(text, criteria=criteria, lacks=lacks, note=first.note)


def _bar_to_transplant(
    tumours_mm: list[float], history: History, first: BeforeTreatment | None
) -> str | None:
    """Which of the criteria that are shown with the stage forbids a transplant, if one does."""
    if first and first.had_spread:
        return "after tumour in a vein or outside the liver"
    if first and first.downstaging is Downstaging.OUTSIDE:
        return "by UNOS's rules, since the tumour was too large for down-staging"
    if _afp_bars_downstaging(one_per_day(history.results(Analyte.AFP))):
        return f"while AFP has not been shown to be under {_UNOS_AFP_NOW} ng/mL"
    scores = _french_scores(tumours_mm, history)
    if scores and min(scores) > transplant.FRENCH_LOW_RISK_UP_TO:
        return f"while the French AFP score is over {transplant.FRENCH_LOW_RISK_UP_TO}"
    return None


def _criteria(
    tumours_mm: list[float], history: History, first: BeforeTreatment | None, *, spread: bool
) -> dict[str, str]:
    rules = {
        "Milan": transplant.milan,
        "UCSF": transplant.ucsf,
        "Up-to-seven": transplant.up_to_seven,
    }
    criteria = {
        name: "within" if rule(tumours_mm, spread=spread) else "beyond"
        for name, rule in rules.items()
    }
    criteria[_UNOS] = _unos(tumours_mm, history, first, spread=spread)
    criteria["French AFP score"] = "does not apply" if spread else _french(tumours_mm, history)
    return criteria


def _unos(
    tumours_mm: list[float], history: History, first: BeforeTreatment | None, *, spread: bool
) -> str:
    """Whether the tumour qualifies for down-staging, in words. Treatment cannot make it qualify."""
    now = transplant.unos_downstaging(tumours_mm, spread=spread)
    if now is Downstaging.OUTSIDE:
        return str(now)
    verdict = str(now)
    if first and first.downstaging is None:
        verdict = "needs the sizes before treatment"
    elif first and not first.within_milan:
        verdict = f"{first.downstaging} before treatment"
    if _afp_bars_downstaging(one_per_day(history.results(Analyte.AFP))):
        return f"by size, {verdict}; AFP must fall under {_UNOS_AFP_NOW}"
    return verdict


def _afp_bars_downstaging(results: list[Lab]) -> bool:
    """Whether AFP may have reached UNOS's limit, and is not known to have fallen enough since.

    A result over the assay's range, such as ">400", could be any higher number.
    """

    def may_reach(lab: Lab, level_ng_ml: float) -> bool:
        if lab.comparator == "<":
            return lab.value > level_ng_ml
        return lab.comparator == ">" or lab.value >= level_ng_ml

    was_high = any(may_reach(lab, _UNOS_AFP_WAS) for lab in results)
    return was_high and may_reach(results[-1], _UNOS_AFP_NOW)


def _french_scores(tumours_mm: list[float], history: History) -> set[int]:
    """Each French AFP score that the latest AFP allows. Empty without a recent, undisputed one."""
    afp = next(reversed(one_per_day(history.results(Analyte.AFP))), None)
    if afp is None or afp.conflicting or (history.day - afp.date).days > RECENT_DAYS:
        return set()
    ends = {None: [afp.value], "<": [0, afp.value], ">": [afp.value + 1e-6, float("inf")]}
    return {transplant.french_afp_score(tumours_mm, end) for end in ends[afp.comparator]}


def _french(tumours_mm: list[float], history: History) -> str:
    """The French AFP score and its risk group in words, or the AFP result that it needs."""
    if not (scores := _french_scores(tumours_mm, history)):
        return "needs a recent AFP"
    if len(scores) > 1:
        return f"needs an exact AFP, not {one_per_day(history.results(Analyte.AFP))[-1].text}"
    (score,) = scores
    return f"{score}, {'low' if score <= transplant.FRENCH_LOW_RISK_UP_TO else 'high'} risk"
