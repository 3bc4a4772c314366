"""Time what users do, at 1,500 patients and at 15,000: `python -m benchmarks.sweep [PART...]`.

A part is a page's name, `changes`, `downloads` or `commands`. Each action is done once, and then
timed just after a new result, so that no cache can answer for it unchanged. A page's time is that
of its script, without a browser. It ends with the slowest actions, and those that grow too fast.
"""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks import actions
from benchmarks.actions import Action
from benchmarks.common import ACTOR, peak_mb, seconds
from benchmarks.large_clinics import LARGE, SMALL, clinic_files
from liverrisk.registry.database import Registry
from liverrisk.settings import Backups, Settings, shipped
from liverrisk.ui.server import sign_in
from liverrisk.ui.server.startup import Served, serving
from liverrisk.workflows.admin.backups import Schedule
from liverrisk.workflows.connections import Connections

PAGES = sorted(each.stem for each in shipped("pages").glob("*.py"))
_RUNS, _SLOWEST = 3, 8
_MOST_GROWTH = 1.5


@dataclass(frozen=True)
class Timing:
    """How long an action took the first time, and then just after a change."""

    action: Action
    first_seconds: float
    seconds: float


def timed(work: Iterable[Action], change: Callable[[], object]) -> Iterator[Timing]:
    for action in work:
        first, later = seconds(action.do), []
        for _ in range(1 if action.for_everyone else _RUNS):
            change()
            later.append(seconds(action.do))
        yield Timing(action, first, median(later))


def sweep(path: Path, parts: list[str]) -> Iterator[Timing]:
    with (
        Registry(path) as registry,
        serving(
            Served(
                registry,
                None,
                None,
                Schedule(registry, Backups()),
                Connections(registry, Settings(), "127.0.0.1"),
            )
        ),
    ):
        sign_in.name_for_today(ACTOR.name)
        change = partial(actions.record_a_result, registry)
        for page in (each for each in PAGES if each in parts):
            yield from timed(actions.page_actions(registry, page), change)
        if "downloads" in parts:
            yield from timed(actions.download_actions(registry), change)
        if "changes" in parts:
            yield from timed(actions.change_actions(registry), lambda: None)
    if "commands" in parts:
        yield from timed(actions.command_actions(path), lambda: None)


def main(parts: list[str]) -> None:
    logging.disable(logging.WARNING)  # Streamlit warns of each page that runs with no server.
    with clinic_files() as files:
        small, small_mb = list(sweep(files[SMALL], parts)), peak_mb()
        large = list(sweep(files[LARGE], parts))
    lines = {
        each: f"{each.action.name:<44}{each.seconds:6.2f} s{each.seconds / before.seconds:6.1f}×"
        f"{each.first_seconds:8.1f} s"
        for before, each in zip(small, large, strict=True)
    }
    print(f"At {LARGE:,} patients: the time, against that at {SMALL:,}, and the first time")
    print(*lines.values(), sep="\n")
    print(f"Peak memory: {peak_mb():,.0f} MB, {peak_mb() / small_mb:.1f} times")
    print("\nThe slowest")
    print(*map(lines.get, sorted(large, key=lambda each: -each.seconds)[:_SLOWEST]), sep="\n")
    print("\nGrowing faster than their job")
    for before, each in zip(small, large, strict=True):
        job = LARGE / SMALL if each.action.for_everyone else 1
        if each.seconds / before.seconds > _MOST_GROWTH * job:
            print(lines[each])


if __name__ == "__main__":
    main(sys.argv[1:] or [*PAGES, "changes", "downloads", "commands"])
