"""A patient's risk from the best model that applies, or what stands in its place."""

from dataclasses import dataclass, field, replace
from datetime import date

import numpy as np
import pandas as pd

from liverrisk.clinical.scores.amap import AMAP
from liverrisk.clinical.scores.group_figures import GroupFigure, group_figure
from liverrisk.clinical.scores.hepatitis_b import REACH_B
from liverrisk.clinical.surveillance.plan import Plan
from liverrisk.records.conventions import Units
from liverrisk.records.facts.labs import Analyte
from liverrisk.records.facts.patient import Aetiology
from liverrisk.records.history import History
from liverrisk.records.policy import Policy
from liverrisk.records.standing import CannotAssess, Standing
from liverrisk.records.tables import Tables
from liverrisk.risk import applicability, explanation
from liverrisk.risk.explanation import FactorEffect
from liverrisk.risk.prediction import Prediction
from liverrisk.risk.steps import Tier
from liverrisk.risk.visits import Visits, covariates_on, visit_dates
from liverrisk.workflows.models.risk_models import InUse
from liverrisk.workflows.patient.rank import Rank

_OLD_LAB_DAYS = 90


@dataclass(frozen=True, kw_only=True)
class Risk:
    """A patient's predicted risk of HCC, with its past values and what drives it."""

    latest: Prediction | CannotAssess
    published: Prediction | CannotAssess
    """aMAP's personal estimate at the published level, whichever model gave `latest`."""
    model_id: int | None = None
    """The registry's model, if that gave `latest`."""
    by_visit: dict[date, Prediction] = field(default_factory=dict)
    """In hindsight: the model now in use, applied to what was known at each visit."""
    factors: list[FactorEffect] = field(default_factory=list)
    """What makes the latest risk differ from a typical patient's."""
    changes: list[FactorEffect] | None = None
    """What moved the risk since `previous`. `None` if another step of the model gave that one."""
    view_groups: list[FactorEffect] = field(default_factory=list)
    """For a risk that used images, how far each view group moved it."""
    assumes_antivirals: bool = False
    """`latest` is aMAP's, which is for treated viral hepatitis, and treatment is not recorded."""
    has_hepatitis_d: bool = False
    """No model that gives `latest` knows of it."""
    old_lab_day: date | None = None
    """The day of the oldest of aMAP's labs, if that was months before the visit."""
    rank: Rank | None = None
    group: GroupFigure | None = None
    """The published figure for the patient's cause, in place of a personal one."""
    last_estimate: tuple[date, Prediction] | None = None
    """With no current number, an earlier one that it is safe to recall, and its visit."""

    def in_units(self, units: Units) -> "Risk":
        """The same risk, with its factors' lab results in a clinic's units."""
        factors = [each.in_units(units) for each in self.factors]
        changes = self.changes and [each.in_units(units) for each in self.changes]
        return replace(self, factors=factors, changes=changes)

    @property
    def standing(self) -> Standing:
        """The kind of evidence behind `latest`, or behind the published rates if there is none."""
        return self.latest.standing if isinstance(self.latest, Prediction) else Standing.PUBLISHED

    @property
    def day(self) -> date | None:
        """The visit that `latest` counts from, or `None` if there is no number."""
        return max(self.by_visit) if isinstance(self.latest, Prediction) else None

    @property
    def previous(self) -> tuple[date, Prediction] | None:
        """The date and risk of the visit before `day`, or `None` if there is nothing to compare."""
        earlier = list(self.by_visit.items())[-2:-1]
        return earlier[0] if earlier and self.day else None


