"""What an administrator has asked to be done with the PACS's archive."""

from dataclasses import dataclass, replace
from datetime import date, datetime
from enum import StrEnum

from pydantic import TypeAdapter

from liverrisk.records.access import Actor, Role
from liverrisk.records.errors import RefusedError
from liverrisk.registry import preferences
from liverrisk.registry.database import Registry, utc_now
from liverrisk.registry.revision import Scope
from liverrisk.workflows.caching import cached_until_change

MOST_FILES_PER_MINUTE = 100_000
_NAME = "archive"


class Stage(StrEnum):
    """How far the work may go."""

    PAUSED = "paused"
    COUNTING = "counting"
    """Ask what the PACS holds, and fetch nothing."""
    FETCHING = "fetching"


@dataclass(frozen=True)
class Plan:
    """The choices for the archive. Hours are local, and equal ones mean round the clock."""

    stage: Stage = Stage.PAUSED
    counted_from: datetime | None = None
    """When the latest count was asked for, in UTC."""
    since: date | None = None
    """Older studies are left alone."""
    from_hour: int = 19
    until_hour: int = 7
    files_per_minute: int = 3000

    @property
    def hours_a_day(self) -> int:
        return (self.until_hour - self.from_hour) % 24 or 24

    def allows(self, now: datetime) -> bool:
        """Whether that local time is within the chosen hours."""
        return (now.hour - self.from_hour) % 24 < self.hours_a_day

    def counted_afresh(self) -> "Plan":
        """The plan with a new count asked for. Any fetching goes on after it."""
        stage = Stage.FETCHING if self.stage is Stage.FETCHING else Stage.COUNTING
        return replace(self, stage=stage, counted_from=utc_now())


_PLAN_JSON = TypeAdapter(Plan)


@cached_until_change(Scope.SETTINGS_AND_MODELS)
def plan_of(registry: Registry) -> Plan:
    return _PLAN_JSON.validate_python(preferences.read(registry).get(_NAME, {}))


def set_plan(registry: Registry, actor: Actor, plan: Plan, before: Plan) -> None:
    """Save the plan, which the dashboard then follows. Refused if it is no longer `before`."""
    actor.require(Role.ADMINISTRATOR)
    with registry.batch(actor, f"Archive {plan.stage}") as batch:
        if plan_of(registry) != before:
            raise RefusedError(
                "Someone has just changed the archive's plan, so yours was not saved."
            )
        if plan != before:
            preferences.write(batch, _NAME, _PLAN_JSON.dump_python(plan, mode="json"))
