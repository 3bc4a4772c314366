"""What was known about a patient on a day, as covariates. Training and display both use this."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from liverrisk.clinical.amap import amap
from liverrisk.clinical.score import YEAR_DAYS
from liverrisk.records.arrays import Floats, Integers, Mask
from liverrisk.records.labs import Analyte
from liverrisk.records.patient import Aetiology, Sex
from liverrisk.records.tables import Tables
from liverrisk.records.views import ALL_VIEWS, ViewGroup
from liverrisk.risk.encoding import EMBEDDING
from liverrisk.risk.landmarks import PUBLISHED_SCORE, UNTREATED, Predictors
from liverrisk.risk.steps import Step

_BLOODS = (
    Analyte.AFP, Analyte.BILIRUBIN, Analyte.ALBUMIN, Analyte.PLATELETS, Analyte.AST, Analyte.ALT,
    Analyte.INR,
)  # fmt: skip
ANALYTES = (*_BLOODS, Analyte.STIFFNESS)
_FRESH_DAYS = dict.fromkeys(_BLOODS, YEAR_DAYS) | {Analyte.STIFFNESS: 2 * YEAR_DAYS}
AMAP_INPUTS = ["age_years", "male", "bilirubin", "albumin", "platelets"]
CAUSES = {
    "hepatitis_b": Aetiology.HBV,
    "hepatitis_c": Aetiology.HCV,
    "alcohol": Aetiology.ALCOHOL,
    "masld": Aetiology.MASLD,
}
_IMAGE_SCORES = {"steatosis": "steatosis score", "fibrosis": "fibrosis signs"}
_NAMES = {each: each.label if each.label.isupper() else each.label.lower() for each in ANALYTES}
LABELS = {
    "age_years": "age",
    "male": "sex",
    **dict.fromkeys(CAUSES, "cause of liver disease"),
    "cirrhosis": "cirrhosis",
    "diabetes": "diabetes",
    UNTREATED: "untreated viral hepatitis",
    **{str(analyte): name for analyte, name in _NAMES.items()},
    **{f"{analyte}_trend": f"{_NAMES[analyte]} trend" for analyte in _BLOODS},
    PUBLISHED_SCORE: "aMAP",
    **_IMAGE_SCORES,
    **{f"{score}_{group}": label for score, label in _IMAGE_SCORES.items() for group in ViewGroup},
    EMBEDDING: "other image features",
}
"""Covariates that share a label are one factor to a clinician."""
_ONE_VISIT_DAYS = 14
# Closer results measure the assay's noise rather than a trend.
_TREND_GAP_DAYS = (150, 730)


@dataclass(frozen=True)
class Visits:
    """One row for each patient and date that was asked for, in that order."""

    clinical: pd.DataFrame
    """Labs are natural logarithms, and their trends are the change in that per year."""
    image_scores: pd.DataFrame
    embeddings: Floats
    """Zero in rows without images."""

    def __getitem__(self, rows: Integers) -> "Visits":
        clinical, scores = (
            each.iloc[rows].reset_index(drop=True) for each in (self.clinical, self.image_scores)
        )
        return Visits(clinical, scores, self.embeddings[rows])

    @classmethod
    def joined(cls, parts: list["Visits"]) -> "Visits":
        width = max(part.embeddings.shape[1] for part in parts)
        return cls(
            pd.concat([part.clinical for part in parts], ignore_index=True),
            pd.concat([part.image_scores for part in parts], ignore_index=True),
            np.vstack(
                [
                    part.embeddings
                    if part.embeddings.size
                    else np.zeros((len(part.clinical), width), "f")
                    for part in parts
                ]
            ),
        )

    @property
    def has_images(self) -> Mask:
        return self.image_scores["steatosis"].notna().to_numpy()

    @property
    def amap(self) -> Floats:
        known = {name: column.to_numpy() for name, column in self.clinical.items()}
        return amap(
            age_years=np.floor(known["age_years"]),
            male=known["male"],
            bilirubin_umol_l=np.exp(known["bilirubin"]),
            albumin_g_l=np.exp(known["albumin"]),
            platelets_1e9_l=np.exp(known["platelets"]),
        )

    def predictors(self, step: Step) -> Predictors:
        covariates = self.clinical.assign(**{PUBLISHED_SCORE: self.amap})
        if step is Step.IMAGES:
            return Predictors(covariates.join(self.image_scores), self.embeddings)
        # aMAP is not for untreated hepatitis, whose higher risk must not leak into everyone else's.
        return Predictors(
            covariates if step is Step.CLINICAL else covariates[[PUBLISHED_SCORE, UNTREATED]]
        )


def visit_dates(tables: Tables) -> pd.DataFrame:
    """Days with a scan or a result that the models use. A scan and its bloods are seldom on one
    day, so those within a fortnight of the first are one visit, dated at the last."""
    labs = tables.labs[tables.labs["analyte"].isin(ANALYTES)]
    days = pd.concat([frame[["patient_key", "date"]] for frame in (labs, tables.images)])
    days = days.drop_duplicates().sort_values(["patient_key", "date"], ignore_index=True)
    starts_visit = spaced(days, _ONE_VISIT_DAYS + 1)
    return days[np.roll(starts_visit, -1)].reset_index(drop=True)


def spaced(days: pd.DataFrame, gap_days: int) -> Mask:
    """Each patient's first day, and then each that is this long after the last one picked."""
    picked, previous = [], (None, 0)
    numbers = days["date"].to_numpy("datetime64[D]").astype(int).tolist()
    for patient, day in zip(days["patient_key"].tolist(), numbers, strict=True):
        picked.append(patient != previous[0] or day - previous[1] >= gap_days)
        if picked[-1]:
            previous = (patient, day)
    return np.array(picked, bool)


