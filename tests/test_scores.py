"""Published scores, against the worked examples and through a patient's history."""

import csv
import json
from datetime import date

import pytest

from liverrisk.clinical import amap, fibrosis_scores
from liverrisk.clinical.catalogue import all_scores
from liverrisk.intake.units import conversion
from liverrisk.records.labs import Analyte
from tests.support import bring, history


def converted(to, **given):
    ((name, value),) = given.items()
    analyte, unit = name.split("_", 1)
    return value * conversion(Analyte(analyte), unit, {})[1]


FORMULAS = {
    "amap": lambda sex, **values: amap.amap(male=sex == "male", **values),
    "amap_group": lambda amap_score: amap.amap_group(amap_score),
    "albi": amap.albi,
    "fib4": fibrosis_scores.fib4,
    "fib4_group_masld": lambda fib4, age_years: fibrosis_scores.band(
        fib4, fibrosis_scores.fib4_limits(viral=False, age_years=age_years)
    ),
    "unit_conversion": converted,
}


@pytest.mark.parametrize("score", FORMULAS)
def test_worked_examples(shared, score):
    with (shared / "cases" / "scores.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["score"] == score]
    assert rows
    for row in rows:
        result = FORMULAS[score](
            **{name.lower(): value for name, value in json.loads(row["inputs"]).items()}
        )
        if isinstance(result, str):
            assert result == row["expected"], row
        else:
            assert result == pytest.approx(float(row["expected"]), abs=float(row["tolerance"])), row


@pytest.fixture
def man_of_fifty(empty):
    bring(
        empty,
        {
            "patients": "patient_id,birth_date,sex,aetiology\n007,1975-01-01,male,HBV\n",
            "labs": (
                "patient_id,date,bilirubin umol/L,albumin g/L,platelets "
                "10^9/L\n007,2025-03-04,15,42,200\n"
            ),
        },
    )
    return empty


def amap_on(registry, day):
    return all_scores(history(registry, day=date.fromisoformat(day)))["amap"]


def test_amap_from_a_history(man_of_fifty):
    result = amap_on(man_of_fifty, "2025-03-04").result
    assert (round(result.value, 2), result.group) == (53.82, "medium")


def test_no_number_from_missing_stale_or_later_results(man_of_fifty):
    assert "No result: Bilirubin, Albumin, Platelets" in amap_on(man_of_fifty, "2025-03-03").reason
    assert amap_on(man_of_fifty, "2026-03-04").result is not None
    assert "Over 365 days old" in amap_on(man_of_fifty, "2026-03-05").reason


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        ("patient_id,date,event\n007,2025-04-01,HCC", "after HCC"),
        ("patient_id,date,antiviral\n007,2025-04-01,no", "untreated"),
        ("patient_id,date,bilirubin umol/L\n007,2025-04-01,<3", "not an exact value"),
    ],
)
def test_no_amap_where_it_would_mislead(man_of_fifty, table, reason):
    bring(man_of_fifty, table)
    assert amap_on(man_of_fifty, "2025-03-31").result is not None
    assert reason in amap_on(man_of_fifty, "2025-04-01").reason
