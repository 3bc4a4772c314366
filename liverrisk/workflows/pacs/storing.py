"""Import studies that have come from the PACS. Of an old one, the original files are left there."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

import numpy as np

from liverrisk.records.access import Actor, Role
from liverrisk.records.imports.accounts import Counts
from liverrisk.records.scans.ultrasound import Measurement
from liverrisk.registry.connections import pacs_studies
from liverrisk.registry.database import Registry
from liverrisk.registry.facts import images
from liverrisk.workflows.imports.drafts import Choices, Preview
from liverrisk.workflows.imports.image_filing import ImageDraft
from liverrisk.workflows.imports.perseverance import Perseverance
from liverrisk.workflows.imports.preview import prepare
from liverrisk.workflows.imports.saving import save
from liverrisk.workflows.pacs.downloads import Download
from liverrisk.workflows.ultrasound.scoring import measure, save_every_pane, side_by_side

PACS_ACTOR = Actor("PACS", Role.CLINICIAN)
"""Who is recorded as having fetched what no person asked for by name."""
_SOURCE_NAME = "PACS"
_OTHER_COLUMNS_BYTES = 2000


@dataclass
class Fetched:
    """What came of fetching some studies."""

    studies: int = 0
    """How many came whole."""
    failures: tuple[str, ...] = ()
    counts: Counts = field(default_factory=Counts)
    left_in_pacs: int = 0
    kept_bytes: int = 0
    """About how much is stored for the files that were left in the PACS."""

    def __add__(self, other: "Fetched") -> "Fetched":
        return Fetched(*(getattr(self, name) + getattr(other, name) for name in vars(self)))


def store(
    registry: Registry,
    actor: Actor,
    lot: Sequence[Download],
    label: str,
    today: date,
    keep_originals_from: date = date.min,
) -> Fetched:
    """Import a lot of studies, and then note each as fetched or failed.

    An image from before `keep_originals_from` is scored now, and its file is not stored. A study
    that cannot be imported fails by itself.
    """
    results: list[Fetched] = []

    def import_part(part: Sequence[Download]) -> None:
        results.append(_import(registry, actor, part, label, today, keep_originals_from))

    def give_up(download: Download, reason: str) -> None:
        import_part([Download(download.study, failure=reason)])

    Perseverance(registry, import_part, give_up).import_all(lot)
    return sum(results, Fetched())


def _import(
    registry: Registry,
    actor: Actor,
    lot: Sequence[Download],
    label: str,
    today: date,
    keep_originals_from: date,
) -> Fetched:
    failures = tuple(each.failure for each in lot if each.failure)
    fetched = Fetched(len(lot) - len(failures), failures)
    files = {sha256: source for each in lot for sha256, source in each.files.items()}
    if files:
        choices = Choices(source_name=_SOURCE_NAME, label=label)
        preview = prepare(registry, list(files.values()), choices, today)
        if actor == PACS_ACTOR:
            _leave_out_removed(registry, preview)
        old = [each for each in preview.images if each.day < keep_originals_from]
        sha256_of = {source.name: sha256 for sha256, source in files.items()}
        fetched.kept_bytes = _score_and_leave(registry, old, sha256_of)
        fetched.left_in_pacs = sum(bool(each.left_in_pacs_as) for each in old)
        fetched.counts = save(registry, preview, actor, today).counts
    for each in lot:
        pacs_studies.note_attempt(registry, each.study, len(each.files), each.failure)
    return fetched


def stored_bytes(panes: Sequence[Measurement]) -> int:
    """About how much of the registry a file's measurements take: mostly previews and features."""
    vectors = [
        each for pane in panes for each in vars(pane).values() if isinstance(each, np.ndarray)
    ]
    previews = sum(len(pane.preview_jpeg or b"") + _OTHER_COLUMNS_BYTES for pane in panes)
    return previews + np.float32().itemsize * sum(each.size for each in vectors)


def _leave_out_removed(registry: Registry, preview: Preview) -> None:
    """Keep out the images that a person has withdrawn, which only a person may bring back."""
    removed = images.removed(registry, [each.header.fingerprint for each in preview.images])
    for draft in preview.images:
        if draft.header.fingerprint in removed:
            preview.pass_over(draft.source, "It was here before, and a person removed it.")
    preview.images = [each for each in preview.images if each.header.fingerprint not in removed]


def _score_and_leave(
    registry: Registry, drafts: Sequence[ImageDraft], sha256_of: dict[str, str]
) -> int:
    """Store the images' measurements, mark their files as not to be kept, and count the bytes.

    A file is kept after all if a person must match it, or if scoring it failed.
    """
    drafts = [each for each in drafts if each.patient_id and each.header.reference]
    kept_bytes = 0
    results = side_by_side(lambda draft: measure(draft.source, with_texture=True), drafts)
    for draft, panes in zip(drafts, results, strict=True):
        if panes[0].failed:
            draft.measurements = panes * len(draft.panes)
        else:
            draft.left_in_pacs_as = sha256_of[draft.source.name]
            save_every_pane(registry, draft.left_in_pacs_as, panes, len(draft.panes))
            kept_bytes += stored_bytes(panes)
    return kept_bytes
