"""Learning from a registry's own labels, and telling real change from noise.

The measurements here are made up, with a known signal; the originals are noise.
"""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from liverrisk.records.errors import RefusedError
from liverrisk.records.findings import Findings, UsCategory, Visualisation
from liverrisk.records.imaging import Measurement
from liverrisk.records.views import Viewpoint, ViewSource
from liverrisk.registry import images
from liverrisk.registry.images import ImageRow
from liverrisk.stats.agreement import limits_of_agreement
from liverrisk.stats.bootstrap import Estimate
from liverrisk.stats.diagnostic import Accuracy, auc, jonckheere_terpstra
from liverrisk.ultrasound.head_card import HeadCard
from liverrisk.ultrasound.heads import Task
from liverrisk.ultrasound.studies import like_for_like, stage_of
from liverrisk.ultrasound.version import model_version
from liverrisk.workflows import corrections, head_training
from liverrisk.workflows.agreement import agreement, repeatability
from liverrisk.workflows.documents import patient_document
from liverrisk.workflows.headlines import timeline_of
from liverrisk.workflows.heads import score_version
from liverrisk.workflows.image_changes import latest_image_score
from liverrisk.workflows.printing import review_pdf
from liverrisk.workflows.recording import Recorder
from liverrisk.workflows.review import review
from tests.support import TESTER, TODAY, bring, noise, png

SCANNED, PATIENTS = date(2026, 1, 10), 70
LEFT, RIGHT = Viewpoint.LEFT_LONGITUDINAL, Viewpoint.RIGHT_INTERCOSTAL


class Clinic:
    def __init__(self, registry, patients):
        self.registry, self.rng, self.rows = registry, np.random.default_rng(0), []
        bring(registry, "patient_id,sex\n" + "".join(f"P{n},f\n" for n in range(patients)))

    def scan(
        self,
        n,
        day=SCANNED,
        view=RIGHT,
        signal=0.0,
        scanner="A",
        set_by=ViewSource.PERSON,
        **measured,
    ):
        rng = self.rng
        made_up = Measurement(
            steatosis=rng.uniform(0.2, 0.8),
            fibrosis=rng.uniform(0.2, 0.8),
            roughness=1.0,
            embedding=rng.normal(size=24) + signal * (np.arange(24) < 8),
            surface_profile=rng.normal(size=6) + signal,
            view_features=rng.normal(size=640)
            + (np.arange(640) % 7 == list(Viewpoint).index(view)),
            outline_px=[[5, 5], [120, 5], [120, 90], [5, 90]],
        )
        sha256 = self.registry.files.put_bytes(png(noise(len(self.rows))))
        images.save_measurements(
            self.registry, sha256, [replace(made_up, **measured)], model_version()
        )
        self.rows.append(
            ImageRow(
                f"P{n}",
                day,
                sha256,
                0,
                sha256,
                "a.png",
                scanner,
                None,
                view if set_by else None,
                set_by,
            )
        )

    def save(self):
        with self.registry.batch(TESTER, "Images") as batch:
            images.append(batch, self.rows)


def biopsied(registry, signal, column, values):
    clinic = Clinic(registry, PATIENTS)
    for n in range(PATIENTS):
        clinic.scan(n, signal=signal * (n % len(values)))
    clinic.scan(len(values) - 1, date(2024, 1, 1))
    clinic.save()
    rows = "".join(f"P{n},2026-02-01,{values[n % len(values)]}\n" for n in range(PATIENTS))
    assert bring(registry, f"patient_id,date,{column}\n{rows}").refused == []


def studies_of(registry, patient_id):
    return patient_document(review(registry, patient_id, TODAY))["studies"]


def test_auc_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    score, positive = rng.integers(0, 6, 80), rng.random(80) < 0.4
    assert auc(score + positive, positive).value == pytest.approx(
        roc_auc_score(positive, score + positive)
    )


def test_the_trend_test_agrees_with_permuting_jonckheeres_statistic():
    rng, group = np.random.default_rng(0), np.repeat([0, 1, 2], 15)
    score = np.round(rng.normal(size=45) + 0.15 * group, 1)

    def statistic(values):
        return (np.sign(values - values[:, None])[group > group[:, None]]).sum()

    permuted = np.mean([statistic(rng.permutation(score)) >= statistic(score) for _ in range(5000)])
    assert 0.001 < permuted < 0.2
    assert jonckheere_terpstra(score, group) == pytest.approx(permuted, abs=0.01)


