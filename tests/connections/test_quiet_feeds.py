from datetime import datetime, timedelta

import pytest

from liverrisk.registry.connections import traffic
from liverrisk.registry.connections.traffic import Traffic
from liverrisk.workflows.feeds.quiet import silences

FRIDAY_EVENING = datetime(2026, 6, 26, 17)


def working_hours(registry, days, per_hour):
    """Sends from 9 to 17 on weekdays, up to `FRIDAY_EVENING`."""
    times = (FRIDAY_EVENING - timedelta(hours=back, minutes=5) for back in range(24 * days))
    busy = [each for each in times if each.weekday() < 5 and 9 <= each.hour < 17]
    traffic.add(registry, [Traffic("hl7", "LAB", each, 1, per_hour - 1) for each in busy])


@pytest.mark.parametrize(
    ("days", "per_hour", "silent_hours", "usual"),
    [
        (22, 20, 63, []),  # The weekend.
        (22, 20, 66, [40]),  # Monday at 11.
        (22, 1, 66, []),
        (22, 1, 90, [10]),
        (22, 20, 24 * 30, []),
        (3, 20, 66, []),
        (3, 20, 80, [480]),
    ],
)
def test_silence_counts_only_when_the_sender_is_usually_busy(
    empty, days, per_hour, silent_hours, usual
):
    working_hours(empty, days, per_hour)
    found = silences(empty, FRIDAY_EVENING + timedelta(hours=silent_hours))
    assert [each.usual for each in found] == usual
