"""The survival code, against scikit-survival, closed forms and cohorts with known hazards."""

import numpy as np
import pandas as pd
import pytest
from sksurv.metrics import concordance_index_censored
from sksurv.nonparametric import cumulative_incidence_competing_risks

from liverrisk.risk import fusion, validation
from liverrisk.risk.forest import Forest, grow
from liverrisk.risk.fusion import Fusion
from liverrisk.risk.landmarks import GRID_YEARS, Landmarks, Predictors
from liverrisk.stats.survival import CAUSE, concordance, cumulative_incidence


def cohort(patients, seed=0, effect=0.8):
    """HCC at 0.06 a year times exp(effect * x), against death at 0.15 a year."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=patients)
    rates = np.column_stack(
        [np.full(patients, 0.08), 0.06 * np.exp(effect * x), np.full(patients, 0.15)]
    )
    times = rng.exponential(1 / rates)
    covariates = pd.DataFrame({"x": x, "noise": rng.normal(size=patients)})
    return Landmarks(
        Predictors(covariates), np.arange(patients), times.min(axis=1), times.argmin(axis=1)
    )


def test_concordance_agrees_with_scikit_survival():
    data = cohort(300)
    event, years = (data.event == CAUSE).astype(int), np.ceil(data.years * 4)
    risk = data.predictors.covariates["x"].round(1).to_numpy()
    ours = concordance(risk, years, event, data.patient, np.inf)
    assert ours.value == pytest.approx(
        concordance_index_censored(event == 1, years, risk)[0], abs=1e-5
    )
    assert ours.low < ours.value < ours.high


def test_repeating_each_visit_does_not_narrow_the_interval():
    data = cohort(200)
    once, often = (
        concordance(
            each.predictors.covariates["x"].to_numpy(), each.years, each.event, each.patient, 5
        )
        for each in (data, data[np.arange(200).repeat(6)])
    )
    assert (often.low, often.high) == pytest.approx((once.low, once.high), abs=1e-4)


def test_cumulative_incidence_agrees_with_scikit_survival():
    data = cohort(500)
    years = np.ceil(data.years * 4) / 4
    times, incidence = cumulative_incidence_competing_risks(data.event, years)
    assert cumulative_incidence(years, data.event, 3) == pytest.approx(
        incidence[CAUSE][times == 3][0]
    )


def test_the_stored_forest_predicts_as_scikit_survivals_does():
    data = cohort(400)
    matrix = data.predictors.covariates.to_numpy(np.float32)
    fitted = grow(matrix, data, CAUSE)
    theirs = fitted.predict_cumulative_hazard_function(matrix, return_array=True)
    assert Forest.from_fitted(fitted).cumulative_hazard(matrix) == pytest.approx(theirs, abs=1e-5)


def test_predicted_risk_is_the_true_cumulative_incidence_not_one_minus_survival():
    data = cohort(4000)
    model = fusion.from_bytes(fusion.to_bytes({"model": Fusion.fit(data)}))["model"]
    fresh = cohort(1000, seed=1).predictors
    hazard = 0.06 * np.exp(0.8 * fresh.covariates[["x"]].to_numpy())
    truth = hazard / (hazard + 0.15) * (1 - np.exp(-(hazard + 0.15) * GRID_YEARS))
    assert (1 - np.exp(-hazard * 5)).mean() > truth[:, -1].mean() + 0.07
    risks = model.risk(fresh)
    for name, tolerance in (("cox", 0.015), ("forest", 0.05), ("fused", 0.03)):
        assert np.abs(risks[name] - truth).mean() < tolerance, name
        assert risks[name][:, -1].mean() == pytest.approx(truth[:, -1].mean(), abs=0.02), name


def test_validation_is_by_patient_so_repeated_visits_cannot_be_memorised():
    data = cohort(150, effect=0)[np.arange(150).repeat(8)]
    risks = validation.out_of_fold(data)
    assert validation.of_curves(risks["forest"], data, 3).c_index.value < 0.58


def test_death_in_pbc_is_ranked_as_well_as_the_mayo_model_does(shared):
    pbc = pd.read_csv(shared / "data" / "cohorts" / "pbc.csv").dropna(subset="protime")
    covariates = np.log(pbc[["bili", "albumin", "protime"]]).join(pbc[["age", "edema"]])
    event = pbc["status"].map({0: 0, 2: 1, 1: 2}).to_numpy()
    data = Landmarks(
        Predictors(covariates), np.arange(len(pbc)), pbc["time"].to_numpy() / 365.25, event
    )
    fused = validation.of_curves(validation.out_of_fold(data)["fused"], data, 3)
    assert fused.c_index.value > 0.82
    assert fused.observed_over_expected == pytest.approx(1, abs=0.1)