def known_on(days: pd.DataFrame, tables: Tables, studies: pd.DataFrame) -> Visits:
    """`days` has `patient_key` and `date`; `studies` is from `ultrasound.studies.by_view_group`."""
    days = days[["patient_key", "date"]].reset_index(drop=True)

    detail = partial(detail_on, days, tables)

    def flag(values: pd.Series, is_true: pd.Series) -> pd.Series:
        return is_true.astype(float).where(values.notna())

    sex, causes = detail("sex"), detail("aetiology")
    clinical = {
        "age_years": (days["date"] - pd.to_datetime(detail("birth_date"))).dt.days / 365.25,
        "male": flag(sex, sex == Sex.MALE),
        **{
            field: flag(value := detail(field), value == "yes")
            for field in ("cirrhosis", "diabetes")
        },
    }
    listed = " + " + causes.astype(str) + " + "
    for name, cause in CAUSES.items():
        clinical[name] = flag(causes, listed.str.contains(f" + {cause} + ", regex=False))

    viral = (clinical["hepatitis_b"] == 1) | (clinical["hepatitis_c"] == 1)
    clinical[UNTREATED] = (viral & (detail("antiviral") == "no")).astype(float)

    labs = tables.labs.assign(value=tables.labs["value"].mask(tables.labs["conflicting"]))
    for analyte in ANALYTES:
        results = labs[labs["analyte"] == analyte]
        value = _latest(days, results, _FRESH_DAYS[analyte])["value"]
        clinical[analyte.value] = np.log(value.where(value > 0))
        if analyte in _BLOODS:
            clinical[f"{analyte}_trend"] = _latest(days, _trend(results), YEAR_DAYS)["trend"]

    scanned = _latest(days, studies[studies["view_group"] == ALL_VIEWS], YEAR_DAYS)
    scores = scanned[list(_IMAGE_SCORES)].astype(float)
    for group in ViewGroup:
        own = _latest(
            days, studies.loc[studies["view_group"] == group, [*days, *_IMAGE_SCORES]], YEAR_DAYS
        )
        scores = scores.join(own[list(_IMAGE_SCORES)].astype(float).add_suffix(f"_{group}"))
    present = scanned["steatosis"].notna().to_numpy()
    embeddings = np.zeros((len(days), 0), np.float32)
    if "embedding" in scanned and present.any():
        vectors = np.stack(scanned["embedding"][present].tolist())
        embeddings = np.zeros((len(days), vectors.shape[1]), np.float32)
        embeddings[present] = vectors
    return Visits(pd.DataFrame(clinical), scores, embeddings)


def detail_on(days: pd.DataFrame, tables: Tables, field: str) -> pd.Series:
    rows = tables.details[tables.details["field"] == field]
    from_the_start = rows["date"].fillna(pd.Timestamp("1800-01-01"))
    return _latest(days, rows.assign(date=from_the_start))["value"].astype(object)


def _trend(results: pd.DataFrame) -> pd.DataFrame:
    """The change in each result's logarithm per year. A limit counts only for what it proves."""
    now = results[results["value"] > 0].reset_index(drop=True)
    shortest, longest = _TREND_GAP_DAYS
    before = _latest(
        now[["patient_key"]].assign(date=now["date"] - pd.Timedelta(days=shortest)),
        now.assign(taken=now["date"]),
        longest - shortest,
    )
    change = np.log(now["value"] / before["value"])
    unproven_rise = (change > 0) & ((now["comparator"] == "<") | (before["comparator"] == ">"))
    unproven_fall = (change < 0) & ((now["comparator"] == ">") | (before["comparator"] == "<"))
    years = (now["date"] - before["taken"]).dt.days / 365.25
    return now.assign(trend=change.mask(unproven_rise | unproven_fall, 0) / years)


def _latest(
    days: pd.DataFrame, facts: pd.DataFrame, within_days: int | None = None
) -> pd.DataFrame:
    """For each row of `days`, that patient's last fact dated on or before it."""
    types = {"patient_key": "int64", "date": "datetime64[us]"}
    left, right = (each.astype(types).sort_values("date", kind="stable") for each in (days, facts))
    tolerance = None if within_days is None else pd.Timedelta(days=within_days)
    found = pd.merge_asof(left, right, on="date", by="patient_key", tolerance=tolerance)
    return found.set_axis(left.index).sort_index()
