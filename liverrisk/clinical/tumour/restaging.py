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
from liverrisk.records.facts.board import Bclc, LiverFunction
from liverrisk.records.history import History

_ORDER = list(Bclc)


@dataclass(frozen=True)
class AtDiagnosis:
    """A cancer before its first treatment. `None` is not known."""

    stage: Bclc | None = None
    within_milan: bool | None = None
    note: str = ""
    """What the stage rests on, if no board signed it."""

    def is_downstaged(self, *, within_milan: bool) -> bool:
        return within_milan and self.within_milan is False

    def text_now(self, now: Bclc | None, *, within_milan: bool) -> str:
        """Such as "BCLC B, down-staged to within Milan". `now` is `None` with no viable tumour."""
        then = f"BCLC {self.stage}" if self.stage else "Treated HCC"
        floor = max(_ORDER.index(self.stage or Bclc.INTERMEDIATE), _ORDER.index(Bclc.EARLY))
        if now is None:
            return f"{then}, with no viable tumour now"
        if _ORDER.index(now) > floor:
            return f"{then}, now BCLC {now}"
        if self.is_downstaged(within_milan=within_milan):
            return f"{then}, down-staged to within Milan"
        since = "still" if within_milan is self.within_milan else "now"
        return f"{then}, {since} {'within' if within_milan else 'beyond'} Milan"


def at_diagnosis(history: History, study_date: date) -> AtDiagnosis | None:
    """The cancer before its first treatment, or `None` if nothing was treated before that study."""
    treated_on = min((each.date for each in history.treatments), default=date.max)
    if treated_on >= study_date:
        return None
    signed = stage_at_diagnosis(history, date_of_hcc(history) or treated_on)
    if not (before := lirads.readings(history.until(treated_on))):
        return AtDiagnosis(signed, note="" if signed else "the stage at diagnosis is not recorded")
    report, reading = before[-1]
    staged = [staging for day, staging in stagings(history) if day == report.date]
    tumours_mm = [
        each.staged_mm
        for each in reading.lesions
        if each.staged_mm and (each.number in staged[-1].counted if staged else is_tumour(each))
    ]
    if not tumours_mm:
        return AtDiagnosis(signed, note="" if signed else "the stage at diagnosis is not recorded")
    spread = reading.vein_invaded or bool(reading.spread)
    within_milan = transplant.milan(tumours_mm, spread=spread)
    if signed:
        return AtDiagnosis(signed, within_milan)
    by_tumours = bclc(
        tumours_mm, spread=spread, performance_status=0, function=LiverFunction.PRESERVED
    )
    note = f"no board signed a stage at diagnosis, so it is by the tumours of {report.date} alone"
    return AtDiagnosis(by_tumours, within_milan, note)
