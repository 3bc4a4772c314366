"""Risk models trained on this registry, and which one is in use."""

from dataclasses import dataclass
from datetime import datetime

from liverrisk.registry.database import Batch, Registry


@dataclass(frozen=True)
class StoredModel:
    model_id: int
    sha256: str
    card_json: str
    trained_at: datetime
    trained_by: str
    activated_by: str | None
    """Set only on the model that is in use."""


def add(batch: Batch, sha256: str, card_json: str) -> int:
    """A model's id is that of the batch which stored it."""
    batch.insert("INSERT INTO risk_models VALUES (?, ?, ?)", batch.batch_id, sha256, card_json)
    return batch.batch_id


def activate(batch: Batch, model_id: int | None) -> None:
    """`None` goes back to the published score alone."""
    batch.insert("INSERT INTO activations VALUES (?, ?)", batch.batch_id, model_id)


def history(registry: Registry) -> list[StoredModel]:
    """Newest first."""
    found = registry.rows(
        """WITH latest AS (
               SELECT model_id, actor FROM activations JOIN batches USING (batch_id)
               ORDER BY batch_id DESC LIMIT 1)
           SELECT model_id, sha256, card, recorded_at, batches.actor, latest.actor
           FROM risk_models JOIN batches ON batch_id = model_id LEFT JOIN latest USING (model_id)
           ORDER BY model_id DESC"""
    )
    return [StoredModel(*row) for row in found]


def active(registry: Registry) -> StoredModel | None:
    return next((model for model in history(registry) if model.activated_by), None)
