"""A patient's risk from the model in use, or the reason that there is no number."""

from dataclasses import dataclass, field
from datetime import date

import numpy as np
import pandas as pd

from liverrisk.clinical.amap import AMAP
from liverrisk.clinical.plan import Plan
from liverrisk.clinical.score import YEAR_DAYS
from liverrisk.clinical.steps import Kind
from liverrisk.records.history import History
from liverrisk.records.policy import Policy
from liverrisk.records.standing import CannotAssess, Standing
from liverrisk.records.tables import Tables
from liverrisk.risk import explanation
from liverrisk.risk.explanation import Effect
from liverrisk.risk.hcc import Prediction
from liverrisk.risk.steps import Step
from liverrisk.risk.visits import known_on, visit_dates
from liverrisk.workflows.risk_models import InUse

NO_MODEL = CannotAssess(
    "This registry has no risk model in use. One is trained on the clinic's own labs, images and "
    f"outcomes, and needs {Step.RECALIBRATED.events_needed} patients who developed HCC during "
    "follow-up."
)


@dataclass(frozen=True)
class Risk:
    standing: Standing
    latest: Prediction | CannotAssess
    model_id: int | None = None
    by_visit: dict[date, Prediction] = field(default_factory=dict)
    """In hindsight: the model now in use, applied to what was known at each visit."""
    factors: list[Effect] = field(default_factory=list)
    changes: list[Effect] | None = None
    """Since `previous`. `None` if that visit's risk came from another step of the model."""

    @property
    def day(self) -> date | None:
        """The visit that `latest` counts from."""
        return max(self.by_visit) if isinstance(self.latest, Prediction) else None

    @property
    def previous(self) -> tuple[date, Prediction] | None:
        earlier = list(self.by_visit.items())[-2:-1]
        return earlier[0] if earlier and self.day else None


def risk_of(
    used: InUse | None,
    version: str,
    history: History,
    planned: Plan,
    policy: Policy,
    tables: Tables,
    studies: pd.DataFrame,
) -> Risk:
    if used is None:
        return Risk(Standing.PUBLISHED, NO_MODEL)
    model, days = used.model, visit_dates(tables)
    standing = Standing.SIMULATED if model.card.simulated else Standing.VALIDATED_REGISTRY
    days = days[days["date"] < pd.Timestamp(_asked_until(history, planned))]
    if days.empty:
        return Risk(standing, ruled_out(history, planned, None) or NO_MODEL, used.model_id)
    # The last row is today, to see whether the last visit's labs have gone stale.
    today = days.tail(1).assign(date=pd.Timestamp(history.day))
    visits, dates = (
        known_on(pd.concat([days, today]), tables, studies),
        days["date"].dt.date.tolist(),
    )
    predictions = [
        within_population(each, history.until(day), policy)
        for day, each in zip(dates, model.predict(visits, version), strict=False)
    ]
    rows = [row for row, each in enumerate(predictions) if isinstance(each, Prediction)]
    by_visit = {
        day: each
        for day, each in zip(dates, predictions, strict=True)
        if isinstance(each, Prediction)
    }

    latest = ruled_out(history, planned, dates[-1]) or predictions[-1]
    if isinstance(latest, Prediction):
        latest = model.lacking(visits[np.array([-1])], latest.step) or latest
    if isinstance(latest, CannotAssess):
        return Risk(standing, latest, used.model_id, by_visit)
    now, changes = visits[np.array(rows[-1:])], None
    if len(rows) > 1 and by_visit[dates[rows[-2]]].step is latest.step:
        changes = explanation.since(model, latest, now, visits[np.array(rows[-2:-1])])
    factors = explanation.against_typical(model, latest, now)
    return Risk(standing, latest, used.model_id, by_visit, factors, changes)


def ruled_out(history: History, planned: Plan, last_visit: date | None) -> CannotAssess | None:
    if end := history.end_of_risk:
        return CannotAssess(f"It does not apply after {end.event} ({end.date}).")
    if planned.in_work_up:
        return CannotAssess(
            "A finding is being followed up. The question is cancer now, not later."
        )
    if last_visit is None or (history.day - last_visit).days > YEAR_DAYS:
        return CannotAssess("There has been no visit with labs in the past year.")
    return None


def within_population(
    found: Prediction | CannotAssess, history: History, policy: Policy
) -> Prediction | CannotAssess:
    """Recalibrating aMAP does not extend it to patients whom it was not made for."""
    if isinstance(found, Prediction) and found.step is Step.RECALIBRATED:
        reason = AMAP.apply(history, policy).reason
        return CannotAssess(reason) if reason else found
    return found


def _asked_until(history: History, planned: Plan) -> date:
    """The first day on which future cancer stopped being the question."""
    opened = [
        step.result_day or history.day for step in planned.steps if step.kind is Kind.POSITIVE
    ]
    ended = [history.end_of_risk.date] if history.end_of_risk else []
    return min([*opened, *ended, pd.Timestamp.max.date()])
