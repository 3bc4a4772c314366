"""Choose a cohort, save it by name, and divide it into groups."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from liverrisk.intake.text import as_text, quoted
from liverrisk.records.access import Actor
from liverrisk.records.cohort import FIELDS, Filters, Selection
from liverrisk.records.errors import RefusedError
from liverrisk.registry import cohort, preferences
from liverrisk.registry.database import Registry
from liverrisk.stats.incidence import Followed
from liverrisk.workflows.corrections import stated

EVERYONE = "All selected"
_SAVED, _LONGEST_NAME = "cohort: ", 60


@dataclass(frozen=True)
class Cohort:
    selection: Selection
    everyone: pd.DataFrame
    """As `registry.cohort.rows` gives them, with each categorical field in words and a `group`."""

    @property
    def rows(self) -> pd.DataFrame:
        return self.everyone[self.everyone["excluded"] == ""]

    @property
    def excluded(self) -> dict[str, pd.DataFrame]:
        return {str(why): own for why, own in self.everyone.groupby("excluded") if why}

    @property
    def groups(self) -> dict[str, pd.DataFrame]:
        return {str(name): own for name, own in self.rows.groupby("group", observed=True)}


def followed(rows: pd.DataFrame) -> Followed:
    return Followed(
        rows["entry"].to_numpy(float), rows["years"].to_numpy(float), rows["event"].to_numpy(int)
    )


def select(registry: Registry, selection: Selection, by: str | None = None) -> Cohort:
    """`by` is one of `FIELDS`, whose bands become the groups."""
    rows = cohort.rows(registry, selection)
    bands = {
        name: pd.Categorical.from_codes(rows[f"{name}_band"], pd.Index(each.bands))
        for name, each in FIELDS.items()
    }
    words = {name: each for name, each in bands.items() if not FIELDS[name].cuts}
    return Cohort(selection, rows.assign(**words, group=bands[by] if by else EVERYONE))


def select_saved(registry: Registry, selection: Selection, names: Sequence[str]) -> Cohort:
    """Saved cohorts as groups. A test needs them apart, so anyone in two is left out."""
    everyone, known = select(registry, replace(selection, filters={})).everyone, saved(registry)
    inside = np.array(
        [
            everyone["patient_key"].isin(
                cohort.rows(registry, replace(selection, filters=known[name]))["patient_key"]
            )
            for name in names
        ]
    ).reshape(len(names), len(everyone))
    overlap = (inside.sum(axis=0) > 1) & (everyone["excluded"] == "")
    grouped = everyone.assign(
        group=pd.Categorical.from_codes(inside.argmax(axis=0), pd.Index(names)),
        excluded=everyone["excluded"].mask(overlap, "a place in more than one of these cohorts"),
    )
    return Cohort(replace(selection, filters={}), grouped[inside.sum(axis=0) > 0])


def saved(registry: Registry) -> dict[str, Filters]:
    found = sorted(preferences.read(registry).items())
    return {
        name.removeprefix(_SAVED): value
        for name, value in found
        if name.startswith(_SAVED) and value is not None
    }


def save(registry: Registry, actor: Actor, name: str, filters: Filters) -> None:
    """Its filters are kept, and not its patients, so it grows with the registry."""
    name = stated(as_text(name), "the cohort a name")[:_LONGEST_NAME]
    with registry.batch(actor, "Cohort saved") as batch:
        if saved(registry).get(name, filters) != filters:
            raise RefusedError(
                f"Another cohort is called {quoted(name)}. Delete it, or use another name."
            )
        preferences.write(batch, _SAVED + name, filters)


def delete(registry: Registry, actor: Actor, name: str) -> None:
    with registry.batch(actor, "Cohort deleted") as batch:
        preferences.write(batch, _SAVED + name, None)
