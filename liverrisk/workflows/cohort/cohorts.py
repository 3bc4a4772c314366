"""Choose a cohort, save it by name, and divide it into groups."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from liverrisk.intake.cells.text import as_text, quoted
from liverrisk.records.access import Actor
from liverrisk.records.cohort import (
    LAB_FIELDS,
    SAVED_COHORT,
    Field,
    Filters,
    Selection,
    TimeOrigin,
    in_units,
)
from liverrisk.records.conventions import Units
from liverrisk.records.errors import RefusedError
from liverrisk.registry import preferences
from liverrisk.registry.database import Registry
from liverrisk.registry.derived import cohort
from liverrisk.stats.incidence import Followed
from liverrisk.workflows.cohort.extra_fields import fields_of
from liverrisk.workflows.patient.corrections import required_text

EVERYONE = "All selected"
_LONGEST_NAME = 60


@dataclass(frozen=True)
class Cohort:
    """The patients that a selection picks out for analysis, one row each, divided into groups."""

    selection: Selection
    everyone: pd.DataFrame
    """The stored cohort rows, excluded patients too, with categories in words and a `group`."""
    fields: Mapping[str, Field]
    grouping: str = "Group"
    """What the groups are by, for legends and tables."""
    hindsight: tuple[str, ...] = ()
    """The labels of the filters that are not known at the origin, and so bar any incidence."""

    def in_units(self, units: Units) -> "Cohort":
        """The same cohort, with its lab fields and any groups by them in a clinic's units."""
        fields, grouping = in_units(self.fields, units), self.grouping
        everyone = self.everyone.copy()
        for test in LAB_FIELDS:
            everyone[test.value] *= test.value_in(units, 1)
            if self.grouping == self.fields[test].label:
                grouping = fields[test].label
                everyone["group"] = everyone["group"].cat.rename_categories(fields[test].bands)
        return replace(self, everyone=everyone, fields=fields, grouping=grouping)

    @property
    def is_grouped(self) -> bool:
        return isinstance(self.everyone["group"].dtype, pd.CategoricalDtype)

    @property
    def baseline_fields(self) -> dict[str, Field]:
        """The fields that are known at the origin."""
        origin = self.selection.origin
        return {name: each for name, each in self.fields.items() if origin in each.baseline_at}

    @property
    def rows(self) -> pd.DataFrame:
        """The patients who are in the analysis: everyone who is not excluded."""
        return self.everyone[self.everyone["excluded"] == ""]

    @property
    def excluded(self) -> dict[str, pd.DataFrame]:
        """The patients who are left out of the analysis, by the reason."""
        return {str(why): own for why, own in self.everyone.groupby("excluded") if why}

    @property
    def groups(self) -> dict[str, pd.DataFrame]:
        """The patients who are in the analysis, by the name of their group."""
        return {str(name): own for name, own in self.rows.groupby("group", observed=True)}


def follow_up_times(rows: pd.DataFrame) -> Followed:
    """Cohort rows' entry times, exit times and events, as the survival statistics take them."""
    return Followed(
        rows["entry"].to_numpy(float), rows["years"].to_numpy(float), rows["event"].to_numpy(int)
    )


def select(registry: Registry, selection: Selection, by: str | None = None) -> Cohort:
    """The cohort that a selection picks out.

    `by` names a field, whose bands become the groups; without it there is one group. If that field
    is not yet known at the origin, follow-up starts at its landmark; with none, it is refused.
    """
    fields = fields_of(registry)
    if by:
        origin = fields[by].origin_to_compare(selection.origin)
        if origin is None:
            raise RefusedError(
                f"{quoted(fields[by].label)} is known only later, so it cannot explain what "
                f"followed {selection.origin.lower()}."
            )
        selection = replace(selection, origin=origin)
    rows = cohort.rows(registry, selection, fields)
    bands = {
        name: pd.Categorical.from_codes(rows[f"{name}_band"], pd.Index(each.bands))
        for name, each in fields.items()
    }
    words = {name: each for name, each in bands.items() if not fields[name].cuts}
    return Cohort(
        selection=selection,
        everyone=rows.assign(**words, group=bands[by] if by else EVERYONE),
        fields=fields,
        grouping=fields[by].label if by else "Group",
        hindsight=_not_yet_known(selection.filters, fields, selection.origin),
    )


