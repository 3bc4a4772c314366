"""Record who looks at what and who takes it away, and search that record."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from liverrisk.records.access import Access, Actor, Role
from liverrisk.records.patient import id_key
from liverrisk.registry import access_log
from liverrisk.registry.access_log import Search
from liverrisk.registry.database import Registry
from liverrisk.workflows.patients import directory


def viewed(registry: Registry, actor: Actor, what: str, patient_ids: Iterable[str] = ()) -> None:
    access_log.record(registry, actor.name, Access.VIEWED, what, _keys(registry, patient_ids))


def exported(registry: Registry, actor: Actor, what: str, patient_ids: Iterable[str] = ()) -> None:
    """Called before anything leaves. A viewer takes nothing away."""
    actor.require(Role.CLINICIAN)
    access_log.record(registry, actor.name, Access.EXPORTED, what, _keys(registry, patient_ids))


def copied_whole(registry: Registry, actor: Actor, what: str, place: Path) -> None:
    actor.require(Role.ADMINISTRATOR)
    access_log.record(registry, actor.name, Access.EXPORTED, what, place=place.resolve())


def at_the_door(registry: Registry, name: str, what: str) -> None:
    access_log.record(registry, name, Access.SIGN_IN, what)


def audit_trail(
    registry: Registry, actor: Actor, wanted: Search, most: int | None = None
) -> pd.DataFrame:
    """Newest first: recorded_at (UTC), actor, kind, what, and patients as a list of ids."""
    actor.require(Role.ADMINISTRATOR)
    events, ids = access_log.search(registry, wanted, most), access_log.ids_by_key(registry)
    patients = [
        [ids.get(key, f"erased patient {key}") for key in sorted(keys)]
        for keys in events.pop("patient_keys")
    ]
    return events.assign(patients=pd.Series(patients, dtype=object))


def _keys(registry: Registry, patient_ids: Iterable[str]) -> list[int]:
    keys = directory(registry)["patient_key"]
    return keys[keys.index.isin(list(map(id_key, patient_ids)))].tolist()
