"""Everything that was ever recorded about a patient, with who recorded it and who took it back."""

import pandas as pd

from liverrisk.registry.database import Registry

_DESCRIPTIONS = {
    "details": "field, coalesce(value, 'unknown')",
    "labs": "analyte, raw_value, raw_unit, nullif(status, 'final'), held_because",
    "reports": "modality, category, visualisation, largest_mm || ' mm'",
    "biopsies": "'biopsy', 'F' || fibrosis_stage, 'fat ' || fat_percent || '%'",
    "outcomes": "event",
    "actions": "kind, subject, due, level_ng_ml || ' ng/mL', text, owner",
    "treatments": "therapy, note, 'imaging by ' || imaging_due, owner",
    "cases": "'case at tumour board ' || meeting_id",
    "addenda": "'addendum', text",
    "ct_choices": "'CT', kind",
    "images": "'image', file_name, viewpoint, CASE WHEN excluded THEN 'excluded' END",
}


def patient_trail(registry: Registry, patient_key: int) -> pd.DataFrame:
    """Newest first: recorded_at (UTC), actor, source, date, record, and removed."""
    facts = " UNION ALL ".join(
        f"""SELECT fact_id, batch_id, date, concat_ws(' · ', {parts}) AS record
            FROM {table} WHERE patient_key = $1"""
        for table, parts in _DESCRIPTIONS.items()
    )
    facts += """ UNION ALL SELECT min(fact_id), batch_id, date, 'CT · ' || count(*) || ' slices'
        FROM ct_slices WHERE patient_key = $1 GROUP BY batch_id, date, study_uid"""
    return registry.frame(
        f"""SELECT b.recorded_at, b.actor, b.source, f.date, f.record,
                concat_ws(', ', coalesce(r.reason, w.reason), undo.actor, undo.recorded_at::DATE)
                    AS removed
            FROM ({facts}) f JOIN batches b USING (batch_id)
            LEFT JOIN (FROM retractions x WHERE is_live(x.batch_id)) r USING (fact_id)
            LEFT JOIN withdrawals w ON w.withdrawn_batch_id = f.batch_id
            LEFT JOIN batches undo ON undo.batch_id = coalesce(r.batch_id, w.batch_id)
            ORDER BY f.fact_id DESC""",
        patient_key,
    )
