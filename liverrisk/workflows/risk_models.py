"""The risk models that a registry holds: which is in use, going back, and taking one elsewhere."""

from dataclasses import dataclass, replace
from functools import lru_cache

from liverrisk.records.access import Actor, Role
from liverrisk.records.errors import RefusedError
from liverrisk.registry import trained_models
from liverrisk.registry.database import Registry
from liverrisk.registry.trained_models import StoredModel
from liverrisk.risk import model_file
from liverrisk.risk.card import CARD_JSON, Card, Origin
from liverrisk.risk.hcc import HccModel
from liverrisk.ultrasound.version import model_version
from liverrisk.workflows.policy import policy_of

TASK = "risk"


@dataclass(frozen=True)
class InUse:
    model_id: int
    model: HccModel


def risk_models(registry: Registry) -> list[StoredModel]:
    """Newest first."""
    return trained_models.history(registry, TASK)


def card_of(stored: StoredModel) -> Card:
    return CARD_JSON.validate_json(stored.card_json)


def stored_model(registry: Registry, model_id: int) -> StoredModel:
    for stored in risk_models(registry):
        if stored.model_id == model_id:
            return stored
    raise RefusedError(f"There is no risk model {model_id}.")


def activate(registry: Registry, actor: Actor, model_id: int | None) -> None:
    """`None` goes back to the published score alone."""
    if model_id is not None and (refusal := card_of(stored_model(registry, model_id)).refusal):
        raise RefusedError(f"This model cannot be activated. {' '.join(refusal)}")
    actor.require(Role.ADMINISTRATOR)
    with registry.batch(actor, "Risk model in use changed") as batch:
        trained_models.activate(batch, TASK, model_id)


def previous_model(registry: Registry) -> int | None:
    """What rolling back goes to. Going back to a model forgets those that came after it."""
    used: list[int | None] = [None]
    for *_, model_id in reversed(trained_models.activations(registry, TASK)):
        used = [*used[: used.index(model_id) if model_id in used else None], model_id]
    if len(used) == 1:
        raise RefusedError("No risk model is in use, so there is nothing to roll back.")
    return used[-2]


def in_use(registry: Registry) -> InUse | None:
    stored = next(iter(trained_models.active(registry, TASK)), None)
    if stored is None:
        return None
    model = _load(registry, stored.sha256)
    if model.card.simulated and not registry.simulated:
        raise RefusedError("A model trained on simulated outcomes cannot score real patients.")
    return InUse(stored.model_id, model)


def export_model(registry: Registry, model_id: int) -> bytes:
    model = _load(registry, stored_model(registry, model_id).sha256)
    card = model.card
    clinic = policy_of(registry).clinic_name or "an unnamed clinic"
    card = replace(
        card, origin=card.origin or Origin(clinic, card.evaluation.patients, card.evaluation.events)
    )
    if card.image_model_version != model_version():
        # A clinic's own heads do not travel, and another clinic's could have the same numbers.
        card = replace(card, image_model_version="")
    return model_file.to_bytes(HccModel(card, model.fusions))


@lru_cache(maxsize=2)
def _load(registry: Registry, sha256: str) -> HccModel:
    return model_file.from_bytes(registry.files.get(sha256))