def test_a_stage_appears_only_after_activation_and_for_every_past_visit(empty):
    biopsied(empty, 1.5, "METAVIR", ["F0", "F1", "F2", "F3", "F4"])
    model_id, card = head_training.train(empty, TESTER, Task.FIBROSIS, TODAY)
    assert (list(card.accuracy), card.patients, card.objections) == (
        ["≥F1", "≥F2", "≥F3", "F4"],
        PATIENTS,
        [],
    )
    assert card.trend_p < 0.001
    assert max(each.auc.value for each in card.baseline.values()) < 0.75
    assert [study["fibrosis_stage"] for study in studies_of(empty, "P4")] == [None, None]
    head_training.activate(empty, TESTER, Task.FIBROSIS, model_id)
    assert [study["fibrosis_stage"] for study in studies_of(empty, "P4")] == ["F0", "F4"]


def test_stiffness_alone_gives_no_stage_that_it_cannot_know(empty):
    biopsied(empty, 2, "LSM (kPa)", [6, 30])
    model_id, card = head_training.train(empty, TESTER, Task.FIBROSIS, TODAY)
    head_training.activate(empty, TESTER, Task.FIBROSIS, model_id)
    assert (list(card.accuracy), studies_of(empty, "P0")[0]["fibrosis_stage"]) == (
        ["≥F3"],
        "F0 to F2",
    )
    assert studies_of(empty, "P1")[1]["fibrosis_stage"] == "F3 to F4"
    assert stage_of(pd.Series({"≥F2": 0.9})) == "F2 to F4"


def test_a_head_that_learned_nothing_cannot_be_activated(empty):
    with pytest.raises(RefusedError, match="has 0 patients"):
        head_training.train(empty, TESTER, Task.STEATOSIS, TODAY)
    biopsied(empty, 0, "fat percent", [2, 20, 50, 80])
    model_id, _ = head_training.train(empty, TESTER, Task.STEATOSIS, TODAY)
    with pytest.raises(RefusedError, match="must stay above"):
        head_training.activate(empty, TESTER, Task.STEATOSIS, model_id)


def test_a_head_that_ranks_well_but_misses_a_side_or_a_view_group_is_objected_to():
    def objections(task, name, sensitivity):
        found = {name: Accuracy(400, Estimate(0.9, 0.8, 1), sensitivity, 1)}
        return HeadCard(task, False, "", 400, 400, found, {}, {}, None).objections

    assert objections(Task.FIBROSIS, "F4", 0.8) == []
    assert "sensitivity is 0.10" in objections(Task.FIBROSIS, "F4", 0.1)[0]
    assert len(objections(Task.VIEWS, LEFT, 1)) == 3


def test_a_steatosis_head_rescores_the_whole_trend_and_can_be_put_away(empty):
    biopsied(empty, 1.5, "fat percent", [2, 20, 50, 80])
    before, version = studies_of(empty, "P3"), score_version(empty)
    head_training.activate(
        empty,
        TESTER,
        Task.STEATOSIS,
        head_training.train(empty, TESTER, Task.STEATOSIS, TODAY)[0],
    )
    earlier, later = studies_of(empty, "P3")
    assert earlier["steatosis"]["all"] < 0.3 < 0.7 < later["steatosis"]["all"]
    assert (later["standing"]["steatosis"]["all"], score_version(empty) == version) == (
        "validated on this registry",
        False,
    )
    assert [curve.name for curve in agreement(empty, TODAY)["steatosis"].curves] == [
        "≥S1 by biopsy",
        "≥S2 by biopsy",
        "S3 by biopsy",
    ]
    head_training.activate(empty, TESTER, Task.STEATOSIS, None)
    assert studies_of(empty, "P3") == before


