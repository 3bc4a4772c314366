"""Keep the cohort rows up to date: what was known at each origin, and what came after."""

import threading
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from liverrisk import __version__
from liverrisk.clinical.amap import HIGH_FROM, MEDIUM_FROM
from liverrisk.clinical.steps import Status
from liverrisk.records.cohort import FIELDS, NUMBERS, SEVERAL, TODAYS, Origin
from liverrisk.records.findings import Event
from liverrisk.records.progress import Progress, silent, tracked
from liverrisk.records.tables import Tables
from liverrisk.registry import cohort
from liverrisk.registry.database import Registry
from liverrisk.risk.follow_up import diagnosed, last_contact, work_up_from
from liverrisk.risk.landmarks import UNTREATED
from liverrisk.risk.visits import ANALYTES, detail_on, known_on
from liverrisk.stats.survival import CAUSE, CENSORED, COMPETING
from liverrisk.ultrasound.studies import by_view_group
from liverrisk.workflows import worklist
from liverrisk.workflows.heads import load_scored, score_version
from liverrisk.workflows.patients import directory

_PATIENTS_AT_ONCE = 2000
_REFRESHING = threading.Lock()
_STATES = {
    "open finding": (Status.POSITIVE, Status.TASK),
    "overdue": (Status.MISSED, Status.OVERDUE),
    "due soon": (Status.DUE_SOON,),
    "up to date": (Status.BOOKED, Status.UP_TO_DATE, Status.AWAITING_REPORT),
    "not in recall": (Status.NOT_IN_RECALL,),
}


def refresh(registry: Registry, today: date, progress: Progress = silent) -> None:
    with _REFRESHING:
        batch_id, version = (
            registry.latest_batch(),
            f"{__version__} {score_version(registry)} {FIELDS}",
        )
        stamp = cohort.stamp(registry, version)
        stale = cohort.stale_patients(registry, stamp[1]) if stamp else None
        if stale == [] and stamp == (today, batch_id):
            return
        worklist.refresh(registry, today)
        keys = sorted(directory(registry)["patient_key"].tolist()) if stale is None else stale
        starts = tracked(
            range(0, len(keys) or 1, _PATIENTS_AT_ONCE), "Working out baselines", progress
        )
        parts = [_rows(load_scored(registry, keys[at : at + _PATIENTS_AT_ONCE])) for at in starts]
        states = {
            str(status): FIELDS[TODAYS].bands.index(band)
            for band, own in _STATES.items()
            for status in own
        }
        cohort.store(registry, pd.concat(parts), stale, states, today, batch_id, version)


def _rows(tables: Tables) -> pd.DataFrame:
    studies, details = by_view_group(tables.images), tables.details

    def first(facts: pd.DataFrame) -> pd.Series:
        return facts.groupby("patient_key")["date"].min()

    def stated(field: str) -> pd.Series:
        return (
            details[details["field"] == field]
            .drop_duplicates("patient_key", keep="last")
            .set_index("patient_key")["value"]
        )

    people = tables.patients.set_index("patient_key")
    outcomes = tables.outcomes
    records = pd.concat(
        [
            each[["patient_key", "date"]]
            for each in (tables.labs, tables.reports, tables.images, tables.biopsies)
        ]
    )
    cirrhotic = details[(details["field"] == "cirrhosis") & (details["value"] == "yes")]
    days = {
        "entered": pd.to_datetime(stated("enrolled")).reindex(people.index).fillna(first(records)),
        "hcc_on": (found := diagnosed(tables)),
        "work_up_on": work_up_from(found, tables, at_least_days=0),
        "transplant_on": first(outcomes[outcomes["event"] == Event.TRANSPLANT]),
        "death_on": first(outcomes[outcomes["event"] == Event.DEATH]),
        "last_on": last_contact(tables),
    }
    people = people.assign(
        **{
            name: each.reindex(people.index).astype("datetime64[us]") for name, each in days.items()
        },
        unscored=people.index.isin(tables.images.loc[~tables.images["scored"], "patient_key"]),
    )
    origins = {
        Origin.ENROLMENT: people["entered"],
        # An undated entry says that it was there from the start, and not when it began.
        Origin.CIRRHOSIS: cirrhotic.drop_duplicates("patient_key").set_index("patient_key")["date"],
        Origin.FIRST_SCORES: first(studies),
        Origin.HCC: people["hcc_on"],
    }
    rows = pd.concat(
        people.assign(
            origin=str(origin), origin_on=day.reindex(people.index).astype("datetime64[us]")
        )
        for origin, day in origins.items()
    ).reset_index()
    asked = rows[["patient_key"]].assign(
        date=rows["origin_on"].fillna(rows["entered"]).fillna(pd.Timestamp("1800-01-01"))
    )
    rows = rows.assign(**_follow_up(rows), **_baseline(asked, tables, studies))
    texts = ["patient_id", "origin", "hcc_excluded", "death_excluded"]
    return rows.astype(dict.fromkeys(texts, "string") | {"patient_key": int, "unscored": bool})


