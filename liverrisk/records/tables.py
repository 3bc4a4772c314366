"""Bulk data: the columns of the DataFrames that cross layers."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields

import pandas as pd

INCOMING_COLUMNS = {
    "details": ["date", "field", "value"],
    "labs": [
        "date", "time", "analyte", "value", "comparator", "raw_value", "raw_unit",
        "status", "order_ref", "issued", "held_because", "interpretation", "probe",
        "message_format", "message_sender", "message_version", "message_sent",
        "range_low", "range_high",
    ],
    "reports": [
        "date", "modality", "category", "visualisation", "largest_mm", "findings",
        "text", "text_digest", "examination", "accession", "status", "issued",
    ],
    "biopsies": ["date", "fibrosis_stage", "fat_percent"],
    "endoscopies": ["date", "varices", "findings"],
    "appointments": ["date", "due", "time", "kind", "status", "description", "order_ref", "place"],
    "outcomes": ["date", "event", "date_unknown"],
    "diagnoses": ["date", "condition", "wording", "status", "ended", "listed_on"],
    "actions": [
        "date", "kind", "need", "about", "subject", "due", "level_ng_ml", "text", "reason",
        "owner", "meeting_id", "time", "place", "channel", "outcome", "letter", "bulk_act",
    ],
    "treatments": ["date", "therapy", "note", "imaging_due", "owner"],
}  # fmt: skip
"""Facts on their way in. Each frame also has `patient_id`, and is indexed by its row's number."""
FACT_TABLES = (*INCOMING_COLUMNS, "images", "ct_slices", "ct_choices", "cases")
"""The tables whose rows can be retracted. Addenda are facts too, but stand for ever."""
FILED_TABLES = (*FACT_TABLES, "addenda")


@dataclass(frozen=True)
class Tables:
    """Many patients' current facts, as one DataFrame for each kind, oldest first.

    Each fact has `patient_key`, `fact_id` and `date`. Its other columns are listed below.
    """

    patients: pd.DataFrame
    """patient_key, patient_id"""
    details: pd.DataFrame
    """field, value. An empty date means "from the start"."""
    labs: pd.DataFrame
    """analyte, value, comparator, conflicting, interpretation, probe. Only results that count."""
    unreliable_labs: pd.DataFrame
    """analyte, value, comparator, probe, unreliable_because. They are shown, and never used."""
    reports: pd.DataFrame
    """modality, category, visualisation, largest_mm, findings (JSON), segment, awaits. No text."""
    biopsies: pd.DataFrame
    """fibrosis_stage, fat_percent"""
    endoscopies: pd.DataFrame
    """varices, findings (free text)"""
    appointments: pd.DataFrame
    """The fields of an `Appointment`"""
    outcomes: pd.DataFrame
    """event, date_unknown"""
    diagnoses: pd.DataFrame
    """condition, wording, status, and as ISO text, ended and listed_on. The date may be empty."""
    actions: pd.DataFrame
    """kind, need, about (a tuple of `Subject`), and the other fields of an `Action`"""
    treatments: pd.DataFrame
    """therapy, note, imaging_due, owner"""
    stored_scans: pd.DataFrame
    """modality, shows_liver, unreviewed_images. A row for each day's ultrasound, CT and MRI."""
    images: pd.DataFrame
    """sha256, pane, viewpoint, view_source, excluded, scanner, scored, and what was measured.

    One that may not be of the liver is excluded, and has `unsure_because`.
    """
    discussions: pd.DataFrame
    """meeting_date, signed, notes (JSON)"""

    def of_patients(self, patient_keys: Collection[int]) -> "Tables":
        """The same tables, with only these patients' rows."""
        frames = {part.name: getattr(self, part.name) for part in fields(self)}
        return Tables(
            **{name: each[each["patient_key"].isin(patient_keys)] for name, each in frames.items()}
        )

    def until(self, day: pd.Timestamp) -> "Tables":
        """The same tables, without anything dated after `day`."""
        frames = {part.name: getattr(self, part.name) for part in fields(self)}
        return Tables(
            **{
                name: frame[~(frame["date"] > day)] if len(frame) and "date" in frame else frame
                for name, frame in frames.items()
            }
        )


def joined(parts: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """These frames' rows as one frame. An empty part cannot spoil the columns' types."""
    return pd.concat([each for each in parts if len(each)] or parts[:1], ignore_index=True)
