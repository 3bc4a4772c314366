"""Bulk data: the columns of the DataFrames that cross layers."""

from dataclasses import dataclass, fields

import pandas as pd

INCOMING_COLUMNS = {
    "details": ["date", "field", "value"],
    "labs": [
        "date", "time", "analyte", "value", "comparator", "raw_value", "raw_unit",
        "status", "order_ref", "issued", "held_because",
    ],
    "reports": ["date", "modality", "category", "visualisation", "largest_mm", "findings"],
    "biopsies": ["date", "fibrosis_stage", "fat_percent"],
    "outcomes": ["date", "event"],
    "actions": ["date", "kind", "subject", "due", "level_ng_ml", "text", "owner"],
    "treatments": ["date", "therapy", "note", "imaging_due", "owner"],
}  # fmt: skip
"""Facts on their way in. Each frame also has `patient_id`, and is indexed by its row's number."""
FACT_TABLES = (*INCOMING_COLUMNS, "images", "ct_slices", "ct_choices", "cases")
"""Those whose rows can be retracted. Addenda are facts too, but stand for ever."""
FILED_TABLES = (*FACT_TABLES, "addenda")


@dataclass(frozen=True)
class Tables:
    """The facts that stand, oldest first. Each has `patient_key`, `fact_id` and `date`."""

    patients: pd.DataFrame
    """patient_key, patient_id"""
    details: pd.DataFrame
    """field, value. An empty date means "from the start"."""
    labs: pd.DataFrame
    """analyte, value, comparator, conflicting"""
    reports: pd.DataFrame
    """modality, category, visualisation, largest_mm, findings (JSON)"""
    biopsies: pd.DataFrame
    """fibrosis_stage, fat_percent"""
    outcomes: pd.DataFrame
    """event"""
    actions: pd.DataFrame
    """kind, subject, due, level_ng_ml, text, actor, owner"""
    treatments: pd.DataFrame
    """therapy, note, imaging_due, owner"""
    cts: pd.DataFrame
    """One row for each day with a stored CT."""
    images: pd.DataFrame
    """sha256, pane, viewpoint, view_source, excluded, scanner, scored, and what was measured"""

    def until(self, day: pd.Timestamp) -> "Tables":
        """Without anything dated after `day`."""
        frames = {part.name: getattr(self, part.name) for part in fields(self)}
        return Tables(
            **{
                name: frame[~(frame["date"] > day)] if len(frame) and "date" in frame else frame
                for name, frame in frames.items()
            }
        )
