"""The whole patient and worklist pages with 10,000 patients, against the same with 100."""

import tempfile
from datetime import date
from pathlib import Path
from statistics import median

from streamlit.testing.v1 import AppTest

from benchmarks.common import ACTOR, import_path, seconds, write_clinic
from liverrisk.registry.database import Registry
from liverrisk.settings import Backups, shipped
from liverrisk.ui import door
from liverrisk.ui.picker import REVIEWED
from liverrisk.ui.server import Served, serving
from liverrisk.workflows.backups import Schedule
from liverrisk.workflows.follow_up import FollowUp
from liverrisk.workflows.worklist import refresh

_RUNS = 9


def page_seconds(registry: Registry, name: str, *, after_a_write: bool) -> float:
    """The median run of the page's script, each time for a new user and another patient."""
    times = []
    for number in range(_RUNS):
        patient_id = f"{number:06d}"
        if after_a_write:
            follow_up = FollowUp(registry, ACTOR, patient_id, date.today())
            follow_up.assign(name, follow_up.plan().owner)
        page = AppTest.from_file(str(shipped("pages") / f"{name}.py"), default_timeout=120)
        page.session_state[f"next {REVIEWED}"] = patient_id
        times.append(seconds(page.run))
        assert not page.exception, page.exception
    return median(times)


def measured(folder: Path, patients: int) -> dict[str, float]:
    write_clinic(folder, patients)
    with Registry(folder.with_suffix(".duckdb")) as registry:
        import_path(registry, folder)
    with (
        Registry(folder.with_suffix(".duckdb")) as registry,
        serving(Served(registry, None, None, Schedule(registry, Backups()))),
    ):
        door.name_for_today(ACTOR.name)
        times = {"Every plan, once a day": seconds(lambda: refresh(registry, date.today()))}
        for name in ("patient", "worklist"):
            times[f"The {name} page"] = page_seconds(registry, name, after_a_write=False)
            times[f"The {name} page, just after a write"] = page_seconds(
                registry, name, after_a_write=True
            )
    return times


with tempfile.TemporaryDirectory() as scratch:
    small, large = (measured(Path(scratch) / str(count), count) for count in (100, 10_000))
for what, taken in large.items():
    print(f"{what}: {taken:.2f} s, {taken / small[what]:.2f} times that with 100 patients")
