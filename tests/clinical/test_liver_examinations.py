"""Only an examination of the liver counts as surveillance."""

import threading
from dataclasses import replace

import numpy as np
import pytest

from liverrisk.clinical.surveillance.steps import Status
from liverrisk.phantom.ct import ABDOMEN
from liverrisk.phantom.dicom import as_dicom, ct_as_dicom
from liverrisk.phantom.liver import SimulatedLiver, render
from liverrisk.records.scans.ct import Phase
from liverrisk.records.scans.organs import Unplaced
from liverrisk.records.scans.views import Viewpoint
from liverrisk.registry.database import Registry
from liverrisk.registry.derived import worklist as stored
from liverrisk.service.jobs import run_next
from liverrisk.workflows.ct import review
from liverrisk.workflows.patient import corrections
from liverrisk.workflows.ultrasound.scoring import score_waiting
from liverrisk.workflows.worklist import entries
from tests.support.clinic import actions, day, ultrasound
from tests.support.common import PATIENTS, TESTER, TODAY, bring, dicom

SCANNED = day("06-01")
OVERDUE = [(Status.OVERDUE, day("2025-07-01"))]


@pytest.fixture
def overdue(tmp_path):
    """Simulated, so that it takes phantom images."""
    with Registry(tmp_path / "registry.duckdb", simulated=True) as registry:
        bring(registry, PATIENTS)
        ultrasound(registry, "2025-01-01")
        yield registry


def listed(registry):
    entries.refresh(registry, TODAY)
    rows = stored.of_patients(registry, ["007"])
    return list(zip(rows["status"], rows["due"].dt.date, strict=True))


def test_an_image_with_no_liver_does_not_move_recall_on(overdue):
    bring(overdue, {"heart.dcm": dicom(np.zeros((300, 400), np.uint8), "007", "20260601")})
    score_waiting(overdue)
    assert (listed(overdue), actions(overdue)) == (OVERDUE, ["Ultrasound and AFP"])


def test_images_move_recall_on_once_a_liver_is_recognised_and_until_they_are_excluded(overdue):
    image = render(SimulatedLiver(), Viewpoint.RIGHT_INTERCOSTAL, 0)
    bring(overdue, {"liver.dcm": as_dicom(image, "007", SCANNED)})
    assert listed(overdue) == OVERDUE
    assert actions(overdue)[1].startswith("Record the result")

    score_waiting(overdue)
    assert listed(overdue) == [(Status.AWAITING_REPORT, SCANNED)]
    overdue.rows("UPDATE measurements SET model_version = 'an earlier one'")
    assert entries.steps_on_day(overdue, TODAY).query("patient_id == '007'")["status"].item() == (
        Status.AWAITING_REPORT
    )

    ((fact_id,),) = overdue.rows("SELECT fact_id FROM current_images")
    corrections.sort_images(overdue, TESTER, {fact_id: Unplaced.EXCLUDED})
    assert (listed(overdue), actions(overdue)) == (OVERDUE, ["Ultrasound and AFP"])


def test_a_ct_with_no_liver_leaves_the_worklist_when_it_has_been_analysed(overdue):
    ultrasound(overdue, "05-01")
    air = {Phase.PORTAL: np.full((12, 32, 32), -1000)}
    bring(overdue, ct_as_dicom(air, replace(ABDOMEN, size=(32, 32, 12)), "007", SCANNED))
    assert listed(overdue) == [(Status.AWAITING_REPORT, SCANNED)]
    review.request_analyses(overdue)
    run_next(overdue, threading.Event())
    assert listed(overdue) == [(Status.UP_TO_DATE, day("11-01"))]
