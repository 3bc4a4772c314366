"""What was known about a patient on a day, as covariates. Training and display both use this."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from liverrisk.clinical.amap import amap
from liverrisk.clinical.score import YEAR_DAYS
from liverrisk.records.arrays import Floats, Mask
from liverrisk.records.labs import Analyte
from liverrisk.records.patient import Aetiology, Sex
from liverrisk.records.tables import Tables
from liverrisk.records.views import ALL_VIEWS
from liverrisk.risk.landmarks import Predictors

LOGGED = (Analyte.AFP, Analyte.BILIRUBIN, Analyte.PLATELETS, Analyte.AST, Analyte.ALT, Analyte.INR)
ANALYTES = (*LOGGED, Analyte.ALBUMIN)
_CAUSES = {
    "hepatitis_b": Aetiology.HBV,
    "hepatitis_c": Aetiology.HCV,
    "alcohol": Aetiology.ALCOHOL,
    "masld": Aetiology.MASLD,
}
IMAGE_SCORES = ["steatosis", "fibrosis"]
LABELS = {
    "age_years": "age",
    "male": "sex",
    "cirrhosis": "cirrhosis",
    "diabetes": "diabetes",
    "afp_trend": "AFP trend",
    "steatosis": "steatosis score",
    "fibrosis": "fibrosis signs",
    **dict.fromkeys(_CAUSES, "cause of liver disease"),
    **{str(analyte): analyte.label for analyte in ANALYTES},
}
_ONE_VISIT_DAYS = 14
# Closer results measure the assay's noise rather than a trend.
_TREND_GAP_DAYS = (150, 730)


@dataclass(frozen=True)
class Visits:
    """One row for each patient and date that was asked for, in that order."""

    clinical: pd.DataFrame
    """Labs in `LOGGED` are natural logarithms."""
    image_scores: pd.DataFrame
    embeddings: Floats
    """Zero in rows without images."""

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
            albumin_g_l=known["albumin"],
            platelets_1e9_l=np.exp(known["platelets"]),
        )

    def predictors(self, *, images: bool) -> Predictors:
        if images:
            return Predictors(self.clinical.join(self.image_scores), self.embeddings)
        return Predictors(self.clinical)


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

    def detail(field: str) -> pd.Series:
        rows = tables.details[tables.details["field"] == field]
        from_the_start = rows["date"].fillna(pd.Timestamp("1800-01-01"))
        return _latest(days, rows.assign(date=from_the_start))["value"].astype(object)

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
    for name, cause in _CAUSES.items():
        clinical[name] = flag(causes, listed.str.contains(f" + {cause} + ", regex=False))

    labs = tables.labs.assign(value=tables.labs["value"].mask(tables.labs["conflicting"]))
    for analyte in ANALYTES:
        results = labs[labs["analyte"] == analyte]
        value = _latest(days, results, YEAR_DAYS)["value"]
        clinical[analyte.value] = np.log(value.where(value > 0)) if analyte in LOGGED else value
    clinical["afp_trend"] = _latest(days, _afp_trend(labs), YEAR_DAYS)["trend"]

    overall = studies[studies["view_group"] == ALL_VIEWS]
    scanned = _latest(days, overall, YEAR_DAYS)
    present = scanned["steatosis"].notna().to_numpy()
    embeddings = np.zeros((len(days), 0), np.float32)
    if "embedding" in scanned and present.any():
        vectors = np.stack(scanned["embedding"][present].tolist())
        embeddings = np.zeros((len(days), vectors.shape[1]), np.float32)
        embeddings[present] = vectors
    return Visits(pd.DataFrame(clinical), scanned[IMAGE_SCORES].astype(float), embeddings)


def _afp_trend(labs: pd.DataFrame) -> pd.DataFrame:
    """At each result, the change in ln AFP per year. A limit counts only for what it proves."""
    afp = labs[(labs["analyte"] == Analyte.AFP) & (labs["value"] > 0)].reset_index(drop=True)
    shortest, longest = _TREND_GAP_DAYS
    before = _latest(
        afp[["patient_key"]].assign(date=afp["date"] - pd.Timedelta(days=shortest)),
        afp.assign(taken=afp["date"]),
        longest - shortest,
    )
    change = np.log(afp["value"] / before["value"])
    unproven_rise = (change > 0) & ((afp["comparator"] == "<") | (before["comparator"] == ">"))
    unproven_fall = (change < 0) & ((afp["comparator"] == ">") | (before["comparator"] == "<"))
    years = (afp["date"] - before["taken"]).dt.days / 365.25
    return afp.assign(trend=change.mask(unproven_rise | unproven_fall, 0) / years)


def _latest(
    days: pd.DataFrame, facts: pd.DataFrame, within_days: int | None = None
) -> pd.DataFrame:
    """For each row of `days`, that patient's last fact dated on or before it."""
    types = {"patient_key": "int64", "date": "datetime64[us]"}
    left, right = (each.astype(types).sort_values("date", kind="stable") for each in (days, facts))
    tolerance = None if within_days is None else pd.Timedelta(days=within_days)
    found = pd.merge_asof(left, right, on="date", by="patient_key", tolerance=tolerance)
    return found.set_axis(left.index).sort_index()
