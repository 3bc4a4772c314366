"""Everything that was ever recorded about a patient, with who recorded it and who took it back."""

from collections.abc import Mapping

import pandas as pd

from liverrisk.records.facts.labs import Analyte
from liverrisk.records.facts.patient import DETAILS
from liverrisk.records.scans.views import Viewpoint
from liverrisk.registry.database import Registry
from liverrisk.registry.storage.copying import literal


def _labelled(column: str, labels: Mapping[str, str], otherwise: str) -> str:
    """An SQL expression that gives a stored key's label."""
    cases = " ".join(f"WHEN {literal(key)} THEN {literal(label)}" for key, label in labels.items())
    return f"CASE {column} {cases} ELSE {otherwise} END"


# An extra column's key is its role, a colon and its header.
_DETAIL = _labelled(
    "field",
    {name: each.label for name, each in DETAILS.items()},
    "regexp_replace(field, '^[^:]*:', '')",
)
_TEST = _labelled("analyte", {str(each): each.label for each in Analyte}, "'Whole order'")
_VIEWPOINT = _labelled("viewpoint", {str(each): each.label for each in Viewpoint}, "NULL")
_DESCRIPTIONS = {
    "details": f"{_DETAIL}, coalesce(value, 'unknown')",
    "labs": f"{_TEST}, raw_value, nullif(raw_unit, ''), nullif(status, 'final'), held_because",
    "reports": """modality, category, visualisation, largest_mm || ' mm', status || ' report text',
        if(decided_on IS NOT NULL AND category IS NULL, 'not a scan of the liver', NULL)""",
    "biopsies": "'biopsy', 'F' || fibrosis_stage, 'fat ' || fat_percent || '%'",
    "endoscopies": "'endoscopy', varices, findings",
    "appointments": "kind, due, status, description",
    "outcomes": "event, if(date_unknown, 'on or before this day', NULL)",
    "diagnoses": "condition, wording, nullif(status, 'active'), ended",
    "actions": """kind, subject, due, left(time::TEXT, 5), place, channel, outcome,
        level_ng_ml || ' ng/mL', text, reason, owner""",
    "treatments": "therapy, note, 'imaging by ' || imaging_due, owner",
    "cases": "'case for a tumour board'",
    "addenda": "'addendum', text",
    "ct_choices": "'CT', kind",
    "images": f"'image', file_name, {_VIEWPOINT}, CASE WHEN excluded THEN 'excluded' END",
}


def description_of(table: str) -> str:
    """An SQL expression that puts a row of that table into words."""
    return f"concat_ws(' · ', {_DESCRIPTIONS[table]})"


def changes_of_patient(registry: Registry, patient_key: int) -> pd.DataFrame:
    """Every fact ever recorded about a patient, in words, newest first.

    The columns are recorded_at (UTC), actor, source, date, record, and removed, which says why, by
    whom and when the fact was taken back, and is empty if it stands.
    """
    facts = " UNION ALL ".join(
        f"""SELECT fact_id, batch_id, date, {description_of(table)} AS record
            FROM {table} WHERE patient_key = $1"""
        for table in _DESCRIPTIONS
    )
    facts += """ UNION ALL SELECT min(fact_id), batch_id, date,
            modality || ' · ' || sum(slice_count) || ' slices'
        FROM ct_slices WHERE patient_key = $1 GROUP BY batch_id, date, study_uid, modality
        UNION ALL SELECT fact_id, batch_id, NULL,
            concat_ws(' · ', 'also known by', kind, value, nullif(issuer, ''))
        FROM identifiers WHERE patient_key = $1"""
    return registry.frame(
        f"""SELECT b.recorded_at, b.actor, b.source, f.date, f.record,
                concat_ws(', ', coalesce(r.reason, w.reason), undo.actor, undo.recorded_at::DATE)
                    AS removed
            FROM ({facts}) f JOIN batches b USING (batch_id)
            LEFT JOIN (
                SELECT DISTINCT ON (fact_id) * FROM retractions x WHERE is_live(x.batch_id)
                ORDER BY batch_id
            ) r USING (fact_id)
            LEFT JOIN withdrawals w ON w.withdrawn_batch_id = f.batch_id
            LEFT JOIN batches undo ON undo.batch_id = coalesce(r.batch_id, w.batch_id)
            ORDER BY f.fact_id DESC""",
        patient_key,
    )
