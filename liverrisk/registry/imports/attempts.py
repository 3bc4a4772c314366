"""How often an unattended import of each file has been started and not ended."""

import json
from collections import Counter
from collections.abc import Sequence

from liverrisk.registry.database import Registry


def unfinished(registry: Registry) -> Counter[str]:
    """By each file's hash, how many times the process ended while it was reading that file."""
    return Counter(dict(registry.rows("SELECT file_hash, count(*) FROM inbox_attempts GROUP BY 1")))


def start(registry: Registry, hashes: Sequence[str]) -> None:
    """Record an attempt to read these files, so that a crash while reading them is counted."""
    with registry.transaction() as cursor:
        cursor.execute(
            "INSERT INTO inbox_attempts SELECT unnest(?::JSON::TEXT[])", [json.dumps(hashes)]
        )


def forget(registry: Registry, hashes: Sequence[str]) -> None:
    """Forget the attempts on these files, since the last one has ended without a crash."""
    with registry.transaction() as cursor:
        cursor.execute(
            "DELETE FROM inbox_attempts WHERE file_hash IN (SELECT unnest(?::JSON::TEXT[]))",
            [json.dumps(hashes)],
        )