@pytest.mark.long
def test_views_and_contours_are_learned_from_what_people_recorded(empty):
    clinic = Clinic(empty, 51)
    for n in range(50):
        nodular = n % 4 == 0
        for view in (LEFT, RIGHT, Viewpoint.SUBCOSTAL_KIDNEY):
            clinic.scan(n, view=view, signal=2 * nodular)
        Recorder(empty, TESTER, f"P{n}", TODAY).ultrasound(
            SCANNED, UsCategory.US_1, Visualisation.A, Findings(nodular_surface=nodular)
        )
    clinic.scan(50, view=LEFT, set_by=None, surface_profile=np.full(6, 2.0))
    clinic.save()
    assert list(studies_of(empty, "P50")[0]["images"]) == ["all"]
    for task in (Task.VIEWS, Task.CONTOUR):
        head_training.activate(
            empty, TESTER, task, head_training.train(empty, TESTER, task, TODAY)[0]
        )
    image = review(empty, "P50", TODAY).images.iloc[0]
    assert (image["viewpoint"], image["view_source"], image["rough"]) == (LEFT, "suggested", True)
    assert review(empty, "P1", TODAY).images["rough"].tolist() == [False] * 3


def test_change_is_real_only_beyond_the_registrys_own_repeatability(empty):
    clinic, earlier = Clinic(empty, 44), SCANNED - timedelta(180)
    for n in range(40):
        for _ in range(3):
            clinic.scan(n, steatosis=0.5 + clinic.rng.normal(0, 0.05))
    for n, later, scanner in ((40, 0.58, "A"), (41, 0.8, "A"), (42, 0.8, "B")):
        clinic.scan(n, earlier, steatosis=0.5)
        clinic.scan(n, earlier, LEFT, steatosis=0.0)
        clinic.scan(n, steatosis=later, scanner=scanner)
    clinic.scan(42, SCANNED - timedelta(30), scanner="B", steatosis=None, reason="No liver.")
    clinic.scan(43, view=Viewpoint.SUBCOSTAL_KIDNEY)
    clinic.scan(43, view=LEFT, fibrosis=None)
    clinic.save()
    assert repeatability(empty, earlier)["steatosis"] is None
    assert repeatability(empty, TODAY)["steatosis"].coefficient == pytest.approx(
        2.77 * 0.05, rel=0.15
    )
    changes = [latest_image_score(review(empty, f"P{n}", TODAY), "steatosis") for n in (40, 41, 42)]
    assert [each.verdict for each in changes] == [
        "within noise",
        "a real change",
        "another scanner",
    ]
    assert (changes[0].change, changes[0].margin) == pytest.approx((0.08, 1.96 * 0.05), rel=0.15)
    assert not like_for_like(review(empty, "P40", TODAY).studies, "steatosis").any()
    # One image that counts in two groups is still one image, and one with no index is none.
    alone = latest_image_score(review(empty, "P43", TODAY), "fibrosis")
    assert alone.margin == pytest.approx(1.96 * repeatability(empty, TODAY)["fibrosis"].within_sd)


@pytest.mark.parametrize(("views", "joined"), [([LEFT], 0), ([LEFT, LEFT, RIGHT], 1)])
def test_the_overall_line_joins_like_visits_only_and_prints(empty, views, joined):
    clinic = Clinic(empty, 1)
    for days, view in enumerate(views):
        clinic.scan(0, SCANNED + timedelta(days), view)
    clinic.save()
    patient = review(empty, "P0", TODAY)
    line = next(timeline_of(patient).select_traces({"name": "Same views"}))
    assert np.isfinite(line.y).sum() == 2 * joined
    assert review_pdf(patient).startswith(b"%PDF")


def test_rejected_candidates_can_be_restored(empty):
    clinic = Clinic(empty, 1)
    clinic.scan(0)
    clinic.save()
    for rejected in (True, False):
        fact_id = int(review(empty, "P0", TODAY).images["fact_id"].item())
        corrections.judge_candidates(empty, TESTER, fact_id, rejected=rejected)
        assert review(empty, "P0", TODAY).images["lesions_rejected"].item() == rejected


def test_near_identical_frames_say_nothing_of_repeatability_and_scanners_are_compared(empty):
    clinic = Clinic(empty, 25)
    for n in range(25):
        for scanner, bias in (("A", 0), ("A", 0), ("B", 0.1)):
            clinic.scan(
                n, scanner=scanner, steatosis=n / 50 + bias, view_features=np.full(640, n / 10)
            )
    clinic.save()
    assert repeatability(empty, TODAY)["steatosis"] is None
    differences = agreement(empty, TODAY)["steatosis"].scanners["difference"].to_numpy()
    assert (len(differences), limits_of_agreement(differences)) == (
        25,
        pytest.approx((-0.1, -0.1, -0.1)),
    )