def _follow_up(rows: pd.DataFrame) -> dict[str, Any]:
    """Someone enrolled after the origin is at risk only from then, having had to survive to it."""
    start = rows[["origin_on", "entered"]].max(axis=1)
    rival = rows[["transplant_on", "death_on"]].min(axis=1)
    has_hcc = rows["hcc_on"].notna() & ~(rival < rows["hcc_on"])
    ends = {
        "hcc": (
            rows["hcc_on"].where(has_hcc, rival),
            np.select([has_hcc, rival.notna()], [CAUSE, COMPETING], CENSORED),
        ),
        "death": (rows["death_on"], np.where(rows["death_on"].notna(), CAUSE, CENSORED)),
    }
    columns: dict[str, Any] = {"entry": (start - rows["origin_on"]).dt.days / 365.25}
    for name, (ended, event) in ends.items():
        end = ended.fillna(rows["last_on"])
        reasons = {
            "no date for this origin": rows["origin_on"].isna(),
            "HCC, or its work-up, by the start": (event == CAUSE)
            & (rows["work_up_on"] <= start)
            & (name == "hcc"),
            "no follow-up after the start": ~(end > start),
        }
        columns |= {
            f"{name}_years": (end - rows["origin_on"]).dt.days / 365.25,
            f"{name}_event": event,
            f"{name}_excluded": np.select(list(reasons.values()), list(reasons), ""),
        }
    return columns


def _baseline(asked: pd.DataFrame, tables: Tables, studies: pd.DataFrame) -> dict[str, Any]:
    visits = known_on(asked, tables, studies)
    known = visits.clinical.join(visits.image_scores).assign(age=visits.clinical["age_years"])
    numbers = {
        name: (np.exp(known[name]) if name in ANALYTES else known[name]).astype(float).round(6)
        for name in NUMBERS
    }
    causes, amap = detail_on(asked, tables, "aetiology"), visits.amap
    groups = np.array(FIELDS["risk_group"].categories)[np.digitize(amap, [MEDIUM_FROM, HIGH_FROM])]
    words = {
        **{name: detail_on(asked, tables, name) for name in ("sex", "cirrhosis", "diabetes")},
        "aetiology": causes.mask(causes.astype(str).str.contains(" + ", regex=False), SEVERAL),
        "risk_group": pd.Series(groups).where(
            np.isfinite(amap) & (known[UNTREATED] == 0) & (known["age"] >= 18)
        ),
        TODAYS: pd.Series(None, asked.index, object),
    }
    bands = {
        name: np.where(values.isna(), -1, np.digitize(values, FIELDS[name].cuts))
        for name, values in numbers.items()
    }
    bands |= {
        name: pd.Index(FIELDS[name].categories).get_indexer(pd.Index(values))
        for name, values in words.items()
    }
    return numbers | {
        f"{name}_band": (codes % len(FIELDS[name].bands)).astype(np.int8)
        for name, codes in bands.items()
    }
