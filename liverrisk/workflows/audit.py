"""The clinic's audit: is surveillance reaching patients, and are cancers caught early?"""

from datetime import date
from functools import lru_cache

import numpy as np
import pandas as pd

from liverrisk.clinical.audit import WAITS, Measure, tallies
from liverrisk.records.cohort import Selection
from liverrisk.records.history import histories
from liverrisk.registry import board, reading
from liverrisk.registry.database import Registry
from liverrisk.stats.incidence import Followed, aalen_johansen
from liverrisk.workflows.cohort import select
from liverrisk.workflows.policy import policy_of
from liverrisk.workflows.worklist import PLAN_ANALYTES

_PATIENTS_AT_ONCE = 2000


def audit_rows(registry: Registry, patients: pd.DataFrame, today: date) -> pd.DataFrame:
    """For these cohort rows' patients: patient_id, cause, measure, year, amount and of."""
    rows = _everyone(registry, today, registry.latest_batch())
    return rows[rows["patient_id"].isin(patients["patient_id"])]


def summary(rows: pd.DataFrame, by: str | None = None) -> pd.DataFrame:
    """measure, `by`, value, count and patients. A value is a share, or a median wait in days."""
    found = [
        (*keys, _value(Measure(str(keys[0])), own), len(own), own["patient_id"].nunique())
        for keys, own in rows.groupby(["measure", *filter(None, [by])], observed=True)
    ]
    return pd.DataFrame(
        found, columns=["measure", *filter(None, [by]), "value", "count", "patients"]
    )


def behind(rows: pd.DataFrame, measure: Measure) -> pd.DataFrame:
    """The patients to look at: those not fully covered, those counted in a share, or every wait."""
    own = rows[rows["measure"] == measure]
    if measure is Measure.COVERED:
        return own[own["amount"] < 0.8 * own["of"]]
    return (
        own.sort_values("amount", ascending=False) if measure in WAITS else own[own["amount"] > 0]
    )


def _value(measure: Measure, rows: pd.DataFrame) -> float:
    """The median wait is Kaplan-Meier's: leaving out those still waiting would flatter it."""
    if measure not in WAITS:
        return float(rows["amount"].sum() / rows["of"].sum())
    days = rows["amount"].to_numpy(float) + 1
    curve = aalen_johansen(Followed(np.zeros(len(days)), days, rows["of"].to_numpy(int)))
    reached = curve.years[curve.value >= 0.5 - 1e-9]
    return float(reached[0] - 1) if len(reached) else np.nan


@lru_cache(maxsize=1)
def _everyone(registry: Registry, today: date, batch_id: int) -> pd.DataFrame:
    """Research records are left out, since the clinic never had them in recall."""
    people, policy, stages = (
        select(registry, Selection()).everyone,
        policy_of(registry),
        _first_stages(registry),
    )
    people, found = people.dropna(subset="entered").set_index("patient_key"), []
    facts = people[["entered", "hcc_on", "aetiology"]].to_dict("index")
    for start in range(0, len(people), _PATIENTS_AT_ONCE):
        keys = people.index[start : start + _PATIENTS_AT_ONCE].tolist()
        for history in histories(reading.load(registry, "", keys, analytes=PLAN_ANALYTES), today):
            if not history.patient.research_only:
                entered, hcc_on, cause = facts[history.key].values()
                own = tallies(
                    history,
                    policy,
                    entered.date(),
                    None if pd.isna(hcc_on) else hcc_on.date(),
                    stages.get(history.patient_id),
                )
                found += [
                    (
                        history.patient_id,
                        cause,
                        str(each.measure),
                        each.year,
                        float(each.amount),
                        float(each.of),
                    )
                    for each in own
                ]
    rows = pd.DataFrame(found, columns=["patient_id", "cause", "measure", "year", "amount", "of"])
    return rows.assign(measure=pd.Categorical(rows["measure"], list(map(str, Measure))))


def _first_stages(registry: Registry) -> dict[str, str]:
    signed = {each.meeting_id: each.date for each in board.meetings(registry) if each.signed_by}
    cases = [each for each in board.cases(registry) if each.meeting_id in signed]
    cases.sort(key=lambda each: signed[each.meeting_id], reverse=True)
    return {
        each.patient_id: each.notes.seen.stage
        for each in cases
        if each.notes.seen and each.notes.seen.stage.startswith("BCLC")
    }
