"""A registry's visits as landmark tables, and a count of what was left out."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from liverrisk.records.arrays import Mask
from liverrisk.records.tables import Tables
from liverrisk.risk.follow_up import AFTER_THE_END, IN_WORK_UP, follow_up
from liverrisk.risk.landmarks import GRID_YEARS, Landmarks, Predictors
from liverrisk.risk.steps import Step
from liverrisk.risk.visits import AMAP_INPUTS, Visits, known_on, spaced, visit_dates
from liverrisk.stats.survival import CAUSE

_CORE = [*AMAP_INPUTS, "afp"]
_CORE_IF_SHARE_KNOWN = 0.5
_MIN_GAP_DAYS = 60
_SHARE_NOT_RECENT = 0.6
_BASELINE_BEFORE_ENROLMENT = pd.Timedelta(days=30)


@dataclass(frozen=True)
class TrainingSet:
    visits: Visits
    rows: pd.DataFrame
    """For each visit: patient_key, date, years and event."""
    required: list[str]
    """Covariates without which a visit is not used, and a patient gets no number."""
    visits_left_out: dict[str, int]
    patients_left_out: dict[str, int]

    @classmethod
    def of(
        cls, parts: Iterable[tuple[Tables, pd.DataFrame]], required: list[str] | None = None
    ) -> "TrainingSet":
        """From the tables and studies of a few patients at a time, so that images fit in memory."""
        frames, known = [], []
        visits_out, patients_out = Counter[str](), Counter[str]()
        for tables, studies in parts:
            days = visit_dates(tables)
            # Whoever was enrolled had stayed free of HCC until then, so that time is not at risk.
            early = days["date"] < _enrolled(days, tables) - _BASELINE_BEFORE_ENROLMENT
            visits_out["before enrolment"] += int(early.sum())
            days = days[~early]
            followed = follow_up(days, tables)
            visits_out.update({why: int(rows.sum()) for why, rows in followed.unusable.items()})
            detected = followed.unusable[AFTER_THE_END] | followed.unusable[IN_WORK_UP]
            at_entry = ~days["patient_key"].duplicated() & detected & (followed.event == CAUSE)
            patients_out["with HCC already at entry"] += int(at_entry.sum())
            rows = days.assign(years=followed.years, event=followed.event)[followed.usable]
            patients_out["with no visit that has follow-up"] += (
                len(tables.patients) - rows["patient_key"].nunique() - int(at_entry.sum())
            )
            frames.append(rows)
            known.append(known_on(rows, tables, studies))
        rows, visits = pd.concat(frames, ignore_index=True), Visits.joined(known)
        del known

        has = visits.clinical[_CORE].notna()
        if required is None:
            share = has.groupby(rows["patient_key"]).any().mean()
            required = [name for name in _CORE if share[name] >= _CORE_IF_SHARE_KNOWN]
        complete = rows[has[required].all(axis=1)]
        # So that a long stay in hospital does not count as many visits.
        kept = complete[spaced(complete, _MIN_GAP_DAYS)]
        lacking = "lacking age, sex or a core lab result"
        visits_out[lacking] = len(rows) - len(complete)
        visits_out[f"within {_MIN_GAP_DAYS} days of the visit before"] = len(complete) - len(kept)
        patients_out[lacking] = rows["patient_key"].nunique() - kept["patient_key"].nunique()
        soonest = kept[kept["event"] == CAUSE].groupby("patient_key")["years"].min()
        patients_out["counted as free of HCC, since it came over five years after any visit"] = int(
            (soonest > GRID_YEARS[-1]).sum()
        )
        return cls(
            visits[kept.index.to_numpy()],
            kept.reset_index(drop=True).astype({"event": int}),
            required,
            dict(+visits_out),
            dict(+patients_out),
        )

    @property
    def recent_from(self) -> pd.Timestamp:
        day: pd.Timestamp = (
            self.rows["date"].sort_values().iloc[int(_SHARE_NOT_RECENT * len(self.rows))]
        )
        return day

    @property
    def outcomes(self) -> Landmarks:
        """Every visit, without its predictors."""
        return self._with(Predictors(self.rows[[]]))

    def rows_for(self, step: Step) -> Mask:
        if step is Step.IMAGES:
            return self.visits.has_images
        # aMAP is compared with on every visit, or on none.
        possible = step is Step.CLINICAL or not np.isnan(self.visits.amap).any()
        return np.full(len(self.rows), possible)

    def landmarks(self, step: Step) -> Landmarks:
        everyone, rows = self._with(self.visits.predictors(step)), self.rows_for(step)
        return everyone if rows.all() else everyone[rows]

    def _with(self, predictors: Predictors) -> Landmarks:
        outcome = (self.rows[name].to_numpy() for name in ("patient_key", "years", "event"))
        return Landmarks(predictors, *outcome)


def _enrolled(days: pd.DataFrame, tables: Tables) -> pd.Series:
    entries = tables.details[tables.details["field"] == "enrolled"].drop_duplicates(
        "patient_key", keep="last"
    )
    return pd.to_datetime(days["patient_key"].map(entries.set_index("patient_key")["value"]))
