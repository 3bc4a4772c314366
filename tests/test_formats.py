"""A registry of any format opens whole, and one from a later version is left alone."""

import subprocess
import sys

import duckdb
import pytest

from liverrisk.records.errors import RefusedError
from liverrisk.registry import backups, migrate
from liverrisk.registry.database import Registry
from liverrisk.workflows import cohort, risk_models
from liverrisk.workflows.policy import policy_of
from liverrisk.workflows.printing import review_pdf
from liverrisk.workflows.review import review
from tests.formats import FIXTURES, LATEST, unpacked
from tests.support import TODAY, cli, contents, labs
from tests.test_board import board_of, steps


def test_the_current_format_has_a_fixture():
    assert LATEST.name == f"{len(migrate.MIGRATIONS):03d}.duckdb.xz"


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
def test_each_format_opens_whole(fixture, tmp_path):
    path = unpacked(fixture, tmp_path / "old.duckdb")
    before = contents(path)
    with Registry(path) as registry:
        upgraded = [each.path for each in backups.listed(path)]
    after = contents(path)
    assert {name: after[name] for name in before if name != "migrations"} == {
        name: rows for name, rows in before.items() if name != "migrations"
    }
    assert list(map(contents, upgraded)) == [before] * (fixture != LATEST)

    with Registry(path) as registry:
        assert labs(registry) == [("2025-12-01", "afp", "<2"), ("2026-06-01", "afp", "14.5")]
        patient = review(registry, "007", TODAY)
        ultrasound, ct = patient.history.reports
        assert (ultrasound.findings.observations[0].size_mm, ct.reading.lesions[0].category) == (
            22,
            "LR-5",
        )
        board = board_of(registry)
        (case,) = board.cases()
        assert (board.meeting.signed_by, board.sheet(case).stage) == ("Test User", "BCLC A")
        assert [each.text for each in case.addenda] == ["Prefers a morning list"]
        assert ("Book ablation", "Interventional radiology") in steps(registry)
        assert (policy_of(registry).clinic_name, cohort.saved(registry)) == (
            "Test Clinic",
            {"Men": {"sex": ["male"]}},
        )
        assert risk_models.in_use(registry).model.card.steps
        assert review_pdf(patient).startswith(b"%PDF")
        assert all(
            registry.files.get(name) for (name,) in registry.rows("SELECT sha256 FROM files")
        )


def test_a_newer_format_is_refused_untouched_even_after_a_crash(tmp_path):
    path = unpacked(LATEST, tmp_path / "newer.duckdb")
    crash = "import duckdb, os, sys; own = duckdb.connect(sys.argv[1]); "
    crash += "own.execute('INSERT INTO migrations VALUES (999)'); os._exit(0)"
    subprocess.run([sys.executable, "-c", crash, path], check=True)
    before = {each.name: each.read_bytes() for each in tmp_path.iterdir()}
    assert len(before) == 2
    with pytest.raises(RefusedError, match="upgrade LiverRisk"):
        Registry(path)
    code, answer = cli("restore", path, "--db", tmp_path / "other.duckdb")
    assert (code, "upgrade LiverRisk" in answer["error"]) == (1, True)
    assert {each.name: each.read_bytes() for each in tmp_path.iterdir()} == before


def test_nothing_is_migrated_without_a_backup(tmp_path):
    path = unpacked(FIXTURES[0], tmp_path / "old.duckdb")
    backups.folder_of(path).write_text("A file is in the folder's way.")
    code, answer = cli("worklist", "--db", path)
    assert (code, "No backup can be written" in answer["error"]) == (1, True)
    with duckdb.connect(path, read_only=True) as raw:
        assert raw.sql("SELECT max(version) FROM migrations").fetchall() == [(6,)]
