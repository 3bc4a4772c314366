"""Patients over time: trajectories up to a diagnosis, and a map of their images."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from liverrisk.records.cohort import UNKNOWN
from liverrisk.records.labs import Analyte
from liverrisk.records.views import ALL_VIEWS
from liverrisk.registry import reading
from liverrisk.registry.database import Registry
from liverrisk.stats.survival import CAUSE
from liverrisk.ultrasound.studies import by_view_group
from liverrisk.workflows.heads import load_scored

MOST_CASES, MOST_MAPPED = 500, 1500
_CONTROLS, _AGE_WITHIN_YEARS, _YEARS_BEFORE, _FEWEST_IN_BIN = 2, 5, 4, 5


@dataclass(frozen=True)
class Trajectories:
    matched: pd.DataFrame
    """patient_key, patient_id, side, and `day`: the diagnosis, or a control's equivalent."""
    unmatched: int
    bins: pd.DataFrame
    """measure, side, years, patients, low, middle and high."""


def matched_sets(rows: pd.DataFrame) -> tuple[pd.DataFrame, int]:
    """Controls are of the same sex and cause, within five years of age, and were free of HCC and
    still followed as long after the origin as their case was diagnosed. Each is used once."""
    cases = rows[(rows["hcc_excluded"] == "") & (rows["hcc_event"] == CAUSE)].nlargest(
        MOST_CASES, "hcc_on"
    )
    free = rows[rows["hcc_on"].isna()]
    until = (free[["transplant_on", "last_on"]].min(axis=1) - free["origin_on"]).to_numpy()
    kind = (free["sex"].astype(str) + free["aetiology"].astype(str)).to_numpy()
    unused, found, unmatched = np.ones(len(free), bool), [], 0
    for _, case in cases.iterrows():
        elapsed, apart = (
            case["hcc_on"] - case["origin_on"],
            np.abs(free["age"].to_numpy(float) - case["age"]),
        )
        fits = (
            unused
            & (kind == f"{case['sex']}{case['aetiology']}")
            & (until >= elapsed.to_timedelta64())
            & (apart <= _AGE_WITHIN_YEARS)
        )
        chosen = np.flatnonzero(fits)[np.argsort(apart[fits], kind="stable")[:_CONTROLS]]
        unused[chosen], unmatched = False, unmatched + (not len(chosen))
        found += [(case["patient_key"], case["patient_id"], "HCC", case["hcc_on"])] * bool(
            len(chosen)
        )
        found += [
            (
                each["patient_key"],
                each["patient_id"],
                "Matched, no HCC",
                each["origin_on"] + elapsed,
            )
            for _, each in free.iloc[chosen].iterrows()
        ]
    return pd.DataFrame(found, columns=["patient_key", "patient_id", "side", "day"]), unmatched


def trajectories(registry: Registry, rows: pd.DataFrame) -> Trajectories:
    matched, unmatched = matched_sets(rows)
    if matched.empty:
        return Trajectories(matched, unmatched, pd.DataFrame())
    tables = load_scored(registry, matched["patient_key"].tolist(), analytes=[Analyte.AFP])
    studies = by_view_group(tables.images).query(
        "view_group == @ALL_VIEWS", local_dict={"ALL_VIEWS": ALL_VIEWS}
    )
    series = {
        "afp": tables.labs[~tables.labs["conflicting"]].rename(columns={"value": "afp"}),
        "steatosis": studies,
        "fibrosis": studies,
    }
    parts = []
    for measure, facts in series.items():
        own = facts[["patient_key", "date", measure]].dropna().merge(matched)
        before = (own["day"] - own["date"]).dt.days / 365.25
        own = own.assign(years=-(np.floor(before * 2) / 2 + 0.25))[
            (before >= 0) & (before < _YEARS_BEFORE)
        ]
        by_bin = (
            own.groupby(["side", "years", "patient_key"])[measure]
            .median()
            .astype(float)
            .groupby(["side", "years"])
        )
        spread = {
            name: by_bin.quantile(share)
            for name, share in (("low", 0.25), ("middle", 0.5), ("high", 0.75))
        }
        bins = (
            pd.DataFrame({"patients": by_bin.size(), **spread})
            .reset_index()
            .assign(measure=measure)
        )
        parts.append(bins[bins["patients"] >= _FEWEST_IN_BIN])
    return Trajectories(
        matched, unmatched, pd.concat([each for each in parts if len(each)] or parts[:1])
    )


def treatments(registry: Registry, rows: pd.DataFrame) -> pd.DataFrame:
    return reading.load(registry, "", rows["patient_key"].tolist(), analytes=()).treatments


def embedding_map(registry: Registry, rows: pd.DataFrame) -> pd.DataFrame:
    """Each patient's last study before any HCC, on the first two principal axes: patient_id, x, y,
    outcome and scanner. A large cohort is sampled."""
    rows = rows.sample(min(len(rows), MOST_MAPPED), random_state=0)
    images = load_scored(
        registry, rows["patient_key"].tolist(), analytes=(), extras=["embedding"]
    ).images
    images = images.merge(rows[["patient_key", "hcc_on"]]).dropna(subset="steatosis")
    images = images[~(images["date"] >= images["hcc_on"]) & ~images["excluded"]]
    images = images[images["date"] == images.groupby("patient_key")["date"].transform("max")]
    if images["patient_key"].nunique() < 3:
        return pd.DataFrame()
    studies = by_view_group(images)
    studies = studies[studies["view_group"] == ALL_VIEWS].merge(
        rows[["patient_key", "patient_id", "hcc_event", "transplant_on", "death_on"]]
    )
    vectors = np.stack(studies["embedding"].tolist())
    places, sizes, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    ended = [
        studies["hcc_event"] == CAUSE,
        studies["transplant_on"].notna(),
        studies["death_on"].notna(),
    ]
    return studies[["patient_id"]].assign(
        x=places[:, 0] * sizes[0],
        y=places[:, 1] * sizes[1],
        outcome=np.select(ended, ["HCC", "transplant", "death"], "none so far"),
        scanner=studies["patient_key"]
        .map(images.groupby("patient_key")["scanner"].first().astype("string"))
        .fillna(UNKNOWN),
    )
