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
class AtDiagnosis:
    """A cancer before its first treatment. `None` is not known."""

    stage: Bclc | None = None
    downstaging: Downstaging | None = None
    """Whether it qualified for down-staging, which is judged before any treatment."""
    had_spread: bool = False
    """Whether there was tumour in a vein or outside the liver."""
    note: str = ""
    """What the stage rests on, if it is not one that a board signed."""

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

    def text_now(self, now: Bclc | None, *, within_milan: bool) -> str:
        """Such as "BCLC B, down-staged to within Milan". `now` is `None` with no viable tumour."""
        if now is None:
            return f"{self.text}, with no viable tumour now"
        if _ORDER.index(now) > _ORDER.index(self.stage or Bclc.INTERMEDIATE):
            return f"{self.text}, now BCLC {now}"
        if self.is_downstaged(within_milan=within_milan):
            return f"BCLC {self.stage}, down-staged to within Milan"
        since = "still" if within_milan is self.within_milan else "now"
        return f"{self.text}, {since} {'within' if within_milan else 'beyond'} Milan"


def at_diagnosis(history: History, study_date: date) -> AtDiagnosis | None:
    """The cancer before its first treatment, or `None` if nothing was treated before that study."""
    treated_on = min((each.date for each in history.treatments), default=date.max)
    if treated_on >= study_date:
        return None
    signed = stage_at_diagnosis(history, date_of_hcc(history) or treated_on)
    unmeasured = AtDiagnosis(
        signed, note="" if signed else "the stage at diagnosis is not recorded"
    )
    if not (before := lirads.readings(history.until(treated_on))):
        return unmeasured
    report, reading = before[-1]
    staging = dict(stagings(history)).get(report.date)
    tumours_mm = [
        each.staged_mm
        for each in reading.lesions
        if each.staged_mm and (each.number in staging.counted if staging else is_tumour(each))
    ]
    if not tumours_mm:
        return unmeasured
    spread = any(each.vein_invaded or each.spread for each in (reading, staging) if each)
    downstaging = transplant.unos_downstaging(tumours_mm, spread=spread)
    by_tumours = bclc(
        tumours_mm, spread=spread, performance_status=0, function=LiverFunction.PRESERVED
    )
    if signed and _ORDER.index(signed) >= _ORDER.index(by_tumours):
        return AtDiagnosis(signed, downstaging, spread)
    note = f"no board signed a stage at diagnosis, so it is by the tumours of {report.date} alone"
    if signed:
        note = f"a board signed BCLC {signed}, but the findings of {report.date} give {by_tumours}"
    return AtDiagnosis(by_tumours, downstaging, spread, note)
