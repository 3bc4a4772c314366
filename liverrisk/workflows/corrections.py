"""Put the record right. Nothing is overwritten: each correction is a new row, with its author."""

from collections.abc import Mapping, Sequence

import pandas as pd

from liverrisk.records.access import Actor
from liverrisk.records.errors import RefusedError
from liverrisk.records.views import Viewpoint, ViewSource
from liverrisk.registry import audit, facts, images, imports, reading
from liverrisk.registry.database import Registry
from liverrisk.ultrasound.contours import preview_jpeg
from liverrisk.ultrasound.version import model_version
from liverrisk.workflows.patients import key_of
from liverrisk.workflows.scoring import stored_pane


def stated(text: str, what: str = "a reason") -> str:
    if not text.strip():
        raise RefusedError(f"Give {what}, for the record.")
    return text.strip()


def remove(
    registry: Registry, actor: Actor, table: str, fact_ids: Sequence[int], reason: str
) -> None:
    with registry.batch(actor, "Removed") as batch:
        facts.remove(batch, table, fact_ids, stated(reason))


def set_views(
    registry: Registry, actor: Actor, views: Mapping[int, tuple[Viewpoint | None, bool]]
) -> None:
    """For each image, its viewpoint and whether it is excluded."""
    with registry.batch(actor, "Viewpoints changed") as batch:
        for fact_id, (viewpoint, excluded) in views.items():
            changes = {
                "viewpoint": viewpoint and str(viewpoint),
                "view_source": str(ViewSource.PERSON),
                "excluded": excluded,
            }
            facts.supersede(batch, "images", fact_id, "Viewpoint changed", **changes)


def reject_outline(registry: Registry, actor: Actor, fact_id: int) -> None:
    with registry.batch(actor, "Outline rejected") as batch:
        facts.supersede(batch, "images", fact_id, "Outline rejected", excluded=True)


def judge_candidates(registry: Registry, actor: Actor, fact_id: int, *, rejected: bool) -> None:
    what = f"Lesion candidates {'rejected' if rejected else 'restored'}"
    version = model_version() if rejected else None
    with registry.batch(actor, what) as batch:
        facts.supersede(batch, "images", fact_id, what, lesions_rejected_in=version)


def held_labs(registry: Registry) -> pd.DataFrame:
    return reading.held_labs(registry)


def confirm_labs(registry: Registry, actor: Actor, fact_ids: Sequence[int]) -> None:
    with registry.batch(actor, "Held results confirmed") as batch:
        for fact_id in fact_ids:
            facts.supersede(batch, "labs", fact_id, "Confirmed as correct", held_because=None)


def waiting_images(registry: Registry) -> pd.DataFrame:
    return images.waiting(registry)


def waiting_preview(registry: Registry, sha256: str) -> bytes | None:
    """The whole frame, since its burned-in text helps to tell whose it is."""
    frames = stored_pane(registry, sha256, 0).frames_rgb
    return preview_jpeg(frames[0]) if frames else None


def match_images(
    registry: Registry, actor: Actor, fact_ids: Sequence[int], patient_id: str
) -> None:
    filed = {"patient_key": key_of(registry, patient_id), "waiting_because": None}
    with registry.batch(actor, "Images matched") as batch:
        for fact_id in fact_ids:
            facts.supersede(batch, "images", fact_id, "Matched to a patient", **filed)


def trail(registry: Registry, patient_key: int) -> pd.DataFrame:
    return audit.patient_trail(registry, patient_key)


def past_imports(registry: Registry) -> pd.DataFrame:
    return imports.listing(registry)


def withdraw_import(registry: Registry, actor: Actor, batch_id: int, reason: str) -> None:
    with registry.batch(actor, f"Import {batch_id} withdrawn") as batch:
        imports.withdraw(batch, batch_id, stated(reason))
