"""Keep what was predicted at the time, and compare it with what happened afterwards."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd

from liverrisk.clinical.plan import plan
from liverrisk.records.history import histories
from liverrisk.registry import predictions, reading
from liverrisk.registry.database import Registry
from liverrisk.risk.follow_up import WORK_UP_DAYS, follow_up
from liverrisk.risk.gates import clearly_off
from liverrisk.risk.hcc import Prediction
from liverrisk.risk.landmarks import HORIZONS_YEARS, STEPS_PER_YEAR, Landmarks, Predictors
from liverrisk.risk.performance import Evaluation, evaluate
from liverrisk.risk.visits import ANALYTES, known_on, spaced, visit_dates
from liverrisk.ultrasound.studies import by_view_group
from liverrisk.workflows.heads import load_scored, score_version
from liverrisk.workflows.patient_risk import ruled_out, within_population
from liverrisk.workflows.policy import policy_of
from liverrisk.workflows.review import Review
from liverrisk.workflows.risk_models import InUse, in_use

AT_THE_TIME = "at_the_time"
_PATIENTS_AT_ONCE = 500
_MIN_GAP_DAYS = 60
_COLUMNS = ["patient_key", "date", "step", "curve"]


@dataclass(frozen=True)
class Tracked:
    predictions: int
    evaluation: Evaluation | None
    """`None` until enough patients have been followed for a year."""

    @property
    def drifted(self) -> bool:
        horizons = self.evaluation.models[AT_THE_TIME].horizons if self.evaluation else {}
        return any(clearly_off(each.observed_over_expected) for each in horizons.values())


def remember_shown(registry: Registry, review: Review) -> None:
    """For a review as of today."""
    risk, history = review.risk, review.history
    if isinstance(risk.latest, Prediction) and risk.model_id and risk.day:
        row = _row(history.key, risk.day, risk.latest)
        predictions.remember(
            registry, pd.DataFrame([row], columns=_COLUMNS), risk.model_id, history.day
        )


def predict_recent_visits(registry: Registry, today: date) -> None:
    """For everyone, so that tracking does not depend on whose page was opened."""
    if used := in_use(registry):
        keys = predictions.unpredicted(
            registry, used.model_id, ANALYTES, today - timedelta(WORK_UP_DAYS)
        )
        for start in range(0, len(keys), _PATIENTS_AT_ONCE):
            if rows := _latest_risks(
                registry, used, keys[start : start + _PATIENTS_AT_ONCE], today
            ):
                predictions.remember(
                    registry, pd.DataFrame(rows, columns=_COLUMNS), used.model_id, today
                )


def track(registry: Registry, model_id: int, today: date) -> Tracked:
    made = predictions.made(registry, model_id=model_id)
    # One made long after its visit already knew that the patient had stayed well.
    made = made[(made["made_on"] - made["date"]).dt.days <= WORK_UP_DAYS]
    made = made[spaced(made, _MIN_GAP_DAYS)]
    if made.empty or made["date"].min() > pd.Timestamp(today - timedelta(days=365)):
        return Tracked(len(made), None)
    tables = reading.load(registry, "", made["patient_key"].unique().tolist(), analytes=ANALYTES)
    followed = follow_up(made, tables.until(pd.Timestamp(today)))
    rows = made.assign(years=followed.years, event=followed.event)[followed.usable]
    outcomes = Landmarks(
        Predictors(rows[[]]), *(rows[name].to_numpy() for name in ("patient_key", "years", "event"))
    )
    steps = min(map(len, rows["curve"]), default=0)
    horizons = [years for years in outcomes.horizons_years if years * STEPS_PER_YEAR <= steps]
    if not horizons:
        return Tracked(len(made), None)
    curves = np.array([curve[:steps] for curve in rows["curve"]])
    return Tracked(len(made), evaluate({AT_THE_TIME: curves}, outcomes, horizons, plots=True))


def predicted_for(registry: Registry, patient_key: int) -> pd.DataFrame:
    """Newest first: date, made_on, model_id, step, and the risk at each horizon."""
    made = predictions.made(registry, patient_key=patient_key).iloc[::-1]
    risks = {
        str(years): made["curve"].str.get(years * STEPS_PER_YEAR - 1)
        for years in HORIZONS_YEARS
        if len(made)
    }
    return made.assign(**risks).drop(columns=["patient_key", "made_at", "curve"])


def _latest_risks(
    registry: Registry, used: InUse, keys: list[int], today: date
) -> list[tuple[object, ...]]:
    tables = load_scored(registry, keys, extras=["embedding"]).until(pd.Timestamp(today))
    days, policy = (
        visit_dates(tables).drop_duplicates("patient_key", keep="last"),
        policy_of(registry),
    )
    days = days[
        ~days["patient_key"].isin(tables.images.loc[~tables.images["scored"], "patient_key"])
    ]
    if days.empty:
        return []
    found = used.model.predict(
        known_on(days, tables, by_view_group(tables.images)), score_version(registry)
    )
    people, rows = {history.key: history for history in histories(tables, today)}, []
    for key, day, each in zip(days["patient_key"], days["date"].dt.date, found, strict=True):
        history = people[key]
        risk = ruled_out(history, plan(history, policy), day) or within_population(
            each, history, policy
        )
        if isinstance(risk, Prediction):
            rows.append(_row(key, day, risk))
    return rows


def _row(key: int, day: date, prediction: Prediction) -> tuple[object, ...]:
    return key, day, str(prediction.step), prediction.curves[prediction.model].tolist()
