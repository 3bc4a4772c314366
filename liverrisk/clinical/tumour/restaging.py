"""The stage of a treated cancer: what it was at diagnosis, and what has become of it.

BCLC is given once, at diagnosis. A large tumour that treatment has shrunk is not "BCLC 0".
"""

from dataclasses import dataclass
from datetime import date

from liverrisk.clinical.endpoints import date_of_hcc
from liverrisk.clinical.surveillance.quality import stage_at_diagnosis
from liverrisk.clinical.tumour import lirads, transplant
from liverrisk.clinical.tumour.bclc import bclc
from liverrisk.clinical.tumour.mrecist import is_tumour, stagings
from liverrisk.clinical.tumour.transplant import Downstaging
from liverrisk.records.facts.board import Bclc, LiverFunction
from liverrisk.records.history import History

_ORDER = list(Bclc)


@dataclass(frozen=True)
class BeforeTreatment:
    """A treated cancer's stage at diagnosis, and the worst that it was. `None` is not known."""

    stage: Bclc | None = None
    note: str = ""
    """What the stage rests on, if it is not one that a board signed."""
    downstaging: Downstaging | None = None
    """Whether it qualified for down-staging when it was largest, before any of its treatments."""
    had_spread: bool = False
    """Whether there was ever tumour in a vein or outside the liver."""

    @property
    def within_milan(self) -> bool | None:
        if self.downstaging is None:
            return None
        return self.downstaging is Downstaging.ALREADY_WITHIN_MILAN

    @property
    def text(self) -> str:
        return f"BCLC {self.stage} at diagnosis" if self.stage else "Treated HCC"

    def is_downstaged(self, *, within_milan: bool) -> bool:
        return within_milan and self.within_milan is False

    def is_passed_by(self, now: Bclc) -> bool:
        """Whether a stage is later than that at diagnosis, or than B if that is not known."""
        return _ORDER.index(now) > _ORDER.index(self.stage or Bclc.INTERMEDIATE)

    def text_now(self, now: Bclc | None, *, within_milan: bool) -> str:
        """Such as "BCLC B, down-staged to within Milan". `now` is `None` with no viable tumour."""
        if now is None:
            return f"{self.text}, with no viable tumour now"
        if self.is_passed_by(now):
            return f"{self.text}, now BCLC {now}"
        if self.is_downstaged(within_milan=within_milan):
            then = f"BCLC {self.stage}" if self.stage is Bclc.INTERMEDIATE else self.text
            return f"{then}, down-staged to within Milan"
        since = "still" if within_milan is self.within_milan else "now"
        return f"{self.text}, {since} {'within' if within_milan else 'beyond'} Milan"


@dataclass(frozen=True)
class _Burden:
    """The viable tumour in one study."""

    day: date
    tumours_mm: list[float]
    spread: bool


def before_treatment(history: History, study_date: date) -> BeforeTreatment | None:
    """The cancer before its treatments, or `None` if nothing was treated before that study."""
    treated_on = [each.date for each in history.treatments if each.date < study_date]
    if not treated_on:
        return None
    burdens = _burdens(history, until=max(treated_on))
    untreated = [each for each in burdens if each.day <= min(treated_on)]
    signed = stage_at_diagnosis(history, date_of_hcc(history) or min(treated_on))
    stage, note = _first_stage(signed, untreated[-1] if untreated else None)
    verdicts = [
        transplant.unos_downstaging(each.tumours_mm or [0], spread=each.spread)
        for each in burdens
        if each.tumours_mm or each.spread
    ]
    worst = max(verdicts, key=list(Downstaging).index, default=None)
    return BeforeTreatment(stage, note, worst, any(each.spread for each in burdens))


def by_tumours_alone(tumours_mm: list[float], *, spread: bool) -> Bclc:
    """The earliest stage that these tumours allow: that of a fit patient with a working liver."""
    return bclc(tumours_mm, spread=spread, performance_status=0, function=LiverFunction.PRESERVED)


def _first_stage(signed: Bclc | None, untreated: _Burden | None) -> tuple[Bclc | None, str]:
    """The stage at diagnosis, and a note if it is not the one that a board signed."""
    if not (untreated and untreated.tumours_mm):
        return signed, "" if signed else "the stage at diagnosis is not recorded"
    stage, day = by_tumours_alone(untreated.tumours_mm, spread=untreated.spread), untreated.day
    if not signed:
        return (
            stage,
            f"no board signed a stage at diagnosis, so it is by the tumours of {day} alone",
        )
    if _ORDER.index(signed) < _ORDER.index(stage):
        return stage, f"a board signed BCLC {signed}, but the findings of {day} give {stage}"
    return signed, ""


def _burdens(history: History, until: date) -> list[_Burden]:
    """The tumour in each reading up to a day, as a board counted it if one did."""
    staged, burdens = dict(stagings(history)), []
    for report, reading in lirads.readings(history.until(until)):
        staging = staged.get(report.date)
        tumours_mm = [
            each.staged_mm
            for each in reading.lesions
            if (each.number in staging.counted if staging else is_tumour(each))
            and each.staged_mm
            and not each.is_nonevaluable
        ]
        spread = any(each.vein_invaded or each.spread for each in (reading, staging) if each)
        burdens.append(_Burden(report.date, tumours_mm, spread))
    return burdens