def risk_of(
    used: InUse | None,
    version: str,
    history: History,
    planned: Plan,
    policy: Policy,
    *,
    tables: Tables,
    evidenced: Tables,
    studies: pd.DataFrame,
) -> Risk:
    """Predict one patient's risk of HCC at each visit, and explain the latest.

    `used` is `None` if the registry has no model. `version` is that of the image scores. `tables`
    and `studies` are this patient's records, and their image scores by view group. Earlier visits
    use the `evidenced` records, in which no undated risk factor holds before its first evidence.
    """
    model, days = used.model if used else None, visit_dates(tables)
    end = applicability.end_of_prediction(history, planned)
    dates = [day for day in days["date"].dt.date if day < end]
    if not dates:
        reason = AMAP.apply(history, policy).reason
        refusal = CannotAssess(reason) if reason else applicability.NO_RECENT_VISIT
        return _without_number(refusal, {}, history, planned, policy)

    days = days.head(len(dates))
    today = days.tail(1).assign(date=pd.Timestamp(history.day))
    known = covariates_on(pd.concat([days, today]), tables, studies)
    if len(days) > 1 and not evidenced.details.equals(tables.details):
        known = Visits.joined(
            [covariates_on(days[:-1], evidenced, studies), known[np.array([-2, -1])]]
        )
    now = applicability.brought_up_to_date(known[np.array([-2])], known[np.array([-1])], model)
    *past, latest = applicability.best_risks(
        model,
        version,
        Visits.joined([known[np.arange(len(dates))], now]),
        [*map(history.until, dates), history],
        policy,
    )
    by_visit = {
        day: each for day, each in zip(dates, past, strict=True) if isinstance(each, Prediction)
    }
    if not applicability.is_recent(dates[-1], history.day):
        latest = applicability.NO_RECENT_VISIT
    latest = applicability.why_no_risk(history, planned) or latest
    if isinstance(latest, CannotAssess):
        return _without_number(latest, by_visit, history, planned, policy)

    risk = Risk(
        latest=latest,
        published=next(applicability.best_risks(None, version, now, [history], policy)),
        model_id=used.model_id if used and latest.step else None,
        by_visit=by_visit | {dates[-1]: latest},
        factors=explanation.effects_against_typical(model, latest, now),
        view_groups=explanation.effects_of_view_groups(model, latest, now),
        assumes_antivirals=latest.step in (None, Tier.RECALIBRATED)
        and history.patient.has(Aetiology.HBV, Aetiology.HCV)
        and history.patient.antiviral is None,
        has_hepatitis_d=history.patient.has(Aetiology.HDV),
        old_lab_day=_old_lab_day(history, dates[-1]),
    )
    if risk.previous and risk.previous[1].step is latest.step:
        earlier = known[np.array([dates.index(risk.previous[0])])]
        risk = replace(risk, changes=explanation.effects_since(model, latest, now, earlier))
    return risk


def _old_lab_day(history: History, visit: date) -> date | None:
    """A scan or a lone ALT is a visit too, and its date must not pass for that of older labs."""
    series = map(history.results, (Analyte.BILIRUBIN, Analyte.ALBUMIN, Analyte.PLATELETS))
    oldest = min((each[-1].date for each in series if each), default=visit)
    return oldest if (visit - oldest).days > _OLD_LAB_DAYS else None


def _without_number(
    refusal: CannotAssess,
    by_visit: dict[date, Prediction],
    history: History,
    planned: Plan,
    policy: Policy,
) -> Risk:
    """A risk with no personal figure for today, and whatever may be shown instead."""
    barred, last = applicability.why_no_risk(history, planned), max(by_visit, default=None)
    # An estimate is not recalled for someone who has since left the model's population.
    may_recall = (
        last
        and (by_visit[last].model == "fused" or AMAP.apply(history, policy).applies)
        and applicability.may_recall_estimate(history, planned, last)
    )
    group = None if barred else group_figure(history, policy)
    reach_b = REACH_B.apply(history, policy)
    if not group and reach_b.applies and history.patient.antiviral is False:
        refusal = CannotAssess(
            f"{refusal.reason} REACH-B would give a group's figure, but lacks an input. "
            f"{reach_b.reason}"
        )
    return Risk(
        latest=barred or refusal,
        published=barred or CannotAssess(AMAP.apply(history, policy).reason or refusal.reason),
        by_visit=by_visit,
        group=group,
        last_estimate=(last, by_visit[last]) if last and may_recall else None,
    )
