"""What each batch changed, in words for the access log: which model, setting, cohort or meeting.

The words are worked out from the rows that the batch stored, so they cannot disagree with them,
and entries of any age have them. They name kinds of record and fields, never a patient's values.
"""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import pandas as pd

from liverrisk.records.cohort import FIELDS, SAVED_COHORT
from liverrisk.records.facts.patient import DETAILS
from liverrisk.records.letters import TEMPLATE_PREFERENCE
from liverrisk.records.policy import POLICY_LABELS, Policy
from liverrisk.registry.storage.connection import Cursor
from liverrisk.registry.trained_models import model_name

_REMOVABLE = {
    "labs": "lab result",
    "reports": "scan report",
    "biopsies": "biopsy",
    "endoscopies": "endoscopy",
    "outcomes": "outcome",
    "diagnoses": "diagnosis or medicine",
    "treatments": "treatment",
    "actions": "follow-up entry",
    "images": "ultrasound image",
}


def describe_changes(cursor: Cursor) -> pd.DataFrame:
    """Words for what each batch changed, in the columns batch_id and change.

    A batch is listed only if there is more to say than its `source`, and may have several rows.
    """
    found = [
        *_models(cursor),
        *_preferences(cursor),
        *_meetings(cursor),
        *_edited_fields(cursor),
        *_removals(cursor),
    ]
    frame = pd.DataFrame(found, columns=["batch_id", "change"])
    return frame.astype({"batch_id": "int64", "change": "string"})


def _models(cursor: Cursor) -> Iterator[tuple[int, str]]:
    for (model_id,) in cursor.execute("SELECT model_id FROM trained_models").fetchall():
        yield model_id, f"model {model_id}"  # A model's id is that of its batch.
    activations = cursor.execute(
        """SELECT batch_id, task, lag(model_id) OVER (PARTITION BY task ORDER BY batch_id), model_id
           FROM activations"""
    ).fetchall()
    for batch_id, task, before, after in activations:
        yield batch_id, f"from {model_name(task, before)} to {model_name(task, after)}"


def _preferences(cursor: Cursor) -> Iterator[tuple[int, str]]:
    """Each change of a preference, in words.

    A preference that is not named here, such as the research key, is never shown.
    """
    found = cursor.execute(
        """SELECT batch_id, name, lag(value, 1, 'null') OVER (PARTITION BY name ORDER BY batch_id),
               value FROM preferences"""
    ).fetchall()
    for batch_id, name, before_json, after_json in found:
        before, after = json.loads(before_json), json.loads(after_json)
        if name == "policy":
            yield batch_id, _settings(before or {}, after)
        elif name == "lirads order":
            orders = (each.lower().replace("_", " ") for each in (before or "ADD_ON", after))
            yield batch_id, "from {} to {}".format(*orders)
        elif name.startswith(SAVED_COHORT):
            yield batch_id, f"“{name.removeprefix(SAVED_COHORT)}”: {_filters(after or before)}"
        elif name.startswith(TEMPLATE_PREFERENCE):
            letter = name.removeprefix(TEMPLATE_PREFERENCE).replace("_", " ").lower()
            yield batch_id, letter if after else f"{letter}, removed"
        elif name.startswith("source:"):
            source = f"for “{name.removeprefix('source:')}”"
            yield batch_id, source if after else f"{source}, all forgotten"


def _settings(before: dict[str, Any], after: dict[str, Any]) -> str:
    def shown(value: object) -> str:
        if value in (None, ""):
            return "none"
        return f"{value:g}" if isinstance(value, float) else f"“{' '.join(str(value).split())}”"

    old, new = (asdict(Policy()) | each for each in (before, after))
    changes = [
        f"{label} from {shown(old[name])} to {shown(new[name])}"
        for name, label in POLICY_LABELS.items()
        if old[name] != new[name]
    ]
    return "; ".join(changes) or "no setting differs"


def _filters(filters: dict[str, list[str]] | None) -> str:
    chosen = [
        f"{FIELDS[name].label} {' or '.join(bands)}" if name in FIELDS else "an imported field"
        for name, bands in (filters or {}).items()
    ]
    return "; ".join(chosen) or "everyone"


def _meetings(cursor: Cursor) -> list[tuple[int, str]]:
    return cursor.execute(
        """SELECT batch_id, 'meeting of ' || date FROM meetings
           UNION SELECT batch_id, 'meeting of ' || day FROM (
               SELECT batch_id, meeting_id FROM cases
               UNION SELECT batch_id, meeting_id FROM addenda
               UNION SELECT r.batch_id, meeting_id FROM retractions r JOIN cases USING (fact_id))
           JOIN (SELECT meeting_id, arg_max(date, batch_id) AS day FROM meetings GROUP BY ALL)
               USING (meeting_id)
           ANTI JOIN meetings USING (batch_id)"""
    ).fetchall()


def _edited_fields(cursor: Cursor) -> Iterator[tuple[int, str]]:
    """The labels of the patient details that each batch edited by hand.

    New patients are left out, and so is a scan's ascites, where the field would be a finding.
    """
    found = cursor.execute(
        """SELECT batch_id, list(DISTINCT field) FROM details
           SEMI JOIN (FROM batches WHERE NOT is_import) USING (batch_id)
           ANTI JOIN patients USING (batch_id) ANTI JOIN reports USING (batch_id)
           ANTI JOIN refilings USING (batch_id) GROUP BY batch_id"""
    ).fetchall()
    for batch_id, fields in found:
        yield batch_id, ", ".join(each.label for name, each in DETAILS.items() if name in fields)


def _removals(cursor: Cursor) -> list[tuple[int, str]]:
    kinds = " UNION ALL ".join(
        f"SELECT fact_id, '{noun}' AS noun FROM {table}" for table, noun in _REMOVABLE.items()
    )
    return cursor.execute(
        f"""SELECT batch_id, noun || if(count(*) > 1, ' × ' || count(*), '')
            FROM retractions JOIN ({kinds}) USING (fact_id)
            SEMI JOIN (FROM batches WHERE NOT is_import) USING (batch_id)
            ANTI JOIN withdrawals USING (batch_id) ANTI JOIN refilings USING (batch_id)
            WHERE replaced_by IS NULL GROUP BY batch_id, noun"""
    ).fetchall()
