"""How much the archive holds, how far it has been fetched, and what that has brought the model."""

import shutil
from dataclasses import dataclass
from datetime import date

from liverrisk.records.access import Actor, Role
from liverrisk.registry.connections import left_in_pacs, pacs_runs, pacs_studies
from liverrisk.registry.connections.pacs_studies import Holdings
from liverrisk.registry.database import Registry
from liverrisk.registry.facts import patients
from liverrisk.risk.steps import Tier
from liverrisk.risk.visits import LABELS
from liverrisk.ultrasound.version import model_version
from liverrisk.workflows.models.risk_candidates import cancers_for_next_model
from liverrisk.workflows.models.risk_evidence import cancers_short_of_labs, hcc_counts
from liverrisk.workflows.pacs.archive import has_work, needs_counting, recent_from
from liverrisk.workflows.pacs.archive_plan import Plan

Problem = tuple[str, date | None, str]
"""A patient's ID, the date of their study if it is about one, and what is wrong."""


@dataclass(frozen=True)
class Estimate:
    """What the rest of the archive should take, going by the `timed_files` so far."""

    files: int
    hours: float
    """Of work, without the hours in which it waits."""
    bytes: int
    timed_files: int


@dataclass(frozen=True)
class ArchiveProgress:
    """The state of the archive. The holdings are those of the patients who have been counted."""

    patients: int
    patients_counted: int
    is_counted: bool
    """Everyone has been asked about, and the trial has been run."""
    has_work_now: bool
    holdings: Holdings
    estimate: Estimate | None
    """`None` until everyone is counted and some files have been timed."""
    free_bytes: int
    images_to_score_again: int
    failures: list[Problem]
    doubts: list[Problem]
    """The studies that may be someone else's, and so are passed over."""


@dataclass(frozen=True)
class Evidence:
    """The patients with HCC who have a scored earlier scan, and how many the next model needs."""

    cancers: int
    needed: int
    short_of_labs: int
    """Those who are not counted, since no scanned visit has all that is `required`."""
    required: list[str]

    @property
    def shortfall_text(self) -> str:
        """A sentence on those who are not counted. Empty if there are none."""
        names = ", ".join(LABELS[name] for name in self.required)
        return (
            f"Not counted: {self.short_of_labs:,} more, whose scans lack some of: {names}. "
            "Import the labs of those years."
            if self.short_of_labs
            else ""
        )


def archive_progress(registry: Registry, plan: Plan, today: date) -> ArchiveProgress:
    everyone, uncounted = patients.count(registry), None
    if plan.counted_from:
        uncounted = len(
            pacs_studies.unlisted_patients(registry, plan.counted_from, living_only=False)
        )
    holdings = pacs_studies.holdings(registry, plan.since, recent_from(today))
    return ArchiveProgress(
        patients=everyone,
        patients_counted=0 if uncounted is None else everyone - uncounted,
        is_counted=uncounted == 0 and not needs_counting(registry, plan),
        has_work_now=has_work(registry, plan),
        holdings=holdings,
        estimate=_estimate(registry, plan, holdings) if uncounted == 0 else None,
        free_bytes=shutil.disk_usage(registry.connection.path.parent).free,
        images_to_score_again=left_in_pacs.count_unscored(registry, model_version()),
        failures=failures(registry),
        doubts=pacs_studies.doubts(registry, plan.since),
    )


def evidence(registry: Registry, today: date) -> Evidence:
    cancers = hcc_counts(registry, today)[Tier.IMAGES]
    needed = cancers_for_next_model(Tier.IMAGES, cancers)
    return Evidence(cancers, needed, *cancers_short_of_labs(registry, today))


def failures(registry: Registry) -> list[Problem]:
    """The searches and the studies that failed when they were last tried, by night or by day."""
    return pacs_studies.failures(registry)


def recent_doubts(registry: Registry, today: date) -> list[Problem]:
    """The recent studies that each night passes over, since they may be someone else's."""
    return pacs_studies.doubts(registry, recent_from(today))


def try_failures_again(registry: Registry, actor: Actor) -> None:
    actor.require(Role.ADMINISTRATOR)
    pacs_studies.forget_failures(registry)


def _estimate(registry: Registry, plan: Plan, holdings: Holdings) -> Estimate | None:
    pace = pacs_runs.pace(registry)
    if not (pace and pace.files and holdings.studies_left):
        return None
    per_study = pace.files / pace.studies
    if holdings.sized_studies:
        per_study = holdings.files / holdings.sized_studies
    files = per_study * holdings.studies_left
    kept_bytes = (
        files * pace.kept_bytes + per_study * holdings.recent_studies_left * pace.original_bytes
    )
    seconds_per_file = max(pace.seconds / pace.files, 60 / plan.files_per_minute)
    return Estimate(
        round(files), files * seconds_per_file / 3600, round(kept_bytes / pace.files), pace.files
    )
