"""Read the lab results that count, and set unreliable stiffnesses apart from them.

Every reader of facts gets its results from here, so no score, rule or model can use an unreliable
stiffness by forgetting to check.
"""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from liverrisk.clinical.stiffness_reliability import why_unreliable
from liverrisk.records.facts.labs import STIFFNESS_QUALITY, WHOLE_ORDER, Analyte, ReferenceRange
from liverrisk.registry.database import Batch, Registry
from liverrisk.registry.facts import writing
from liverrisk.registry.storage.connection import Cursor

_SAME_SAMPLE = """other.patient_key = lab.patient_key AND other.date = lab.date
    AND compatible(other.time, lab.time) AND compatible(other.probe, lab.probe)"""
# A table that lasts as long as the cursor, since `unamended` is slow to plan, however few the rows.
_KEEP_USABLE = """
    CREATE OR REPLACE TEMP TABLE usable AS
    WITH results AS (FROM current_labs WHERE {chosen} AND analyte IN (SELECT unnest(?)))
    SELECT patient_key, fact_id, date, time, analyte, value, comparator, interpretation, probe
    FROM unamended(results) WHERE held_because IS NULL"""
# Of two figures for one examination, the worse counts.
_QUALITY = f"""
    SELECT lab.patient_key, lab.fact_id, lab.date, lab.analyte, lab.value, lab.comparator,
        lab.probe,
        max(other.value) FILTER (other.analyte = '{Analyte.IQR_RATIO}') AS iqr_percent,
        max(other.value) FILTER (other.analyte = '{Analyte.STIFFNESS_IQR}') AS iqr_kpa,
        min(other.value) FILTER (other.analyte = '{Analyte.VALID_MEASUREMENTS}') AS valid
    FROM usable lab JOIN usable other ON {_SAME_SAMPLE}
    WHERE lab.analyte = '{Analyte.STIFFNESS}' AND list_contains(?, other.analyte)
    GROUP BY ALL ORDER BY lab.date, lab.fact_id"""
_COUNTING = """
    WITH counting AS (
        FROM usable WHERE analyte IN (SELECT unnest($analytes))
            AND fact_id NOT IN (SELECT unnest($unreliable::JSON::BIGINT[])))
    SELECT patient_key, fact_id, date, analyte, value, comparator, EXISTS (
        FROM counting other
        WHERE other.patient_key = lab.patient_key AND other.analyte = lab.analyte
            AND other.date = lab.date AND other.fact_id <> lab.fact_id
            AND compatible(other.time, lab.time) AND results_disagree(lab, other)
            -- A FibroScan that is repeated with another probe has an IQR and a count of its own.
            AND (lab.analyte IN ('stiffness', 'cap') OR compatible(other.probe, lab.probe))
    ) AS conflicting, interpretation, probe
    FROM counting lab ORDER BY date, time NULLS FIRST, fact_id"""
_UNRELIABLE_COLUMNS = ["patient_key", "fact_id", "date", "analyte", "value", "comparator", "probe"]


class LabTables(NamedTuple):
    """The two tables of results in `Tables`."""

    counting: pd.DataFrame
    unreliable: pd.DataFrame


def read(cursor: Cursor, chosen: str, analytes: Sequence[Analyte]) -> LabTables:
    """The results of these tests, for the patients who meet the SQL condition `chosen`."""
    quality = list(map(str, STIFFNESS_QUALITY)) if Analyte.STIFFNESS in analytes else []
    cursor.execute(_KEEP_USABLE.format(chosen=chosen), [[*_names(analytes), *quality]])
    unreliable = pd.DataFrame(columns=[*_UNRELIABLE_COLUMNS, "unreliable_because"])
    any_quality = "FROM usable WHERE list_contains(?, analyte) LIMIT 1"
    if quality and cursor.execute(any_quality, [quality]).fetchall():
        unreliable = _unreliable(cursor)
    parameters = {"analytes": _names(analytes), "unreliable": str(unreliable["fact_id"].tolist())}
    return LabTables(cursor.execute(_COUNTING, parameters).df(), unreliable)


def _unreliable(cursor: Cursor) -> pd.DataFrame:
    """The unreliable stiffnesses among the results in the cursor's table `usable`."""
    examinations = cursor.execute(_QUALITY, [list(map(str, STIFFNESS_QUALITY))]).df()
    figures = examinations[["value", "iqr_percent", "iqr_kpa", "valid"]].astype(object)
    reasons = [
        why_unreliable(
            stiffness_kpa=kpa, iqr_percent=percent, iqr_kpa=iqr_kpa, valid_measurements=valid
        )
        for kpa, percent, iqr_kpa, valid in figures.where(figures.notna(), None).to_numpy()
    ]
    unreliable = examinations[_UNRELIABLE_COLUMNS].assign(
        unreliable_because=pd.Series(reasons, dtype=object)
    )
    return unreliable.dropna(subset="unreliable_because")


def reference_ranges(registry: Registry, patient_key: int) -> dict[int, ReferenceRange]:
    """The ranges that laboratories sent with a patient's results, by the result's fact id."""
    found = registry.rows(
        """SELECT fact_id, range_low, range_high FROM labs
           WHERE patient_key = ? AND coalesce(range_low, range_high) IS NOT NULL""",
        patient_key,
    )
    return {fact_id: ReferenceRange(low, high) for fact_id, low, high in found}


def keep_examination_together(batch: Batch, corrected_id: int, reason: str) -> None:
    """After a stiffness has been corrected, give its new date to its IQR and count as well.

    Otherwise, a change of date would make an unreliable result count.
    """
    left_behind = batch.cursor.execute(
        f"""SELECT other.fact_id, new.date
            FROM labs lab JOIN current_labs other ON {_SAME_SAMPLE}
            JOIN retractions r ON r.fact_id = lab.fact_id AND r.batch_id = $batch
            JOIN labs new ON new.fact_id = r.replaced_by AND new.date <> lab.date
            WHERE lab.fact_id = $corrected AND lab.analyte = '{Analyte.STIFFNESS}'
                AND other.analyte IN (SELECT unnest($quality))""",
        {
            "batch": batch.batch_id,
            "corrected": corrected_id,
            "quality": list(map(str, STIFFNESS_QUALITY)),
        },
    ).fetchall()
    for fact_id, day in left_behind:
        writing.supersede(batch, "labs", fact_id, reason, date=day)
    # The form has no field for the probe, by which a day's two examinations are told apart.
    batch.cursor.execute(
        """UPDATE labs new SET probe = old.probe FROM labs old
           WHERE old.fact_id = ? AND new.batch_id = ? AND new.analyte = old.analyte
               AND old.probe IS NOT NULL""",
        [corrected_id, batch.batch_id],
    )


def _names(analytes: Sequence[Analyte]) -> list[str]:
    return [*map(str, analytes), WHOLE_ORDER]
