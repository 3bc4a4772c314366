"""Published scores, against the worked examples and through a patient's history."""

import csv
import json
import math
from datetime import date

import pytest

from liverrisk.clinical.scores import (
    amap,
    elastography,
    fibrosis,
    galad,
    hepatitis_b,
    liver_function,
    meld,
    thri,
)
from liverrisk.clinical.scores.catalogue import all_scores
from liverrisk.clinical.surveillance import afp, us_lirads
from liverrisk.clinical.tumour import bclc, lirads, mrecist, transplant
from liverrisk.intake.labs.units import known_conversion
from liverrisk.records.facts.board import LiverFunction
from liverrisk.records.facts.findings import Findings, Observation, UsCategory, Visualisation
from liverrisk.records.facts.labs import Analyte, Lab
from liverrisk.records.facts.patient import Aetiology, Severity
from liverrisk.records.facts.tumour import Lirads
from liverrisk.records.policy import Policy
from tests.support.common import LAB_HEADER, bring, history


def converted(to, **given):
    ((name, value),) = given.items()
    analyte, unit = name.split("_", 1)
    return value * known_conversion(Analyte(analyte), unit)[1]


def with_sex(formula):
    return lambda sex, **values: formula(male=sex == "male", **values)


def thri_points(aetiology, **values):
    causes = {"hbv": "HBV", "hcv": "HCV", "hcv_svr": "HCV_CURED", "steatohepatitis": "ALCOHOL"}
    return thri.thri(aetiology=Aetiology[causes.get(aetiology, aetiology.upper())], **values)


