"""Who needs something done: each patient's plan, stored so that the list is quick to show."""

import re
import threading
from collections.abc import Iterator
from datetime import date

import pandas as pd

from liverrisk import __version__
from liverrisk.clinical.plan import plan
from liverrisk.clinical.steps import Status
from liverrisk.records.history import History, histories
from liverrisk.records.labs import Analyte
from liverrisk.records.patient import id_key
from liverrisk.records.policy import Policy
from liverrisk.registry import reading, worklist
from liverrisk.registry.database import Registry
from liverrisk.registry.worklist import Filter
from liverrisk.reports.spreadsheets import as_csv
from liverrisk.workflows.patients import directory
from liverrisk.workflows.policy import policy_of

HAS_NOTE = "Has a note"
NEEDS_ACTION = tuple(status for status in Status if status.needs_action)
_COLUMNS = [
    "patient_key",
    "patient_id",
    "name",
    "status",
    "urgency",
    "subject",
    "action",
    "due",
    "reason",
    "notes",
    "owner",
    "booked",
    "contacts",
    "loose_end",
    "marks",
]
PLAN_ANALYTES = (
    Analyte.AFP,
    Analyte.BILIRUBIN,
    Analyte.ALBUMIN,
    Analyte.INR,
    Analyte.PLATELETS,
    Analyte.STIFFNESS,
)
_PATIENTS_AT_ONCE = 2000
_REFRESHING = threading.Lock()


def refresh(registry: Registry, today: date) -> None:
    with _REFRESHING:
        # Read first: a batch that lands meanwhile is then merely looked at twice.
        batch_id, policy = registry.latest_batch(), policy_of(registry)
        version = f"{__version__} {policy}"
        stale = worklist.stale_patients(registry, today, version)
        if stale != []:
            worklist.store(
                registry, _rows(registry, stale, today, policy), stale, today, batch_id, version
            )


def as_of_day(registry: Registry, day: date) -> pd.DataFrame:
    """The main list on any day, worked out afresh."""
    rows = _rows(registry, None, day, policy_of(registry))
    wanted = rows["status"].isin(NEEDS_ACTION) & ~rows["loose_end"].astype(bool)
    return rows[wanted].sort_values(["urgency", "due", "patient_id"])


def rows_for(registry: Registry, patient_ids: list[str]) -> pd.DataFrame:
    """Each one's most urgent row, in the order given."""
    rows = worklist.of_patients(registry, patient_ids)
    return rows.sort_values("patient_id", key=lambda ids: ids.map(patient_ids.index))


def export_csv(registry: Registry, wanted: Filter) -> bytes:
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
    rows = worklist.rows(registry, wanted)
    rows = rows.assign(due=rows["due"].dt.date, booked=rows["booked"].dt.date)[header]
    if registry.simulated:
        rows["data"] = "simulated"
    return as_csv(
        rows.columns.tolist(), rows.astype(object).where(rows.notna(), None).itertuples(index=False)
    )


def clinic_list(registry: Registry, pasted: str) -> tuple[list[str], list[str]]:
    """The patients in a pasted list, in its order, and the entries that name none.

    A line may hold several ids, or one id among a time and a name. Names are never matched.
    """
    known = directory(registry)["patient_id"]
    found, unknown = list[str](), list[str]()
    for line in filter(str.strip, pasted.splitlines()):
        cells = [cell.strip() for cell in re.split(r"[\t,;]", line) if cell.strip()]
        words = [
            word for cell in cells for word in ([cell] if id_key(cell) in known else cell.split())
        ]
        ids = [known[id_key(word)] for word in words if id_key(word) in known]
        found += ids
        strays = [
            word for word in words if id_key(word) not in known and re.fullmatch(r"\w*\d\w*", word)
        ]
        unknown += strays if ids else [line.strip()]
    return list(dict.fromkeys(found)), unknown


def _rows(
    registry: Registry, patient_keys: list[int] | None, day: date, policy: Policy
) -> pd.DataFrame:
    keys = directory(registry)["patient_key"].tolist() if patient_keys is None else patient_keys
    keys, rows = sorted(keys), list[tuple[object, ...]]()
    for start in range(0, len(keys), _PATIENTS_AT_ONCE):
        tables = reading.load(
            registry, "", keys[start : start + _PATIENTS_AT_ONCE], analytes=PLAN_ANALYTES
        )
        rows += [row for history in histories(tables, day) for row in _rows_of(history, policy)]
    frame = pd.DataFrame(rows, columns=_COLUMNS)
    return frame.assign(due=pd.to_datetime(frame["due"]), booked=pd.to_datetime(frame["booked"]))


def _rows_of(history: History, policy: Policy) -> Iterator[tuple[object, ...]]:
    """One row for the next step, and one for each loose end and each step with its own owner."""
    planned, day = plan(history, policy), history.day
    current = [step for step in planned.steps if not (step.loose_end or step.owner)]
    also = [
        f"Also: {step.action} ({step.due})."
        for step in current[1:]
        if step.status(day).needs_action
    ]
    for step in (*current[:1], *(step for step in planned.steps if step.loose_end or step.owner)):
        status = step.status(day)
        yield (
            *(history.key, history.patient_id, history.patient.name),
            *(str(status), status.urgency, step.subject, step.action, step.due, step.reason(day)),
            " ".join([*also, *planned.notes]),
            *(step.owner or planned.owner, step.booked, step.contacts, step.loose_end),
            list(
                {
                    str(status),
                    *[str(Status.MISSED)] * step.missed(day),
                    *[HAS_NOTE] * bool(planned.notes),
                }
            ),
        )