def field_named(registry: Registry, text: str) -> str | None:
    """The name of the field with this name or label, in any letter case. `None` if none has."""
    names = {
        spelt.casefold(): name
        for name, field in reversed(fields_of(registry).items())
        for spelt in (field.label, name)
    }
    return names.get(text.casefold())


def select_saved(registry: Registry, selection: Selection, names: Sequence[str]) -> Cohort:
    """A cohort whose groups are the saved cohorts with these names.

    A statistical test needs them apart, so anyone in two is excluded.
    """
    whole, known = select(registry, replace(selection, filters={})), saved_cohorts(registry)
    everyone = whole.everyone
    inside = np.array(
        [
            everyone["patient_key"].isin(
                cohort.rows(registry, replace(selection, filters=known[name]), whole.fields)[
                    "patient_key"
                ]
            )
            for name in names
        ]
    ).reshape(len(names), len(everyone))
    overlap = (inside.sum(axis=0) > 1) & (everyone["excluded"] == "")
    grouped = everyone.assign(
        group=pd.Categorical.from_codes(inside.argmax(axis=0), pd.Index(names)),
        excluded=everyone["excluded"].mask(overlap, "a place in more than one of these cohorts"),
    )
    filtered = [field for name in names for field in known[name]]
    return replace(
        whole,
        everyone=grouped[inside.sum(axis=0) > 0],
        grouping="Saved cohort",
        hindsight=_not_yet_known(filtered, whole.fields, selection.origin),
    )


def _not_yet_known(
    names: Iterable[str], fields: Mapping[str, Field], origin: TimeOrigin
) -> tuple[str, ...]:
    """The labels of those of these fields that are not known at the origin."""
    named = (fields[name] for name in dict.fromkeys(names) if name in fields)
    return tuple(each.label for each in named if origin not in each.baseline_at)


def saved_cohorts(registry: Registry) -> dict[str, Filters]:
    """The filters of each saved cohort, by its name."""
    found = sorted(preferences.read(registry).items())
    return {
        name.removeprefix(SAVED_COHORT): value
        for name, value in found
        if name.startswith(SAVED_COHORT) and value is not None
    }


def save(registry: Registry, actor: Actor, name: str, filters: Filters) -> None:
    """Save a cohort under a new name.

    Its filters are kept, and not its patients, so it grows with the registry.
    """
    name = required_text(as_text(name), "the cohort a name")
    if len(name) > _LONGEST_NAME:
        raise RefusedError(f"Give it a name of {_LONGEST_NAME} characters at most.")
    with registry.batch(actor, "Cohort saved") as batch:
        known = saved_cohorts(registry).get(name)
        if known == filters:
            raise RefusedError(f"This cohort is saved already as {quoted(name)}.")
        if known is not None:
            raise RefusedError(
                f"Another cohort is called {quoted(name)}. Delete it, or use another name."
            )
        preferences.write(batch, SAVED_COHORT + name, filters)


def delete(registry: Registry, actor: Actor, name: str, shown: Filters | None = None) -> None:
    """Delete a saved cohort. Refused if its filters differ from `shown`, which the user saw."""
    with registry.batch(actor, "Cohort deleted") as batch:
        known = saved_cohorts(registry).get(name)
        if known is None or shown not in (None, known):
            raise RefusedError(
                f"Someone has just deleted or replaced {quoted(name)}, so nothing was deleted."
            )
        preferences.write(batch, SAVED_COHORT + name, None)


def count_by_band(registry: Registry, selection: Selection) -> dict[str, dict[str, int]]:
    """Count the patients in each band of each field, under every other field's filter."""
    return cohort.counts(registry, selection, fields_of(registry))
