"""Each patient's risk of HCC today, stored so that lists can show it as a column.

It orders the patients who are in one state, and has no part in choosing or timing a step.
"""

import threading
from collections.abc import Iterable
from datetime import date

import numpy as np
import pandas as pd

from liverrisk import __version__
from liverrisk.clinical.scores.amap import AMAP
from liverrisk.records.facts.labs import Analyte
from liverrisk.records.history import History
from liverrisk.records.policy import Policy
from liverrisk.records.progress import Progress, ignore_progress
from liverrisk.records.worklist import RISK_COLUMNS
from liverrisk.registry.database import Registry
from liverrisk.registry.derived import worklist
from liverrisk.registry.derived.worklist import Stamp
from liverrisk.registry.revision import position_of
from liverrisk.risk.applicability import is_recent
from liverrisk.risk.landmarks import at_years
from liverrisk.risk.level import PUBLISHED
from liverrisk.workflows.models import catalogue
from liverrisk.workflows.models.current_risks import current_risks
from liverrisk.workflows.policy import policy_of
from liverrisk.workflows.ultrasound.scores import score_version
from liverrisk.workflows.written_reports.reading import text_rules_version

_REFRESHING = threading.Lock()


def refresh_risks(registry: Registry, today: date, progress: Progress = ignore_progress) -> None:
    """Work out the risk again for the patients who changed, or for all on a new day or model."""
    with _REFRESHING:
        now = _stamp(registry, today)
        stale = worklist.stale_patients(registry, now, "risks")
        if stale != []:
            risks = _worked_out(registry, stale, today, progress)
            worklist.store(registry, risks, stale, now, "risks")


def with_risks(registry: Registry, rows: pd.DataFrame, day: date) -> pd.DataFrame:
    """These rows, with `RISK_COLUMNS` for their `patient_key` as of a day. Empty means no figure.

    Risks that are not stored for that day are worked out for these patients alone, so that a page
    never waits for everyone's.
    """
    keys = set(rows["patient_key"].tolist())
    stale = worklist.stale_patients(registry, _stamp(registry, day), "risks")
    wanted = keys if stale is None else keys.intersection(stale)
    risks = worklist.stored_risks(registry, sorted(keys - wanted))
    if wanted and len(fresh := _worked_out(registry, wanted, day)):
        risks = pd.concat([risks, fresh]) if len(risks) else fresh
    risks = risks.set_index("patient_key").astype({"risk_years": "Int64"})
    return rows.astype({"patient_key": "int64"}).join(risks, on="patient_key")


def last_amap(history: History, policy: Policy) -> tuple[str | None, float | None]:
    """If the labs are too old for a risk, the last aMAP in words, and its published yearly rate.

    The rate is never shown. It keeps those who are longest overdue from sinking to the list's end.
    """
    series = map(history.results, (Analyte.BILIRUBIN, Analyte.ALBUMIN, Analyte.PLATELETS))
    days = [each[-1].date for each in series if each]
    if not days or is_recent(min(days), history.day):
        return None, None
    score = AMAP.apply(history.until(min(days)), policy)
    if score.result is None:
        return None, None
    (risk,) = at_years(PUBLISHED.shown_risk(np.array([score.result.value])), 3)
    return f"aMAP was {score.text} on {min(days)}", float(-np.log1p(-risk) / 3)


def _stamp(registry: Registry, today: date) -> Stamp:
    """All that the stored risks depend on, as it is today, to tell whether they are stale."""
    reached = position_of(registry)
    model_id = catalogue.id_in_use(registry, catalogue.RISK_MODEL)
    rules = f"{__version__} {text_rules_version()} {policy_of(registry)}"
    version = f"{rules} {model_id} {score_version(registry)}"
    return Stamp(today, reached.batch_id, reached.serial, version)


def _worked_out(
    registry: Registry, keys: Iterable[int] | None, day: date, progress: Progress = ignore_progress
) -> pd.DataFrame:
    names = {name.removeprefix("risk_"): name for name in RISK_COLUMNS}
    risks = current_risks(registry, keys, day, progress)
    return risks[list(names)].rename(columns=names).reset_index()
