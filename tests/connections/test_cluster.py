import sys

import pytest

from benchmarks.dask_cluster import DASK, dask_cluster
from benchmarks.hospital import free_port
from liverrisk.connections.troubles import troubles_of
from liverrisk.intake.sources import Source
from liverrisk.phantom.liver import SimulatedLiver, render
from liverrisk.records.connections import Connection
from liverrisk.records.errors import RefusedError
from liverrisk.records.scans.views import Viewpoint
from liverrisk.workflows.admin import connections
from liverrisk.workflows.ultrasound import scoring
from liverrisk.workflows.ultrasound.cluster import configured_cluster
from tests.support.common import TESTER, dicom
from tests.support.connections import set_up

pytestmark = pytest.mark.long

OTHER_MODELS = (
    sys.executable,
    "-c",
    "import liverrisk.ultrasound.version as v; v._CODE_REVISION = 0; "
    "from dask.__main__ import main; main()",
)


@pytest.fixture
def liver(monkeypatch):
    grey = render(SimulatedLiver(30, 0.5), Viewpoint.RIGHT_INTERCOSTAL, 3).grey
    yield Source.of_bytes("a.dcm", dicom(grey))
    configured_cluster().close()  # While `monkeypatch` still holds the settings.


def errors():
    return " ".join(each.text for each in troubles_of(Connection.CLUSTER))


def test_only_workers_with_our_models_score_and_give_the_same(
    liver, authority, monkeypatch, tmp_path
):
    (here,) = scoring.measure(liver)
    files = [str(tmp_path / name) for name in ("ca.pem", "tls.pem", "tls.pem")]
    with dask_cluster([DASK, OTHER_MODELS], files) as address:
        tls = 'authority = "ca.pem"\ncertificate = "tls.pem"\nkey = "tls.pem"'
        set_up(monkeypatch, tmp_path, f'[scoring]\nscheduler = "{address}"\n{tls}')
        with monkeypatch.context() as patch:
            patch.setattr(scoring, "with_file_in_worker", None)
            (there,) = scoring.measure(liver)
        assert there.steatosis == pytest.approx(here.steatosis, abs=1e-5)
        assert connections.test_cluster(TESTER).endswith(": 1.")
        assert "is not used: it has models 0-" in errors()
        (damaged,) = scoring.measure(Source.of_bytes("cut.dcm", liver.read()[:9000]))
        assert "damaged" in damaged.reason
        assert "A worker failed" not in errors()
    assert scoring.measure(liver)[0].steatosis == here.steatosis


def test_with_no_scheduler_the_local_workers_score(liver, monkeypatch, tmp_path):
    set_up(monkeypatch, tmp_path, f'[scoring]\nscheduler = "tcp://127.0.0.1:{free_port()}"')
    assert scoring.measure(liver)[0].steatosis is not None
    assert "does not answer" in errors()
    with pytest.raises(RefusedError, match="does not answer"):
        connections.test_cluster(TESTER)
