"""A file that crashes a codec or the scoring costs only itself, and a person is told."""

import errno
import io
import subprocess
import sys
import threading
from datetime import date

import numpy as np
import pytest
from pydicom import uid

from liverrisk.intake.images.slice_dicom import values_of
from liverrisk.intake.sources import FileKind, Source
from liverrisk.records.access import Actor, Role
from liverrisk.records.errors import RefusedError
from liverrisk.records.jobs import JobKind
from liverrisk.registry import jobs
from liverrisk.registry.facts import ct, images
from liverrisk.registry.facts.images import ImageRow
from liverrisk.service.jobs import run_next
from liverrisk.workflows.ct.analysis import analyse_waiting
from liverrisk.workflows.imports import failed_scans
from liverrisk.workflows.imports.decoding import read_scans
from liverrisk.workflows.models import risk_training
from liverrisk.workflows.ultrasound.scoring import score_waiting, steatosis_evidence, stored_pane
from tests.support.codecs import AS_CT, RAMP, ramp_dicom, with_impossible_precision
from tests.support.common import ROOT, TESTER, bring, cli, dicom, noise, reasons, zipped
from tests.support.slices import slices_in

pytestmark = pytest.mark.long

DAY = date(2026, 2, 17)
CRASHES = ramp_dicom(uid.JPEGLosslessSV1, with_impossible_precision)


def store(registry, name, data):
    """Without the import's checks, as if an older decoder had let it through."""
    sha256 = registry.files.put_bytes(data)
    with registry.batch(TESTER, name) as batch:
        images.append(batch, [ImageRow("007", DAY, sha256, 0, sha256, name)])
    return sha256


@pytest.mark.parametrize(
    ("syntax", "tolerance"),
    [(uid.JPEGExtended12Bit, 4), (uid.HTJ2K, 0), (uid.HTJ2KLossless, 0), (uid.JPEGLosslessSV1, 0)],
)
def test_twelve_bit_jpeg_and_htj2k_are_decoded(registry, syntax, tolerance):
    as_ct = ramp_dicom(syntax, **AS_CT)
    assert bring(registry, {"ct": as_ct, "us": ramp_dicom(syntax)}).stored == 2
    (hu,) = values_of(slices_in(as_ct))
    assert np.abs(hu + 1024 - RAMP.astype(int)).max() <= tolerance
    ((sha256,),) = registry.rows("SELECT sha256 FROM images")
    grey = stored_pane(registry, sha256, 0).frames_rgb[0][..., 0]
    assert np.abs(grey - (RAMP >> 4).astype(int)).max() <= min(tolerance, 1)


