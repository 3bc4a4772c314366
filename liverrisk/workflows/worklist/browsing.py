"""Page through, count and filter the worklist as it was last refreshed."""

import pandas as pd

from liverrisk.records.worklist import MOST_SELECTED, Filter, RowKey
from liverrisk.registry.database import Registry
from liverrisk.registry.derived import worklist
from liverrisk.registry.facts import patients

ROWS_PER_PAGE = 50


def page_of_rows(registry: Registry, wanted: Filter, page: int) -> pd.DataFrame:
    """One page of the rows that pass the filter, in its order. The first page is 1."""
    return worklist.rows(registry, wanted, ROWS_PER_PAGE, (page - 1) * ROWS_PER_PAGE)


def first_keys(registry: Registry, wanted: Filter) -> list[RowKey]:
    """The keys of the first rows that pass the filter, as many as can be selected."""
    return worklist.row_keys(registry, wanted, MOST_SELECTED)


def patient_ids(registry: Registry, wanted: Filter) -> list[str]:
    """The patient ID of every row that passes the filter."""
    return worklist.rows(registry, wanted)["patient_id"].tolist()


def count_rows(registry: Registry, wanted: Filter) -> dict[str | None, int]:
    """Count the rows that pass the filter, by mark. The total is under the key `None`."""
    return worklist.counts(registry, wanted)


def owners(registry: Registry) -> list[str]:
    """The names of those who are responsible for any row, sorted."""
    return worklist.owners(registry)


def has_patients(registry: Registry) -> bool:
    return patients.count(registry) > 0
