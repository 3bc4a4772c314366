"""Fetching and scoring from Orthanc, against scoring the same files from a folder.

Then the registry's bytes for each archived image, and memory over five times as many images.
Orthanc shares the computer's cores, which a hospital's PACS would not.
"""

import os
import tempfile
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from benchmarks.common import ACTOR, import_path, peak_mb, seconds
from benchmarks.orthanc import Orthanc
from benchmarks.simulated_scans import FILES_PER_STUDY, studies_of
from liverrisk.intake.sources import sources_at
from liverrisk.records.progress import ignore_progress
from liverrisk.registry.connections import pacs_runs
from liverrisk.registry.database import Registry
from liverrisk.settings import SETTINGS_VARIABLE
from liverrisk.settings.connections import PacsProtocol
from liverrisk.workflows.pacs import in_one_go
from liverrisk.workflows.patients import add_patient
from liverrisk.workflows.ultrasound.scoring import score_files, score_waiting

FEW, MANY = 12, 60
IDS = [f"P{number}" for number in range(MANY)]


def registry_of(path: Path, patients: int) -> Registry:
    registry = Registry(path, simulated=True)
    for patient_id in IDS[:patients]:
        add_patient(registry, ACTOR, patient_id, {}, date.today())
    return registry


@dataclass(frozen=True)
class Run:
    """One fetch of an archive, with what its trial had foretold."""

    seconds: float
    registry_bytes: int
    foretold_seconds: float
    foretold_bytes: float


def fetched(folder: Path, orthanc: Orthanc, protocol: str, patients: int) -> Run:
    settings = folder / f"{protocol}.toml"
    settings.write_text(orthanc.settings(protocol))
    os.environ[SETTINGS_VARIABLE] = str(settings)
    files, today = patients * FILES_PER_STUDY, date.today()
    with registry_of(folder / f"{protocol}-{patients}.duckdb", patients) as registry:
        plan = in_one_go.count_archive(registry, ACTOR, {}, today, ignore_progress, afresh=True)
        trial, plan = pacs_runs.pace(registry), replace(plan, until_hour=plan.from_hour)
        taken = seconds(lambda: in_one_go.fetch_archive(registry, plan, ignore_progress))
        assert registry.rows("SELECT count(instance_uid) FROM images") == [(files,)]
    assert trial
    scale = files / trial.files
    return Run(taken, registry.path.stat().st_size, scale * trial.seconds, scale * trial.kept_bytes)


def main(folder: Path, orthanc: Orthanc) -> None:
    (local := folder / "local").mkdir()
    for number, data in enumerate(studies_of(IDS)):
        orthanc.ask("POST", "instances", data)
        if number < FEW * FILES_PER_STUDY:
            (local / f"{number}.dcm").write_bytes(data)
    score_files(sources_at(local)[:16], None, ignore_progress)  # Loads the networks.
    scoring = seconds(lambda: score_files(sources_at(local), None, ignore_progress))
    runs = {each: fetched(folder, orthanc, each, FEW) for each in PacsProtocol}
    few, few_mb = runs[PacsProtocol.C_GET], peak_mb()
    many, many_mb = fetched(folder, orthanc, PacsProtocol.C_GET, MANY), peak_mb()
    with registry_of(folder / "local.duckdb", FEW) as registry:
        importing = seconds(lambda: (import_path(registry, local), score_waiting(registry)))

    files = FEW * FILES_PER_STUDY
    print(
        f"{files} local files: {scoring:.0f} s to score, and {importing:.0f} s to import and score"
    )
    for protocol, run in runs.items():
        print(
            f"{protocol.label}: {scoring / run.seconds:.0%} of the throughput of scoring alone, "
            f"{importing / run.seconds:.0%} of importing and scoring ({run.seconds:.0f} s)"
        )
    print(f"Five times the images: {many.seconds / few.seconds:.1f} times the time")
    print(f"Peak memory: {many_mb:,.0f} MB, {many_mb / few_mb:.2f} times")
    each = (many.registry_bytes - few.registry_bytes) / ((MANY - FEW) * FILES_PER_STUDY)
    original = (local / "0.dcm").stat().st_size
    print(f"Registry for each image: {each / 1000:.0f} kB, {each / original:.1%} of its file")
    print(
        f"The trial foretold {many.foretold_seconds / many.seconds:.2f} of the time, and "
        f"{many.foretold_bytes / many.registry_bytes:.2f} of the space"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, Orthanc(Path(scratch) / "orthanc") as pacs:
        main(Path(scratch), pacs)
