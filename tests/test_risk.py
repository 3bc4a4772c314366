"""From a registry's records to a model, and from the model to a patient's risk."""

import shutil
from datetime import date

import numpy as np
import pandas as pd
import pytest

from liverrisk.records.errors import RefusedError
from liverrisk.records.standing import CannotAssess, Standing
from liverrisk.registry import reading
from liverrisk.registry.database import Registry
from liverrisk.risk.follow_up import with_follow_up
from liverrisk.risk.visits import known_on, visit_dates
from liverrisk.ultrasound.studies import by_view_group
from liverrisk.workflows import risk_training
from liverrisk.workflows.review import review
from tests.support import LAB_HEADER, TODAY, bring


def tables_of(registry):
    return reading.load(registry, "any version")


def cohort_sheet(patients, informative=True):
    rng = np.random.default_rng(0)
    age, platelets = rng.uniform(40, 75, patients), rng.uniform(60, 260, patients)
    afp = np.exp(rng.normal(1.5, 0.7, patients))
    risk = 0.04 * (age - 58) - 0.008 * (platelets - 160) + np.log(afp) - 1.5
    rates = [0.05 * np.exp(risk * informative), np.full(patients, 0.04)]
    times = np.column_stack(
        [*(rng.exponential(1 / rate) for rate in rates), rng.uniform(1, 4.5, patients)]
    )
    return pd.DataFrame(
        {
            "id": [f"C{n}" for n in range(patients)],
            "age": age.round(),
            "sex": rng.choice(["m", "f"], patients),
            "AFP (ng/mL)": afp.round(1),
            "platelets (10^9/L)": platelets.round(),
            "albumin (g/L)": rng.normal(40, 3, patients).round(),
            "bilirubin (umol/L)": rng.uniform(8, 30, patients).round(),
            "follow-up (years)": times.min(axis=1).round(2),
            "event": np.array(["HCC", "death", "censored"])[times.argmin(axis=1)],
        }
    ).to_csv(index=False)


@pytest.fixture(scope="module")
def trained_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("trained") / "registry.duckdb"
    with Registry(path) as registry:
        bring(registry, cohort_sheet(600))
        risk_training.activate(
            registry, "A. Tester", risk_training.train_risk(registry, "tester", TODAY)[0]
        )
    return path


@pytest.fixture
def trained(trained_file, tmp_path):
    with Registry(shutil.copy(trained_file, tmp_path / "copy.duckdb")) as registry:
        bring(registry, "patient_id,birth_date,sex\n007,1961-03-14,male\n")
        yield registry


def visit(registry, day, afp="5", platelets="150"):
    header = "patient_id,date,AFP ng/mL,platelets 10^9/L,albumin g/L,bilirubin umol/L\n"
    bring(registry, f"{header}007,{day},{afp},{platelets},40,15\n")
    return review(registry, "007", TODAY).risk


def test_afp_trend_reads_no_change_of_limit_as_a_rise(registry):
    values = {"2023-01-01": "<2", "2023-07-01": "<10", "2024-01-01": "5", "2024-12-31": "10"}
    bring(registry, LAB_HEADER + "".join(f"007,{day},AFP,{v},ng/mL\n" for day, v in values.items()))
    tables = tables_of(registry)
    trend = known_on(visit_dates(tables), tables, by_view_group(tables.images)).clinical[
        "afp_trend"
    ]
    assert trend.tolist() == pytest.approx([np.nan, 0, 0, np.log(2)], nan_ok=True, abs=0.001)


def test_follow_up_ends_at_the_first_event_or_the_last_contact(registry):
    days = ["2020-01-01", "2020-01-20", "2021-01-01", "2021-12-01", "2022-06-01"]
    rows = "".join(f"{who},{day},INR,1,\n" for who in ("007", "A2") for day in days)
    outcomes = "patient_id,date,event\n007,2022-01-01,HCC\n007,2022-09-01,death\n"
    bring(registry, {"labs": LAB_HEADER + rows, "outcomes": outcomes})
    tables = tables_of(registry)
    usable, left_out = with_follow_up(visit_dates(tables), tables)
    assert usable["event"].tolist() == [1, 1, 0, 0, 0]
    assert (usable["years"] * 365.25).round().tolist() == [731, 365, 882, 516, 182]
    assert list(left_out.values()) == [1, 1, 1, 2]