def child_pugh(bilirubin_mg_dl, albumin_g_dl, inr, ascites, encephalopathy_grade):
    grades = list(Severity)
    return liver_function.child_pugh(
        bilirubin_umol_l=round(bilirubin_mg_dl * 17.1, 9),
        albumin_g_l=round(albumin_g_dl * 10, 9),
        inr=inr,
        ascites=grades[["none", "mild", "moderate_severe"].index(ascites)],
        encephalopathy=grades[(encephalopathy_grade + 1) // 2],
    )


def afp_positive(afp_ng_ml_oldest_first):
    series = [Lab(0, Analyte.AFP, date.min, value) for value in afp_ng_ml_oldest_first]
    return "positive" if afp.why_positive(series, floor_ng_ml=0) else "negative"


def us_category(observation_mm, definitely_benign, new_venous_thrombus):
    seen = (Observation(observation_mm, None, definitely_benign),) if observation_mm else ()
    return us_lirads.category_of(Findings(seen, new_venous_thrombus))


def us_management(us_category, visualisation, afp_positive, risk_factor_for_repeat_vis_c):
    grades = UsCategory(us_category), Visualisation(visualisation)
    return us_lirads.management(
        *grades, afp_positive=afp_positive, poor_view_will_recur=risk_factor_for_repeat_vis_c
    ).name.lower()


def peb_z(prior_afp_ng_ml, current_afp_ng_ml, mu_ln, within_variance_ln, between_variance_ln):
    centre, spread = afp.Population(mu_ln, within_variance_ln, between_variance_ln).expected(
        prior_afp_ng_ml
    )
    return (math.log(current_afp_ng_ml) - centre) / spread


def lirads_table(nonrim_aphe, size_mm, nonperipheral_washout, enhancing_capsule, threshold_growth):
    return lirads.table_category(
        aphe=nonrim_aphe,
        size_mm=size_mm,
        washout=nonperipheral_washout,
        capsule=enhancing_capsule,
        growth=threshold_growth,
    )


def threshold_growth(prior_mm, current_mm, interval_months):
    grew = lirads.threshold_growth(
        prior_mm, date(2025, 1, 15), current_mm, date(2025, 1 + interval_months, 15)
    )
    return "yes" if grew else "no"


def bclc_stage(
    tumour_diameters_cm, portal_invasion, extrahepatic_spread, tumour_related_ecog, liver_function
):
    return bclc.bclc(
        [10 * each for each in tumour_diameters_cm],
        spread=portal_invasion or extrahepatic_spread,
        performance_status=tumour_related_ecog,
        function=LiverFunction.PRESERVED
        if liver_function == "preserved"
        else LiverFunction.END_STAGE,
    )


def on_tumours(rule):
    def result(tumour_diameters_cm, macrovascular_or_extrahepatic):
        found = rule(
            [10 * each for each in tumour_diameters_cm], spread=macrovascular_or_extrahepatic
        )
        return ("within" if found else "beyond") if isinstance(found, bool) else found.name.lower()

    return result


FORMULAS = {
    "amap": with_sex(amap.amap),
    "amap_group": lambda amap_score: amap.amap_group(amap_score),
    "page_b": with_sex(hepatitis_b.page_b),
    "page_b_group": hepatitis_b.page_b_group,
    "mpage_b": with_sex(hepatitis_b.mpage_b),
    "mpage_b_group": hepatitis_b.mpage_b_group,
    "reach_b": with_sex(hepatitis_b.reach_b),
    "reach_b_risk_percent": lambda **values: 100 * hepatitis_b.reach_b_risk(**values),
    "thri": with_sex(thri_points),
    "thri_group": thri.thri_group,
    "galad_z": with_sex(galad.galad),
    "fib4": fibrosis.fib4,
    "fib4_group_masld": lambda fib4, age_years: fibrosis.band(
        fib4, fibrosis.fib4_limits(viral=False, age_years=age_years)
    ),
    "apri": fibrosis.apri,
    "nafld_fibrosis_score": fibrosis.nafld_fibrosis_score,
    "child_pugh": child_pugh,
    "child_pugh_class": liver_function.child_pugh_class,
    "albi": amap.albi,
    "albi_grade": lambda albi_score=None, **values: liver_function.albi_grade(
        albi_score or amap.albi(**values)
    ),
    "meld": meld.meld,
    "meld_na": meld.meld_na,
    "meld_3_uncapped": with_sex(meld.meld_3_uncapped),
    "meld_3": with_sex(lambda **values: min(meld.meld_3_uncapped(**values), meld.CAP)),
    "baveno7_csph": lambda aetiology, **values: elastography.portal_hypertension(**values).replace(
        " ", "_"
    ),
    "cap_grade_karlas": lambda cap_db_m: (
        f"S{elastography.cap_grade(cap_db_m, elastography.KARLAS_DB_M)}"
    ),
    "cap_grade_eddowes": lambda cap_db_m: (
        f"S{elastography.cap_grade(cap_db_m, elastography.EDDOWES_DB_M)}"
    ),
    "afp_positive": afp_positive,
    "us_lirads_category": us_category,
    "us_lirads_management": us_management,
    "peb_z": peb_z,
    "unit_conversion": converted,
    "lirads_2018_table": lirads_table,
    "lirads_threshold_growth": threshold_growth,
    "lirads_ancillary": lambda category, favours_malignancy, favours_benignity: (
        lirads.adjust_for_ancillary(
            Lirads(category), malignant=favours_malignancy, benign=favours_benignity
        )
    ),
    "bclc_2022": bclc_stage,
    **{
        name: on_tumours(getattr(transplant, name))
        for name in ("milan", "ucsf", "up_to_seven", "unos_downstaging")
    },
    "french_afp_score": lambda largest_cm, nodule_count, afp_ng_ml: transplant.french_afp_score(
        [10 * largest_cm] * nodule_count, afp_ng_ml
    ),
    "mrecist": lambda new_lesion, **sums: (
        mrecist.mrecist(*sums.values(), progressed=new_lesion).name
    ),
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
    return all_scores(history(registry, day=date.fromisoformat(day)), Policy())["amap"]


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


def scores_of(registry, details, results, policy=None):
    """For a man of 50, with results in the stored units."""
    columns = {"patient_id": "007", "birth_date": "1975-01-01", "sex": "male", **details}
    rows = "".join(
        f"007,2025-03-04,{name},{value},{Analyte(name).unit}\n" for name, value in results.items()
    )
    patients = f"{','.join(columns)}\n{','.join(columns.values())}\n"
    assert bring(registry, {"patients": patients, "labs": LAB_HEADER + rows}).refused == []
    return all_scores(history(registry, day=date(2025, 3, 4)), policy or Policy())


def test_every_score_from_stored_units(empty):
    details = {
        "aetiology": "MASLD",
        "cirrhosis": "yes",
        "diabetes": "no",
        "bmi": "28",
        "dialysis": "no",
        "ascites": "none",
        "encephalopathy": "none",
    }
    results = {
        "bilirubin": 42.75, "inr": 1.5, "creatinine": 106.08, "sodium": 135, "albumin": 30,
        "ast": 55, "alt": 55, "platelets": 200, "afp": 6, "afp_l3": 5, "dcp": 7,
        "stiffness": 25, "cap": 331,
    }  # fmt: skip
    scores = scores_of(empty, details, results, Policy(ast_upper_limit_u_l=40))
    expected = {
        "meld": "16", "meld_na": "18", "meld_3": "18", "child_pugh": "B (7 points)", "apri": "0.69",
        "galad": "-0.77, negative", "thri": "204, medium",
        "baveno7": "25.0 kPa: portal hypertension ruled in",
        "cap_grade": "S2", "nafld_fibrosis_score": "-0.78, indeterminate",
        "page_b": "does not apply", "reach_b": "does not apply",
    }  # fmt: skip
    assert {key: scores[key].text_with_group for key in expected} == expected
    assert set(list(scores)[-4:]) == {"asap", "page_b", "mpage_b", "reach_b"}
    assert {(each.label, each.day) for each in scores["meld"].inputs} >= {("INR", date(2025, 3, 4))}


def test_unknown_is_never_taken_for_no(empty):
    results = {
        "bilirubin": 20,
        "inr": 1,
        "creatinine": 80,
        "albumin": 40,
        "ast": 30,
        "platelets": 99,
    }
    scores = scores_of(empty, {"cirrhosis": "yes", "aetiology": "HBV + alcohol"}, results)
    reasons = {
        "meld": "Dialysis",
        "child_pugh": "Ascites",
        "apri": "upper limit",
        "thri": "mixed causes",
    }
    for key, reason in reasons.items():
        assert (scores[key].result, reason in scores[key].reason) == (None, True), key


@pytest.mark.parametrize(
    ("dna_iu_ml", "text"), [("<20", "7"), ("50000", "12"), ("19000", "cannot assess")]
)
def test_reach_b_needs_the_dna_band_to_be_certain(empty, dna_iu_ml, text):
    details = {"aetiology": "HBV", "cirrhosis": "no", "antiviral": "no", "hbeag": "no"}
    assert scores_of(empty, details, {"alt": 30, "hbv_dna": dna_iu_ml})["reach_b"].text == text


def test_galad_keeps_a_limit_and_takes_no_pivka(empty):
    assert "DCP" in scores_of(empty, {}, {"afp": 6, "afp_l3": "<5", "pivka_ii": 40})["galad"].reason
    assert scores_of(empty, {}, {"dcp": 7})["galad"].text_with_group == "<-0.77, negative"
