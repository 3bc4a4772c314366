"""Long work that a person asked for. It is a row, so it outlives the page and a restart."""

from dataclasses import dataclass
from enum import StrEnum

from liverrisk.registry.database import Registry


class JobKind(StrEnum):
    TRAIN_RISK = "train risk"
    IMPORT_RISK_MODEL = "import risk model"
    ANALYSE_CT = "analyse CT"


@dataclass(frozen=True)
class Job:
    job_id: int
    kind: str
    subject: str
    actor: str
    attempts: int
    stage: str
    share_done: float
    finished: bool
    failure: str | None


def submit(registry: Registry, kind: JobKind, actor: str, subject: str = "") -> None:
    """Asking again for what is already waiting or running adds nothing."""
    with registry.transaction() as cursor:
        cursor.execute(
            """INSERT INTO jobs (job_id, kind, subject, actor)
               SELECT nextval('job_ids'), $1, $2, $3
               WHERE NOT EXISTS (FROM jobs WHERE kind = $1 AND subject = $2 AND NOT finished)""",
            [str(kind), subject, actor],
        )


def take_next(registry: Registry) -> Job | None:
    if not (found := registry.rows("FROM jobs WHERE NOT finished ORDER BY job_id LIMIT 1")):
        return None
    job = Job(*found[0])
    update(registry, job, attempts=job.attempts + 1)
    return job


def update(registry: Registry, job: Job, **columns: object) -> None:
    with registry.transaction() as cursor:
        settings = ", ".join(f"{name} = ?" for name in columns)
        cursor.execute(
            f"UPDATE jobs SET {settings} WHERE job_id = ?", [*columns.values(), job.job_id]
        )


def latest(registry: Registry, *kinds: JobKind, subject: str | None = None) -> Job | None:
    found = registry.rows(
        """FROM jobs WHERE list_contains(?, kind) AND compatible(subject, ?)
           ORDER BY finished, CASE WHEN finished THEN -job_id ELSE job_id END LIMIT 1""",
        list(map(str, kinds)),
        subject,
    )
    return Job(*found[0]) if found else None
