"""The LI-RADS assistant in use, and training one on this registry's own readings."""

from dataclasses import dataclass
from datetime import date

from liverrisk.clinical.lirads import BY_TABLE, readings
from liverrisk.ct import assistant_training
from liverrisk.ct.assistant import (
    ASSISTANT_JSON,
    Assistant,
    Order,
    Suggestion,
    shipped_assistant,
    suggest,
)
from liverrisk.ct.assistant_training import ASSISTANT_CARD_JSON, AssistantCard, Example
from liverrisk.records.access import Actor, Role
from liverrisk.records.ct import Analysis, Outline
from liverrisk.records.errors import RefusedError
from liverrisk.records.history import histories
from liverrisk.records.standing import Standing
from liverrisk.registry import preferences, reading, trained_models
from liverrisk.registry.database import Registry
from liverrisk.registry.trained_models import StoredModel

TASK, _ORDER = "lirads", "lirads order"


@dataclass(frozen=True)
class InUse:
    assistant: Assistant
    standing: str
    order: Order
    """Always the add-on order until an assistant has been validated on this registry."""

    def suggest(self, analysis: Analysis, outline: Outline) -> Suggestion:
        return suggest(self.assistant, outline.signs, outline.diameter_mm, analysis.phases)


def in_use(registry: Registry) -> InUse:
    for stored in trained_models.active(registry, TASK):
        order = Order[preferences.read(registry).get(_ORDER, Order.ADD_ON.name)]
        standing = Standing.SIMULATED if registry.simulated else Standing.VALIDATED_REGISTRY
        return InUse(
            ASSISTANT_JSON.validate_json(registry.files.get(stored.sha256)), standing, order
        )
    return InUse(
        shipped_assistant(), "trained on simulated lesions, not validated on patients", Order.ADD_ON
    )


def set_order(registry: Registry, actor: Actor, order: Order) -> None:
    actor.require(Role.ADMINISTRATOR)
    with registry.batch(actor, "LI-RADS reading order changed") as batch:
        preferences.write(batch, _ORDER, order.name)


def train(registry: Registry, actor: Actor, today: date) -> tuple[int, AssistantCard]:
    """On answers given before any suggestion was seen, which cannot merely echo the model."""
    actor.require(Role.ADMINISTRATOR)
    tables = reading.load(registry, "", analytes=())
    examples = [
        Example(history.key, lesion.size_mm, lesion.imaged.signs, lesion.imaged.unaided)
        for history in histories(tables, today)
        for _, one in readings(history)
        for lesion in one.lesions
        if lesion.appearance in BY_TABLE
        and lesion.size_mm
        and lesion.imaged
        and lesion.imaged.unaided
    ]
    assistant, card = assistant_training.train(examples, simulated=registry.simulated)
    sha256 = registry.files.put_bytes(ASSISTANT_JSON.dump_json(assistant))
    with registry.batch(actor, "LI-RADS assistant trained") as batch:
        return trained_models.add(
            batch, TASK, sha256, ASSISTANT_CARD_JSON.dump_json(card).decode()
        ), card


def trained(registry: Registry) -> list[tuple[StoredModel, AssistantCard]]:
    """Newest first."""
    return [
        (each, ASSISTANT_CARD_JSON.validate_json(each.card_json))
        for each in trained_models.history(registry, TASK)
    ]


def activate(registry: Registry, actor: Actor, model_id: int | None) -> None:
    """`None` goes back to the shipped one."""
    for stored, card in trained(registry):
        if stored.model_id == model_id and card.objections:
            raise RefusedError(f"This assistant cannot be activated. {' '.join(card.objections)}")
    actor.require(Role.ADMINISTRATOR)
    with registry.batch(actor, "LI-RADS assistant in use changed") as batch:
        trained_models.activate(batch, TASK, model_id)
