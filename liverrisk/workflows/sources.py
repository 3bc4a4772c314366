"""Answers saved under the name of the laboratory or system whose files raise the questions."""

from liverrisk.intake.questions import Answers
from liverrisk.records.access import Actor
from liverrisk.registry import preferences
from liverrisk.registry.database import Registry
from liverrisk.workflows.corrections import stated

_PREFIX = "source:"


def saved_sources(registry: Registry) -> dict[str, Answers]:
    return {
        name.removeprefix(_PREFIX): answers
        for name, answers in sorted(preferences.read(registry).items())
        if name.startswith(_PREFIX) and answers
    }


def saved_answers(registry: Registry, source: str) -> Answers:
    return saved_sources(registry).get(source.strip().casefold(), {})


def save_answers(registry: Registry, actor: Actor, source: str, answers: Answers) -> None:
    """These replace the source's earlier answers; none at all makes it forgotten."""
    name = stated(source, "the source's name").casefold()
    with registry.batch(actor, "Answers saved") as batch:
        preferences.write(batch, _PREFIX + name, dict(answers))
