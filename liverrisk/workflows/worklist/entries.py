"""Who needs something done: each patient's plan, stored so that the list is quick to show."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

import pandas as pd

from liverrisk import __version__
from liverrisk.clinical.surveillance.candidates import candidates_text, scan_with_candidates
from liverrisk.clinical.surveillance.escalation import escalation
from liverrisk.clinical.surveillance.plan import plan
from liverrisk.clinical.surveillance.ranking import rank
from liverrisk.clinical.surveillance.steps import Status, Step, StepKind
from liverrisk.clinical.surveillance.written_reports import is_to_accept_report
from liverrisk.records.facts.actions import ActionKind
from liverrisk.records.facts.labs import Analyte
from liverrisk.records.history import History, histories
from liverrisk.records.policy import Policy
from liverrisk.records.progress import Progress, ignore_progress
from liverrisk.records.worklist import RISK_COLUMNS, Filter
from liverrisk.registry.database import Registry
from liverrisk.registry.derived import worklist
from liverrisk.registry.derived.worklist import Stamp
from liverrisk.registry.revision import position_of
from liverrisk.reports.spreadsheets import as_csv
from liverrisk.workflows.loading_in_parts import load_in_parts
from liverrisk.workflows.policy import policy_of
from liverrisk.workflows.worklist.risks import last_amap, with_risks
from liverrisk.workflows.written_reports.reading import text_rules_version

HAS_NOTE = "Something to check"
ESCALATED = "Escalated"
"""Marks a row whose patient has declined, or has not been reached after repeated attempts."""
CLEAR_TO_ACCEPT = "Clear, to accept"
"""Marks a row, in place of its status, whose only work the Reports page does in bulk."""
NEEDS_ACTION = tuple(status for status in Status if status.needs_action)
PLAN_ANALYTES = (
    Analyte.AFP,
    Analyte.BILIRUBIN,
    Analyte.ALBUMIN,
    Analyte.INR,
    Analyte.PLATELETS,
    Analyte.STIFFNESS,
    Analyte.HBV_DNA,
    Analyte.HBSAG,
    Analyte.HBE_ANTIGEN,
)
_DATES = ("due", "booked", "last_scan", "last_contact")
_REFRESHING = threading.Lock()


class _Row(NamedTuple):
    """One step of one patient, with the columns of the stored worklist."""

    patient_key: int
    patient_id: str
    name: str | None
    status: str
    urgency: int
    subject: str | None
    action: str
    due: date | None
    reason: str
    notes: str
    owner: str | None
    booked: date | None
    contacts: int
    loose_end: bool
    marks: list[str]
    last_scan: date | None
    last_contact: date | None
    last_contact_text: str | None
    slot: str
    last_amap: str | None
    last_amap_rate: float | None


def refresh(registry: Registry, today: date, progress: Progress = ignore_progress) -> None:
    """Work out the plan again for each patient whose stored worklist rows are out of date."""
    with _REFRESHING:
        # Read first: a batch or a score that lands meanwhile is then merely looked at twice.
        reached, policy = position_of(registry), policy_of(registry)
        rules = f"{__version__} {text_rules_version()} {policy}"
        now = Stamp(today, reached.batch_id, reached.serial, rules)
        stale = worklist.stale_patients(registry, now)
        if stale != []:
            worklist.store(registry, _rows(registry, stale, today, policy, progress), stale, now)


def plan_histories(
    registry: Registry,
    patient_keys: list[int] | None,
    day: date,
    progress: Progress = ignore_progress,
) -> Iterator[History]:
    """These patients' histories as of a day, or everyone's, with only the tests a plan reads."""
    for tables in load_in_parts(
        registry, patient_keys, analytes=PLAN_ANALYTES, image_scores=False, progress=progress
    ):
        yield from histories(tables, day)


def steps_on_day(registry: Registry, day: date) -> pd.DataFrame:
    """The steps that needed action on any day, most urgent first, without the loose ends.

    They are worked out afresh, and not stored.
    """
    rows = _rows(registry, None, day, policy_of(registry), ignore_progress)
    return _needing_action(rows)


def steps_today(registry: Registry, today: date) -> pd.DataFrame:
    """What `steps_on_day` gives for today, from the stored worklist, which is refreshed first."""
    refresh(registry, today)
    return _needing_action(worklist.rows(registry, Filter((*NEEDS_ACTION, CLEAR_TO_ACCEPT))))


def _needing_action(rows: pd.DataFrame) -> pd.DataFrame:
    wanted = rows["status"].isin(NEEDS_ACTION) & ~rows["loose_end"].astype(bool)
    return rows[wanted].sort_values(["urgency", "due", "patient_id"])


def rows_for(registry: Registry, patient_ids: list[str]) -> pd.DataFrame:
    """Each of these patients' most urgent worklist row, in the order given."""
    rows = worklist.of_patients(registry, patient_ids)
    return rows.sort_values("patient_id", key=lambda ids: ids.map(patient_ids.index))


