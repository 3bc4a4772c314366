"""`liverrisk train risk` on 10,000 simulated patients with their visits and images."""

import resource
import subprocess
import sys
import tempfile
from datetime import date
from pathlib import Path

from benchmarks.common import seconds
from liverrisk.demo.build import enrol
from liverrisk.demo.library import Library
from liverrisk.demo.simulation import simulate
from liverrisk.records.progress import silent
from liverrisk.registry.database import Registry

PATIENTS, AT_ONCE = 10_000, 1000

with tempfile.TemporaryDirectory() as scratch:
    path, today = Path(scratch) / "clinic.duckdb", date.today()
    with Registry(path, simulated=True) as registry:
        library = Library.build(registry, silent)
        for first in range(0, PATIENTS, AT_ONCE):
            people = [simulate(first + number, today) for number in range(AT_ONCE)]
            enrol(registry, people, library, today)
        print("Images: {:,}".format(*registry.rows("SELECT count(*) FROM images")[0]))
    command = [Path(sys.executable).with_name("liverrisk"), "train", "risk", "--db", path]
    taken = seconds(lambda: subprocess.run(list(map(str, command)), check=True))
    peak_gb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
print(f"{taken / 60:.1f} minutes, and {peak_gb:.1f} GB at most")
