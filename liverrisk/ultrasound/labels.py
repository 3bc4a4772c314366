"""What a registry knows about each image's liver, as yes, no or unknown for each question."""

from typing import Any

import numpy as np
import pandas as pd

from liverrisk.clinical.elastography import ADVANCED_DISEASE_OVER_KPA, KARLAS_DB_M
from liverrisk.records.findings import FINDINGS_JSON
from liverrisk.records.labs import Analyte
from liverrisk.records.tables import Tables
from liverrisk.records.views import Viewpoint, ViewSource
from liverrisk.ultrasound.heads import GRADES, STAGES, Task
from liverrisk.ultrasound.studies import scored

_BIOPSY_DAYS, _ELASTOGRAPHY_DAYS, _READING_DAYS = 183, 90, 7
_EXCLUDES_ADVANCED_KPA, _PORTAL_HYPERTENSION_KPA = 10, 25


def labelled(tables: Tables, task: Task) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The images that have a label, and a column of 1, 0 or NaN for each question about them.

    Each patient gives one study: the nearest to a biopsy if they had one, else to elastography.
    """
    images = scored(tables.images)
    if task is Task.VIEWS:
        images = images[(images["view_source"] == ViewSource.PERSON) & images["viewpoint"].notna()]
        return images, pd.DataFrame(
            {str(each): images["viewpoint"] == each for each in Viewpoint}
        ).astype(float)
    nearest = pd.concat(
        nearest_studies(images, *each) for each in references(tables, task).values()
    )
    return with_images(images, nearest.drop_duplicates("patient_key"))


def references(tables: Tables, task: Task) -> dict[str, tuple[pd.DataFrame, int]]:
    """Best first: each reference's dated answers, and how many days from a scan they may be."""
    if task is Task.CONTOUR:
        read = tables.reports.dropna(subset="findings")
        nodular = [FINDINGS_JSON.validate_json(each).nodular_surface for each in read["findings"]]
        return {
            "reading": (
                _answers(read, ["rough surface"], [np.array(nodular, float)]),
                _READING_DAYS,
            )
        }
    exact = tables.labs[tables.labs["comparator"].isna() & ~tables.labs["conflicting"]]
    if task is Task.STEATOSIS:
        biopsies, cap = (
            tables.biopsies.dropna(subset="fat_percent"),
            exact[exact["analyte"] == Analyte.CAP],
        )
        fat = biopsies["fat_percent"]
        return {
            "biopsy": (_answers(biopsies, GRADES, [fat >= 5, fat > 33, fat > 66]), _BIOPSY_DAYS),
            "CAP": (
                _answers(cap, GRADES, [cap["value"] >= each for each in KARLAS_DB_M]),
                _ELASTOGRAPHY_DAYS,
            ),
        }
    biopsies = tables.biopsies.dropna(subset="fibrosis_stage")
    stiffness = exact[exact["analyte"] == Analyte.STIFFNESS]
    return {
        "biopsy": (
            _answers(biopsies, STAGES, [biopsies["fibrosis_stage"] >= n for n in range(1, 5)]),
            _BIOPSY_DAYS,
        ),
        "stiffness": (
            _answers(stiffness, STAGES, _stage_from(stiffness["value"])),
            _ELASTOGRAPHY_DAYS,
        ),
    }


def nearest_studies(images: pd.DataFrame, answers: pd.DataFrame, within_days: int) -> pd.DataFrame:
    """For each patient, the study and the answers that are closest in time."""
    pairs = images[["patient_key", "date"]].drop_duplicates().merge(answers, on="patient_key")
    apart = (pairs["date"] - pairs["measured"]).abs()
    close = pairs.loc[
        apart[apart <= pd.Timedelta(days=within_days)].sort_values(kind="stable").index
    ]
    return close.drop_duplicates("patient_key").drop(columns="measured")


def with_images(images: pd.DataFrame, studies: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    rows = images.merge(studies, on=["patient_key", "date"])
    return rows[images.columns], rows[studies.columns.drop(["patient_key", "date"])]


def _answers(facts: pd.DataFrame, questions: list[str], columns: list[Any]) -> pd.DataFrame:
    answers = {
        name: np.asarray(column, float) for name, column in zip(questions, columns, strict=True)
    }
    table = facts[["patient_key"]].assign(measured=facts["date"], **answers)
    return table.dropna(subset=questions, how="all")


def _stage_from(kpa: pd.Series) -> list[Any]:
    """Only what Baveno VII's bands settle: stiffness cannot tell F0, F1 and F2 apart."""
    soft, stiff = kpa < _EXCLUDES_ADVANCED_KPA, kpa > ADVANCED_DISEASE_OVER_KPA
    unknown = np.full(len(kpa), np.nan)
    advanced = np.select([soft, stiff], [0, 1], np.nan)
    return [
        unknown,
        unknown,
        advanced,
        np.select([soft, kpa >= _PORTAL_HYPERTENSION_KPA], [0, 1], np.nan),
    ]