def export_csv(registry: Registry, wanted: Filter, today: date) -> bytes:
    """The stored worklist rows that pass the filter, with each patient's risk, as a CSV file."""
    header = [
        "patient_id",
        "name",
        "status",
        "action",
        "due",
        "reason",
        "notes",
        "owner",
        "booked",
        "contacts",
    ]
    rows = with_risks(registry, worklist.rows(registry, wanted), today)
    rows = rows.assign(**{name: rows[name].dt.date for name in _DATES}, data="simulated")
    marked = ["data"] if registry.simulated else []
    rows = rows[[*header, *marked, *RISK_COLUMNS, "last_scan", "last_contact"]]
    return as_csv(
        rows.columns.tolist(), rows.astype(object).where(rows.notna(), None).itertuples(index=False)
    )


def _rows(
    registry: Registry,
    patient_keys: list[int] | None,
    day: date,
    policy: Policy,
    progress: Progress,
) -> pd.DataFrame:
    patients = plan_histories(registry, patient_keys, day, progress)
    rows = [row for history in patients for row in _rows_of(history, policy)]
    frame = pd.DataFrame(rows, columns=list(_Row._fields))
    return frame.assign(**{name: pd.to_datetime(frame[name]) for name in _DATES})


def _has_only_clear_reports(steps: list[Step], history: History) -> bool:
    """Whether some of these steps need action, and each of those is to accept a clear report."""
    work = [each for each in steps if each.status(history.day).needs_action]
    return bool(work) and all(is_to_accept_report(each, history) for each in work)


def _rows_of(history: History, policy: Policy) -> Iterator[_Row]:
    """One row for the next step, and one for each loose end and each step with its own owner."""
    planned, day = plan(history, policy), history.day
    current = [step for step in planned.steps if not (step.loose_end or step.owner)]
    also_due = defaultdict(list)
    for step in current[1:]:
        if step.status(day).needs_action:
            also_due[step.action].append(str(step.due))
    also = [f"Also: {action} ({', '.join(days)})." for action, days in also_due.items()]
    notes = list(planned.notes)
    if scan := scan_with_candidates(history):
        notes.insert(0, candidates_text(scan))
    contacts = (each for each in reversed(history.actions) if each.kind is ActionKind.CONTACT)
    contact = next(contacts, None)
    for step in (*current[:1], *(step for step in planned.steps if step.loose_end or step.owner)):
        status = step.status(day)
        is_bulk_work = step in current and _has_only_clear_reports(current, history)
        marks = {CLEAR_TO_ACCEPT if is_bulk_work else str(status)}
        if step.missed(day):
            marks.add(str(Status.MISSED))
        if notes:
            marks.add(HAS_NOTE)
        if any(escalation(each, day) for each in (current if step in current else [step])):
            marks.add(ESCALATED)
        amap, rate = last_amap(history, policy) if step.kind is StepKind.RECALL else (None, None)
        yield _Row(
            patient_key=history.key,
            patient_id=history.patient_id,
            name=history.patient.name,
            status=str(status),
            urgency=rank(step, current if step in current else (), history),
            subject=step.key if step.can_be_acted_on else None,
            action=step.action,
            due=step.due,
            reason=step.reason(day),
            notes=" ".join([*also, *notes, *planned.appointment_notes]),
            owner=step.owner or planned.owner,
            booked=step.booked,
            contacts=step.contacts,
            loose_end=step.loose_end,
            marks=sorted(marks),
            last_scan=planned.last_scan,
            last_contact=contact.date if contact else None,
            last_contact_text=contact.contact_text if contact else None,
            slot=step.slot.text,
            last_amap=amap,
            last_amap_rate=rate,
        )
