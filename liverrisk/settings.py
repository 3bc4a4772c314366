"""Where things are, and the limits on what is read."""

import os
from pathlib import Path

from platformdirs import user_data_path

from liverrisk.records.errors import RefusedError

REGISTRY_VARIABLE = "LIVERRISK_DB"
INBOX_VARIABLE = "LIVERRISK_INBOX"
LOCAL_HOSTS = ("127.0.0.1", "localhost")

MAX_FILE_BYTES = 2_500_000_000
MAX_TABLE_BYTES = 300_000_000
MAX_TABLE_ROWS = 3_000_000
MAX_TABLE_COLUMNS = 1_000
MAX_MESSAGE_BYTES = 100_000_000
MAX_FRAME_PIXELS = 25_000_000
MAX_FRAMES = 10_000
MAX_CT_SIDE_PX = 1_024
MAX_CT_SLICES = 6_000
MAX_CT_VOXELS = 320_000_000
MAX_ARCHIVE_FILES = 100_000
MAX_ARCHIVE_BYTES = 20_000_000_000
MAX_ARCHIVE_EXPANSION = 200


def shipped(name: str) -> Path:
    """A top-level file of the project: from the checkout if this is one, else from the wheel."""
    package = Path(__file__).resolve().parent
    in_wheel = package / "shipped"
    return (in_wheel if in_wheel.exists() else package.parent) / name


def registry_path() -> Path:
    return Path(os.environ.get(REGISTRY_VARIABLE) or _data_folder() / "registry.duckdb")


def inbox_path() -> Path | None:
    folder = os.environ.get(INBOX_VARIABLE)
    return Path(folder).resolve() if folder else None


def check_local(address: str | None) -> None:
    if address not in LOCAL_HOSTS:
        raise RefusedError(
            f"LiverRisk has no sign-in, so it listens only on {' or '.join(LOCAL_HOSTS)}, "
            f"not on {address or 'every address'}."
        )


def demo_path() -> Path:
    return _data_folder() / "demo.duckdb"


def _data_folder() -> Path:
    return user_data_path("liverrisk", appauthor=False)
