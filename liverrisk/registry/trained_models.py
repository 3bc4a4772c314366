"""Models trained on this registry, and which one is in use for each task."""

from dataclasses import dataclass
from datetime import datetime

from liverrisk.registry.database import Batch, Registry


@dataclass(frozen=True)
class StoredModel:
    model_id: int
    task: str
    sha256: str
    card_json: str
    trained_at: datetime
    trained_by: str
    activated_by: str | None
    """Set only on a model that is in use."""


def add(batch: Batch, task: str, sha256: str, card_json: str) -> int:
    """A model's id is that of the batch which stored it."""
    batch.insert(
        "INSERT INTO trained_models VALUES (?, ?, ?, ?)",
        batch.batch_id,
        sha256,
        card_json,
        str(task),
    )
    return batch.batch_id


def activate(batch: Batch, task: str, model_id: int | None) -> None:
    """`None` goes back to what is published or shipped."""
    batch.insert("INSERT INTO activations VALUES (?, ?, ?)", batch.batch_id, model_id, str(task))


def history(registry: Registry, *tasks: str) -> list[StoredModel]:
    """Newest first."""
    found = registry.rows(
        """WITH latest AS (
               SELECT DISTINCT ON (task) model_id, actor
               FROM activations JOIN batches USING (batch_id) ORDER BY batch_id DESC)
           SELECT model_id, task, sha256, card, recorded_at, batches.actor, latest.actor
           FROM trained_models JOIN batches ON batch_id = model_id LEFT JOIN latest USING (model_id)
           WHERE list_contains(?, task) ORDER BY model_id DESC""",
        list(map(str, tasks)),
    )
    return [StoredModel(*row) for row in found]


def active(registry: Registry, *tasks: str) -> list[StoredModel]:
    return [model for model in history(registry, *tasks) if model.activated_by]


def activations(registry: Registry, task: str) -> list[tuple[datetime, str, int | None]]:
    """When, by whom, and which model if any. Newest first."""
    return registry.rows(
        """SELECT recorded_at, actor, model_id FROM activations JOIN batches USING (batch_id)
           WHERE task = ? ORDER BY batch_id DESC""",
        str(task),
    )
