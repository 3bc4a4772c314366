"""What saving a previewed import would do, found by storing its tables and rolling them back.

So the preview cannot disagree with the save about what is new, or what a correction replaces.
"""

import json
import re
from dataclasses import dataclass
from datetime import date

import pandas as pd

from liverrisk.records.conventions import Units
from liverrisk.records.errors import RefusedError
from liverrisk.records.facts.extra_columns import detail_label
from liverrisk.records.facts.labs import Analyte
from liverrisk.records.imports.accounts import Counts
from liverrisk.registry.database import Registry
from liverrisk.registry.imports import before_and_after
from liverrisk.workflows.imports.drafts import Note, Preview
from liverrisk.workflows.imports.summary import Summary
from liverrisk.workflows.imports.table_saving import save_tables
from liverrisk.workflows.policy import policy_of

_LAST_NUMBER = re.compile(r"\d[\d.]*(e[+-]?\d+)?$")
_MOST_CHANGES = 200


@dataclass(frozen=True)
class RecordChange:
    """One record that an import would add or alter, with its old and new values as text."""

    patient_id: str
    what: str
    day: date | None
    before: str
    """Empty for a new record."""
    after: str
    """Empty for one that stops counting."""


@dataclass(frozen=True)
class Forecast:
    """What saving an import would do: its counts, its refusals and its changes to records."""

    counts: Counts
    refused: list[Note]
    changes: list[RecordChange]
    """The first few changes. Lab results that are simply new are not among them."""
    total_changes: int
    altered: int
    """How many of the changes alter an existing record, and so have a `before`."""


def forecast(registry: Registry, preview: Preview, today: date) -> Forecast:
    """Work out what saving this preview would do, and leave the registry unchanged."""
    summary = Summary.before_storing(preview)
    for image in preview.images:
        summary.count(1, 1, held=image.patient_id is None)
    for study in preview.cts:
        summary.count(len(study.files), len(study.files), held=study.patient_id is None)
    frames = [
        frame for each in preview.stacks for own in each.reading.facts.values() for frame in own
    ]
    revisions = [
        each.reading.revisions for each in preview.stacks if each.reading.revisions is not None
    ]
    if not (frames or revisions):
        return Forecast(summary.counts, summary.refused, [], 0, 0)

    patient_ids = {each for frame in frames for each in frame["patient_id"].dropna().unique()}
    # A message can revise a result that is filed under another patient.
    order_refs = {each for frame in revisions for each in frame["order_ref"].unique()}
    with registry.rehearsal() as batch:
        before_and_after.note_before(batch, patient_ids, order_refs)
        try:
            save_tables(batch, preview, summary, today)
        except RefusedError as error:  # The save would be refused as a whole.
            rows = sum(len(draft.table.row_numbers) for draft in preview.tables)
            names = ", ".join(draft.name for draft in preview.tables)
            return Forecast(Counts(refused=max(1, rows)), [Note(names, str(error))], [], 0, 0)
        found = before_and_after.differences(batch, _MOST_CHANGES)
    units = policy_of(registry).units
    listed = [
        RecordChange(
            patient_id=row["patient_id"],
            what=_name(row["kind"], row["subject"]),
            day=None if pd.isna(row["day"]) else row["day"].date(),
            before=_text(row["kind"], row["subject"], row["before"], units),
            after=_text(row["kind"], row["subject"], row["after"], units),
        )
        for row in found.to_dict("records")
    ]
    total, altered = found[["total", "altered"]].iloc[0].tolist() if listed else (0, 0)
    return Forecast(summary.counts, summary.refused, listed, total, altered)


def _name(kind: str, subject: str) -> str:
    if kind == "labs":
        return Analyte(subject).label
    if kind == "details":
        return detail_label(subject)
    return subject[0].upper() + subject[1:]


def _text(kind: str, subject: str, records: str | None, units: Units) -> str:
    def in_units(number: re.Match[str]) -> str:
        test = Analyte(subject)
        return f"{test.value_in(units, float(number[0])):.8g} {test.unit_in(units)}".strip()

    texts = []
    for text, remark in json.loads(records or "null") or []:
        shown = _LAST_NUMBER.sub(in_units, text) if kind == "labs" else text
        texts.append(f"{shown} ({remark})" if remark else shown)
    return " and ".join(texts)
