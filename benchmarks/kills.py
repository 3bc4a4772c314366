"""Kill the process at random moments: `python -m benchmarks.kills [KILLS_FOR_EACH_SCENARIO]`.

After each, the registry must be as it was at the last acknowledged step or the next, and a retry
must give what an undisturbed run gives. It needs fork, so not Windows.
"""

import multiprocessing
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from multiprocessing.connection import Connection
from pathlib import Path

import torch

from benchmarks.scenarios import Scenario, retry, scenarios, state
from liverrisk.registry import backups
from liverrisk.registry.database import Registry


def work(scenario: Scenario, path: Path, acknowledge: Connection) -> None:
    with Registry(path) as registry:
        for step in scenario.steps:
            step(registry)
            acknowledge.send(True)


def run(scenario: Scenario, path: Path, kill_after_seconds: float | None) -> tuple[int, bool]:
    """The steps that were acknowledged, and whether it was killed before it ended."""
    shutil.copy(scenario.start, path)
    heard, said = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=work, args=(scenario, path, said))
    child.start()
    child.join(kill_after_seconds)
    child.kill()
    child.join()
    assert child.exitcode in (0, -9), f"{scenario.name} failed by itself"
    acknowledged = 0
    while heard.poll():
        acknowledged += heard.recv()
    return acknowledged, child.exitcode != 0


def kill_repeatedly(scenario: Scenario, folder: Path, kills: int) -> Counter[str]:
    with Registry(Path(shutil.copy(scenario.start, folder / "calm.duckdb"))) as registry:
        expected = [state(registry)]
        for step in scenario.steps:
            step(registry)
            expected.append(state(registry))
            assert expected[-1] != expected[-2]
    start, rng, outcomes = time.perf_counter(), random.Random(0), Counter[str]()
    run(scenario, folder / "timed.duckdb", None)
    seconds = time.perf_counter() - start

    while outcomes.total() < kills:
        with tempfile.TemporaryDirectory(dir=folder) as own:
            path = Path(own) / "registry.duckdb"
            acknowledged, killed = run(scenario, path, rng.uniform(0, seconds))
            with Registry(path) as registry:
                found = state(registry)
                assert found in expected[acknowledged : acknowledged + 2], "lost or half-written"
                retry(registry, scenario)
                assert state(registry) == expected[-1], "the retry differs"
            made = backups.listed(path)
            assert made or scenario.name != "migration", "migrated with no backup"
            for backup in made:
                with Registry(backup.path) as copy:
                    assert state(copy) == expected[0], "a backup is not whole"
        if killed:
            landed = found != expected[acknowledged]
            outcomes[f"after step {acknowledged}{', and the next had landed' * landed}"] += 1
    return outcomes


if __name__ == "__main__":
    torch.set_num_threads(1)  # Its pool of threads would not survive a fork.
    with tempfile.TemporaryDirectory() as scratch:
        for each in scenarios(Path(scratch)):
            (place := Path(scratch) / each.name).mkdir()
            counts = kill_repeatedly(each, place, int(sys.argv[1]) if sys.argv[1:] else 25)
            print(
                f"{each.name}: sound after {counts.total()} kills: {dict(sorted(counts.items()))}"
            )
