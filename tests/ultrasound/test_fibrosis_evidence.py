"""What a clinic's records show of the fibrosis index, and the heads that are trained unasked."""

import threading
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from liverrisk.cli.patient_json import patient_document
from liverrisk.service.jobs import run_next
from liverrisk.ultrasound import version
from liverrisk.ultrasound.fibrosis import SHAPE_FEATURES
from liverrisk.ultrasound.heads.fitting import FITTERS
from liverrisk.ultrasound.heads.linear_model import HeadTarget
from liverrisk.workflows.models import catalogue, ultrasound_training
from liverrisk.workflows.models.catalogue import ULTRASOUND_HEADS
from liverrisk.workflows.models.head_candidates import newest_head, request_heads
from liverrisk.workflows.models.notices import set_aside_notices, waiting_head_notice
from liverrisk.workflows.patient.review import review
from liverrisk.workflows.patient.score_changes import latest_image_score
from liverrisk.workflows.patient.summary import headlines
from liverrisk.workflows.ultrasound.agreement import agreement
from liverrisk.workflows.ultrasound.separation import separation
from tests.support.common import TESTER, TODAY, bring
from tests.support.made_up_scans import LEFT, RIGHT, SCANNED, Clinic, biopsied

FIBROSIS, STEATOSIS = (ULTRASOUND_HEADS[e] for e in (HeadTarget.FIBROSIS, HeadTarget.STEATOSIS))


def every_other(n):
    return "yes" if n % 2 else "no"


def jobs_run_unasked(registry):
    request_heads(registry, TODAY)
    count = 0
    while run_next(registry, threading.Event()):
        count += 1
    return count


@pytest.mark.parametrize(("lead", "verdict"), [(0.2, "a real change"), (0, "meaning unknown")])
def test_a_change_in_the_index_is_real_only_where_it_separates_cirrhosis(empty, lead, verdict):
    clinic, indices = Clinic(empty, 41, lambda n: every_other(n) if n < 40 else ""), []
    for n in range(40):
        own = clinic.rng.normal(0.4 + lead * (n % 2), 0.07) + clinic.rng.normal(0, 0.02, 2)
        indices.append(own.mean())
        for index in own:
            clinic.scan(n, fibrosis=index, steatosis=0.3)
    clinic.scan(40, SCANNED - timedelta(180), fibrosis=0.2)
    clinic.scan(40, fibrosis=0.7)
    clinic.save()
    found = separation(empty, TODAY)
    assert (found.with_cirrhosis, found.without_cirrhosis) == (20, 20)
    assert found.auc.value == pytest.approx(roc_auc_score(np.arange(40) % 2, indices))
    assert latest_image_score(review(empty, "P40", TODAY), "fibrosis").change.verdict == verdict
    assert separation(empty, SCANNED - timedelta(1)).auc is None


def test_no_cirrhosis_on_the_record_is_not_believed_beside_a_stiff_liver_or_a_graft(empty):
    clinic = Clinic(empty, 4, every_other)
    for n in range(4):
        clinic.scan(n)
    clinic.save()

    def counts():
        found = separation(empty, TODAY)
        return found.with_cirrhosis, found.without_cirrhosis

    assert counts() == (2, 2)
    bring(empty, "patient_id,date,LSM (kPa)\nP0,2024-01-01,32\n")
    assert counts() == (2, 1)
    bring(empty, "patient_id,date,outcome\nP1,2025-01-01,transplant\n")
    assert counts() == (1, 1)


def test_recorded_cirrhosis_trains_a_head_on_shape_that_scores_each_view_group(empty):
    """Only the shape features hold the signal."""
    clinic = Clinic(empty, 60, every_other)
    for n in range(60):
        for view in (LEFT, RIGHT):
            shape = clinic.rng.normal(1.5 * (n % 2), 1, SHAPE_FEATURES)
            clinic.scan(n, view=view, shape_features=shape)
    clinic.save()
    assert (jobs_run_unasked(empty), jobs_run_unasked(empty)) == (1, 0)
    head = newest_head(empty, HeadTarget.FIBROSIS)
    assert (list(head.card.accuracy), list(head.card.by_view_group)) == (["F4"], ["LLL", "RLL"])
    assert head.card.shipped_auc["F4"] < 0.7
    assert "60 patients here, and is ready" in waiting_head_notice(empty)

    def study(patient_id):
        return patient_document(review(empty, patient_id, TODAY))["studies"][0]

    assert study("P1")["fibrosis_stage_score"] is None
    catalogue.activate(empty, TESTER, FIBROSIS, head.model_id)
    without, cirrhotic = study("P0"), study("P1")
    assert (without["fibrosis_stage"], cirrhotic["fibrosis_stage"]) == ("F0 to F3", "F4")
    assert set(cirrhotic["fibrosis_stage_score"]) == {"LLL", "RLL", "all"}
    assert waiting_head_notice(empty) is None
    *_, stiffness, _, signs = headlines(review(empty, "P1", TODAY))
    assert (stiffness.value, "F4 by the clinic's model" in stiffness.notes[-1]) == (
        "No result",
        True,
    )
    assert "F4" not in " ".join(signs.lines)
    assert [each.name for each in agreement(empty, TODAY)["fibrosis"].curves] == [
        "F4 by the record"
    ]


def test_a_head_does_not_call_everyone_cirrhotic_because_most_are():
    rng, is_cirrhotic = np.random.default_rng(0), np.arange(2000) % 10 > 0
    features = rng.normal(size=(2000, SHAPE_FEATURES + 3))
    features[:, -1] += 2 * is_cirrhotic
    labels = pd.DataFrame({"F4": is_cirrhotic.astype(float)})
    head = FITTERS[HeadTarget.FIBROSIS](features, labels, np.ones(2000))
    is_right = (head.confidences(features)[:, 0] >= 0.5) == is_cirrhotic
    # Means that are two standard deviations apart, cut halfway, give 84% on each side.
    for side in (is_cirrhotic, ~is_cirrhotic):
        assert is_right[side].mean() == pytest.approx(0.84, abs=0.05)


def test_nothing_is_trained_where_everyone_has_cirrhosis(empty):
    clinic = Clinic(empty, 60, lambda n: "yes")
    for n in range(60):
        clinic.scan(n)
    clinic.save()
    assert jobs_run_unasked(empty) == 0
    assert "too few livers" in separation(empty, TODAY).text


@pytest.fixture
def new_networks(monkeypatch):
    def release():
        monkeypatch.setattr(version, "_CODE_REVISION", "next")
        version.model_version.cache_clear()

    yield release
    version.model_version.cache_clear()


def test_a_head_that_new_networks_set_aside_is_trained_again_and_announced(empty, new_networks):
    clinic = biopsied(empty, 1.5, "fat percent", [2, 20, 50, 80])
    old_id, _ = ultrasound_training.train(empty, TESTER, HeadTarget.STEATOSIS, TODAY)
    catalogue.activate(empty, TESTER, STEATOSIS, old_id)
    assert (set_aside_notices(empty), jobs_run_unasked(empty)) == ([], 0)

    new_networks()
    (notice,) = set_aside_notices(empty)
    assert "set aside" in notice
    assert "A replacement is being trained" in notice
    clinic.score_again()
    assert (jobs_run_unasked(empty), jobs_run_unasked(empty)) == (1, 0)
    new_id = newest_head(empty, HeadTarget.STEATOSIS).model_id
    assert f"Model {new_id} is trained to replace it" in set_aside_notices(empty)[0]
    catalogue.activate(empty, TESTER, STEATOSIS, new_id)
    assert set_aside_notices(empty) == []
