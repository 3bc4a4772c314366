"""Fetch from start to finish, as the command line does. The dashboard works in the background."""

import time
from collections.abc import Mapping
from dataclasses import replace
from datetime import date, datetime
from typing import Any

from liverrisk.records.access import Actor
from liverrisk.records.progress import Progress
from liverrisk.registry.connections import pacs_studies
from liverrisk.registry.database import Registry
from liverrisk.workflows.pacs import archive, nightly, of_patient
from liverrisk.workflows.pacs.archive import Archive
from liverrisk.workflows.pacs.archive_plan import Plan, Stage, plan_of, set_plan
from liverrisk.workflows.pacs.sessions import open_session
from liverrisk.workflows.pacs.storing import Fetched
from liverrisk.workflows.ultrasound.scoring import score_waiting

_WAIT_SECONDS = 30


def fetch_patient(
    registry: Registry, actor: Actor, patient_id: str, today: date, progress: Progress
) -> Fetched:
    """Fetch and score one patient's liver studies, with their original files."""
    found = of_patient.studies_at_pacs(registry, actor, patient_id)
    studies = [each for each in found if each.is_of_liver]
    fetched = of_patient.fetch_studies(registry, actor, patient_id, studies, today)
    score_waiting(registry, progress)
    return fetched


def fetch_new(registry: Registry, today: date, progress: Progress) -> Fetched:
    """Do a night's fetching now, and score what it brings."""
    with open_session() as pacs:
        pacs.patiently(pacs.test)
        nightly.begin(registry)
        fetched = nightly.fetch_new_studies(registry, pacs, today, progress=progress)
    score_waiting(registry, progress)
    return fetched


def count_archive(
    registry: Registry,
    actor: Actor,
    choices: Mapping[str, Any],
    today: date,
    progress: Progress,
    *,
    afresh: bool,
) -> Plan:
    """Save these changes to the plan's fields, count whoever is not counted, and return the plan.

    Whatever failed in an earlier run becomes due again.
    """
    with open_session() as pacs:
        pacs.patiently(pacs.test)
        pacs_studies.forget_failures(registry)
        before = plan_of(registry)
        plan = replace(before, **choices)
        plan = plan.counted_afresh() if afresh or not plan.counted_from else plan
        set_plan(registry, actor, plan, before)
        Archive(registry, pacs, plan, today, progress=progress).count()
    return plan


def leave_to_dashboard(registry: Registry, actor: Actor) -> Plan:
    """Have the dashboard fetch the archive whenever it runs, within the plan's hours."""
    before = plan_of(registry)
    set_plan(registry, actor, plan := replace(before, stage=Stage.FETCHING), before)
    return plan


def fetch_archive(
    registry: Registry, plan: Plan, progress: Progress, most_patients: int | None = None
) -> Fetched:
    """Fetch all that is due, or this many patients' studies, waiting for the plan's hours."""
    fetched = Fetched()
    while archive.has_work(registry, plan):
        while not plan.allows(datetime.now()):
            progress(f"Waiting for {plan.from_hour:02d}:00", 0, 1)
            time.sleep(_WAIT_SECONDS)
        with open_session() as pacs:
            work = Archive(
                registry, pacs, plan, date.today(), lambda: plan.allows(datetime.now()), progress
            )
            work.score_again()
            fetched += work.fetch(most_patients or archive.PATIENTS_AT_ONCE)
        if most_patients:
            break
    score_waiting(registry, progress)
    return fetched
