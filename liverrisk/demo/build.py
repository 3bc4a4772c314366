"""Build the demo registry: import the simulated tables as a clinic would, then train on them."""

from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path

import numpy as np

from liverrisk.demo.board import ACTOR, prepare_board
from liverrisk.demo.cases import telling_cases
from liverrisk.demo.library import Library
from liverrisk.demo.simulation import Person, simulate
from liverrisk.intake.sources import Source
from liverrisk.records.errors import RefusedError
from liverrisk.records.findings import Modality
from liverrisk.records.patient import detail_text
from liverrisk.records.policy import Policy
from liverrisk.records.progress import Progress, tracked
from liverrisk.registry import images
from liverrisk.registry.database import Registry
from liverrisk.reports.spreadsheets import as_csv
from liverrisk.workflows.policy import set_policy
from liverrisk.workflows.preview import Choices, prepare
from liverrisk.workflows.risk_models import activate
from liverrisk.workflows.risk_training import train_risk
from liverrisk.workflows.saving import save

PATIENTS = 480


def ensure_demo(path: Path, today: date, progress: Progress) -> bool:
    """Build it unless it is there, and say whether it was built. A half-built one never shows."""
    if path.exists():
        with Registry(path) as registry:
            if not registry.simulated:
                raise RefusedError(f"{path} is a real registry. Give the demo a file of its own.")
        return False
    building = path.with_name(f"{path.name}.building")
    if building.exists():
        with Registry(building, simulated=True):  # Refused if another process is building it.
            pass
        building.unlink()
    with Registry(building, simulated=True) as registry:
        _fill(registry, today, progress)
    building.replace(path)
    return True


def _fill(registry: Registry, today: date, progress: Progress) -> None:
    library = Library.build(registry, progress)
    numbers = tracked(range(1, PATIENTS + 1), "Simulating patients", progress)
    people = [*telling_cases(today), *(simulate(number, today) for number in numbers)]
    enrol(registry, people, library, today)
    set_policy(
        registry,
        ACTOR,
        Policy(
            go_live=today - timedelta(days=180),
            ast_upper_limit_u_l=40,
            clinic_name="Demo Liver Clinic",
        ),
        today,
    )
    prepare_board(registry, today, progress)
    model_id, _ = train_risk(registry, ACTOR, today, progress)
    activate(registry, ACTOR, model_id)


def enrol(registry: Registry, people: list[Person], library: Library, today: date) -> None:
    summary = save(registry, prepare(registry, as_tables(people), Choices(), today), ACTOR, today)
    assert not summary.refused, summary.refused[0]

    rng = np.random.default_rng(0)
    studies = [library.study(each.patient_id, scan, rng) for each in people for scan in each.scans]
    with registry.batch(ACTOR, "Phantom images") as batch:
        images.append(batch, [row for study in studies for row in study])


def as_tables(people: list[Person]) -> list[Source]:
    fields = list(dict.fromkeys(field for person in people for field in person.details))
    patients, labs, reports, outcomes = (list[Sequence[object]]() for _ in range(4))
    for person in people:
        own = person.patient_id
        patients.append([own, *(detail_text(person.details.get(field)) for field in fields)])
        labs += [(own, day, analyte, text, analyte.unit) for day, analyte, text in person.labs]
        reports += [
            (own, scan.day, Modality.ULTRASOUND, scan.category, scan.lesion_mm, scan.visualisation)
            for scan in person.scans
        ]
        reports += [(own, *study, None) for study in person.diagnostics]
        outcomes += [(own, *outcome) for outcome in person.outcomes]
    tables = {
        "patients": (fields, patients),
        "labs": (["date", "test", "value", "unit"], labs),
        "reports": (["date", "modality", "category", "largest_mm", "visualisation"], reports),
        "outcomes": (["date", "event"], outcomes),
    }
    return [
        Source.of_bytes(f"{name}.csv", as_csv(["patient_id", *header], rows))
        for name, (header, rows) in tables.items()
    ]