def test_a_registry_with_no_model_shows_the_published_risk_and_says_what_it_needs(registry):
    risk = visit(registry, "2026-03-04")
    assert (risk.standing, "50 patients" in risk.latest.reason) == (Standing.PUBLISHED, True)
    with pytest.raises(RefusedError, match="has 0 such patients"):
        risk_training.train_risk(registry, "tester", TODAY)


def test_an_empty_registry_says_what_training_needs(empty):
    with pytest.raises(RefusedError, match="Import labs and outcomes"):
        risk_training.train_risk(empty, "tester", TODAY)


def test_risk_follows_the_labs_and_later_records_change_no_earlier_risk(trained):
    first = visit(trained, "2025-09-01", afp="3", platelets="220")
    second = visit(trained, "2026-03-01", afp="9", platelets="80")
    assert second.standing is Standing.VALIDATED_REGISTRY
    assert second.latest.at("fused", 3) > 3 * first.latest.at("fused", 3)
    assert second.by_visit[date(2025, 9, 1)].at("fused", 3) == pytest.approx(
        first.latest.at("fused", 3)
    )
    assert review(trained, "007", date(2026, 2, 28)).risk.day == date(2025, 9, 1)


def test_no_horizon_goes_beyond_follow_up(trained):
    risk = visit(trained, "2026-03-01")
    assert (risk.horizons_years, len(risk.latest.curves["fused"])) == ([1, 3], 12)


@pytest.mark.parametrize(
    ("day", "afp", "reason"),
    [
        ("2026-03-01", "", "AFP"),
        ("2026-03-01", "0.1", "Outside the range"),
        ("2025-03-01", "5", "past year"),
    ],
)
def test_no_number_for_a_patient_that_the_model_does_not_know(trained, day, afp, reason):
    assert reason in visit(trained, day, afp).latest.reason


def test_no_number_after_a_diagnosis_or_once_the_model_is_put_away(trained):
    visit(trained, "2026-03-01")
    bring(trained, "patient_id,date,event\n007,2026-04-01,HCC\n")
    assert "after HCC" in review(trained, "007", TODAY).risk.latest.reason
    risk_training.activate(trained, "A. Tester", None)
    assert isinstance(review(trained, "007", date(2026, 3, 1)).risk.latest, CannotAssess)


def test_a_model_of_noise_cannot_be_activated(empty):
    bring(empty, cohort_sheet(600, informative=False))
    model_id, card = risk_training.train_risk(empty, "tester", TODAY)
    assert card.clinical.events >= 50
    with pytest.raises(RefusedError, match="cannot be told from chance"):
        risk_training.activate(empty, "A. Tester", model_id)


def test_a_scan_and_its_bloods_on_nearby_days_are_one_visit(registry):
    days = ["2025-01-01", "2025-01-03", "2025-07-01", "2025-07-12", "2025-07-20"]
    bring(registry, LAB_HEADER + "".join(f"007,{day},INR,1,\n" for day in days))
    assert visit_dates(tables_of(registry))["date"].astype(str).tolist() == [days[1], *days[3:]]


def test_a_lone_later_result_does_not_make_old_labs_fresh(trained):
    visit(trained, "2024-08-01")
    bring(trained, LAB_HEADER + "007,2025-07-15,ALT,30,U/L\n")
    assert "over a year old" in review(trained, "007", TODAY).risk.latest.reason


def test_no_number_for_a_kind_of_patient_that_training_never_saw(empty):
    bring(empty, cohort_sheet(600).replace(",m,", ",f,"))
    risk_training.activate(empty, "A. Tester", risk_training.train_risk(empty, "tester", TODAY)[0])
    bring(empty, "patient_id,birth_date,sex\n007,1961-03-14,male\n")
    assert "trained on: sex" in visit(empty, "2026-03-01").latest.reason