@pytest.mark.parametrize(
    "syntax", [uid.JPEGExtended12Bit, uid.HTJ2KLossless, uid.JPEGLosslessSV1, uid.JPEGLSLossless]
)
def test_half_a_compressed_stream_is_never_filled_in(registry, syntax):
    cut = ramp_dicom(syntax, lambda stream: stream[: len(stream) * 2 // 3], **AS_CT)
    assert "damaged" in reasons(bring(registry, {"cut": cut}))


def test_files_that_crash_a_codec_are_refused_and_the_rest_are_stored(registry):
    files = {
        "lossless ultrasound": CRASHES,
        "lossless CT": ramp_dicom(uid.JPEGLosslessSV1, with_impossible_precision, **AS_CT),
        "JPEG-LS CT": ramp_dicom(uid.JPEGLSLossless, with_impossible_precision, **AS_CT),
    }
    summary = bring(registry, files | {str(seed): dicom(noise(seed)) for seed in range(6)})
    assert ({note.source for note in summary.refused}, summary.stored) == (set(files), 6)
    assert all("damaged" in note.reason for note in summary.refused)


def test_a_file_that_cannot_be_read_to_its_end_is_refused_alone():
    class Scratched(io.BytesIO):
        def read(self, size=-1):
            raise OSError(errno.EIO, "Input/output error")

    files = [Source("scratched", 9000, Scratched), Source.of_bytes("good", dicom(noise()))]
    refusal, image = read_scans([(each, FileKind.DICOM) for each in files])
    assert ("damaged" in str(refusal), image.header.patient_id) == (True, "007")


def test_the_commands_with_no_registry_survive_a_crash(tmp_path):
    (tmp_path / "us.dcm").write_bytes(CRASHES)
    (tmp_path / "good.dcm").write_bytes(dicom(noise()))
    code, (bad, good) = cli("score", tmp_path / "us.dcm", tmp_path / "good.dcm")
    assert (code, "crashed" in bad["reason"], "too small" in good["reason"]) == (1, True, True)
    path = tmp_path / "ct.dcm"
    path.write_bytes(ramp_dicom(uid.JPEGLosslessSV1, with_impossible_precision, **AS_CT))
    assert "damaged" in cli("segment-ct", path, "--out", tmp_path / "mask.nii")[1]["error"]


def test_a_stored_image_that_fails_is_listed_and_tried_again_only_when_asked(registry):
    store(registry, "good", dicom(noise(shape=(400, 500))))
    crashes = store(registry, "crashes", CRASHES)
    store(registry, "unexpected", zipped({}))
    assert (score_waiting(registry), score_waiting(registry, most=0)) == (0, 0)
    listed = failed_scans.list_failed_scans(registry)
    assert [(each.patient_id, each.name) for each in listed] == [
        ("007", "crashes"),
        ("007", "unexpected"),
    ]
    assert registry.rows("SELECT failed, shows_liver FROM measurements ORDER BY failed") == [
        (False, False),
        (True, None),
        (True, None),
    ]
    assert steatosis_evidence(registry, crashes, 0) is None
    with pytest.raises(RefusedError, match="damaged"):
        stored_pane(registry, crashes, 0)

    with pytest.raises(RefusedError):
        failed_scans.try_again(registry, Actor("Onlooker", Role.VIEWER))
    failed_scans.try_again(registry, TESTER)
    assert (failed_scans.list_failed_scans(registry), score_waiting(registry, most=0)) == ([], 2)


def test_a_ct_whose_analysis_crashes_is_listed_once(registry):
    slices = [
        ramp_dicom(
            uid.JPEGLosslessSV1,
            with_impossible_precision,
            **AS_CT | {"ImagePositionPatient": [0, 0, z_mm]},
        )
        for z_mm in range(5)
    ]
    files = [(registry.files.put_bytes(each), str(at)) for at, each in enumerate(slices)]
    with registry.batch(TESTER, "CT") as batch:
        ct.append(batch, "007", DAY, "1.2", files)
    ((_, analysis),) = analyse_waiting(registry)
    assert (analysis.failed, analysis.shows_liver, analyse_waiting(registry)) == (True, None, [])
    (listed,) = failed_scans.list_failed_scans(registry)
    assert (listed.name, listed.day, "crashed" in listed.reason) == ("CT", DAY, True)
    failed_scans.try_again(registry, TESTER)
    assert not jobs.latest(registry, JobKind.ANALYSE_CT).finished


def test_a_job_that_fails_logs_where_but_not_what(empty, monkeypatch, caplog):
    def train_badly(*_):
        raise KeyError("Test Müller")

    monkeypatch.setattr(risk_training, "train_risk", train_badly)
    jobs.submit(empty, JobKind.TRAIN_RISK, TESTER.name)
    assert [run_next(empty, threading.Event()) for _ in range(2)] == [True, False]
    assert ("in train_badly" in caplog.text, "Müller" in caplog.text) == (True, False)


def test_decoding_needs_torch_in_neither_process(tmp_path):
    (tmp_path / "a.dcm").write_bytes(dicom(noise()))
    script = f"""
import pathlib, sys
from liverrisk.intake.sources import FileKind, sources_at
from liverrisk.workers.pool import in_worker
from liverrisk.workflows.imports.decoding import DECODING, read_scan
from tests.support.worker_tasks import has_imported
read_scan(*sources_at(pathlib.Path({str(tmp_path)!r})), FileKind.DICOM)
there = [in_worker(DECODING, has_imported, each) for each in ("torch", "cv2")]
print("torch" in sys.modules, *there)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=ROOT)
    assert (done.stdout.split(), done.stderr) == (["False", "False", "True"], "")
