"""A million lab rows: checked and stored, against DuckDB loading the same CSV unchecked."""

import tempfile
from pathlib import Path

import duckdb

from benchmarks.common import import_path, seconds, write_clinic
from liverrisk.registry.database import Registry


def timed(folder: Path, patients: int) -> tuple[float, float]:
    """Both end with the data checkpointed to disk."""
    write_clinic(folder, patients)

    def unchecked() -> None:
        with duckdb.connect(folder / "plain.duckdb") as plain:
            plain.execute("CREATE TABLE labs AS FROM read_csv(?)", [str(folder / "labs.csv")])

    def checked() -> None:
        with Registry(folder / "registry.duckdb") as registry:
            assert import_path(registry, folder / "labs.csv").stored == patients * 240

    with Registry(folder / "registry.duckdb") as registry:
        import_path(registry, folder / "patients.csv")
    return seconds(checked), seconds(unchecked)


with tempfile.TemporaryDirectory() as scratch:
    timed(Path(scratch) / "warm-up", 5)
    tenth, _ = timed(Path(scratch) / "small", 417)
    whole, plain_load = timed(Path(scratch) / "large", 4170)
print(f"1,000,800 rows: {whole:.1f} s, {whole / plain_load:.1f} times DuckDB's {plain_load:.2f} s")
print(f"Ten times the rows: {whole / tenth:.1f} times the time")
