"""The clinic's own choices, and what is usual among its own patients."""

from datetime import date
from functools import lru_cache

from pydantic import TypeAdapter

from liverrisk.clinical.afp import AFP_THRESHOLD_NG_ML, Population, fit_population
from liverrisk.records.access import Actor, Role
from liverrisk.records.errors import RefusedError
from liverrisk.records.policy import Policy
from liverrisk.registry import preferences, reading
from liverrisk.registry.database import Registry

_POLICY_JSON = TypeAdapter(Policy)


def policy_of(registry: Registry) -> Policy:
    return _POLICY_JSON.validate_python(preferences.read(registry).get("policy", {}))


def set_policy(
    registry: Registry, actor: Actor, policy: Policy, today: date, before: Policy | None = None
) -> None:
    """`before` is the policy that they were looking at."""
    actor.require(Role.ADMINISTRATOR)
    if not 0 <= policy.afp_floor_ng_ml <= AFP_THRESHOLD_NG_ML:
        raise RefusedError(f"The AFP floor is from 0 to {AFP_THRESHOLD_NG_ML:g} ng/mL.")
    if policy.go_live and policy.go_live > today:
        raise RefusedError("The go-live date cannot be in the future.")
    with registry.batch(actor, "Settings changed") as batch:
        if before not in (None, policy_of(registry)):
            raise RefusedError("Someone has just changed these settings. Look again, then retry.")
        preferences.write(batch, "policy", _POLICY_JSON.dump_python(policy, mode="json"))


def afp_population(registry: Registry, day: date) -> Population | None:
    """From results and diagnoses up to that day alone."""
    return _afp_population(registry, day, reading.latest_afp_batch(registry))


@lru_cache(maxsize=4)
def _afp_population(registry: Registry, day: date, batch_id: int) -> Population | None:
    return fit_population(reading.ln_afp_without_hcc(registry, day))
