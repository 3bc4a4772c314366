"""A small registry in each format, exactly as the version of its day wrote it."""

import lzma
from pathlib import Path

FIXTURES = sorted(Path(__file__).parent.glob("*.duckdb.xz"))
LATEST = FIXTURES[-1]


def unpacked(fixture: Path, path: Path) -> Path:
    path.write_bytes(lzma.decompress(fixture.read_bytes()))
    return path
