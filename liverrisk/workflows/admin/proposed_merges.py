"""The merges that the hospital's own system has made, and that an administrator may follow."""

from collections.abc import Iterator

from liverrisk.intake.identity.identifiers import identifiers_in
from liverrisk.intake.questions import CellError
from liverrisk.records.imports.identity import Claim
from liverrisk.registry.database import Batch, Registry
from liverrisk.registry.imports import open_items
from liverrisk.workflows.imports.identification import current_directory


def proposed_merges(registry: Registry) -> list[tuple[str, str]]:
    """The duplicate's ID and the ID to keep, for each open notice of a merge of two of ours."""
    return list(dict.fromkeys(pair for _, pair in _notices(registry)))


def close_proposals(registry: Registry, batch: Batch, *patient_ids: str) -> None:
    """Close the notices that propose merging these two patients, either way round."""
    for cells, pair in _notices(registry):
        if set(pair) == set(patient_ids):
            open_items.close_merge_notice(batch, *cells)


def _notices(registry: Registry) -> Iterator[tuple[tuple[str, str], tuple[str, str]]]:
    for cells in open_items.merge_notices(registry):
        identify = current_directory(registry).identify
        try:
            duplicate, kept = (identify(Claim(identifiers_in(cell))).patient_id for cell in cells)
        except CellError:
            continue
        if duplicate != kept:
            yield cells, (duplicate, kept)
