"""Which visits can be learned from, and what happened after each."""

import numpy as np
import pandas as pd

from liverrisk.records.findings import ENDS_RISK, Event
from liverrisk.records.tables import Tables
from liverrisk.stats.survival import CAUSE, CENSORED, COMPETING

WORK_UP_DAYS = 90
"""A visit this close to a diagnosis detects the cancer; it does not predict it."""
_MIN_GAP_DAYS = 60


def with_follow_up(visits: pd.DataFrame, tables: Tables) -> tuple[pd.DataFrame, dict[str, int]]:
    """The usable visits, with `years` and `event`; and how many were left out, by reason."""
    ends = _ends(tables).reindex(visits["patient_key"]).set_axis(visits.index)
    days = (ends["date"] - visits["date"]).dt.days
    reasons = {
        "on or after HCC, transplant or death": (days <= 0) & (ends["event"] != CENSORED),
        f"within {WORK_UP_DAYS} days before HCC": days.between(1, WORK_UP_DAYS)
        & (ends["event"] == CAUSE),
        "with no later follow-up": (days <= 0) & (ends["event"] == CENSORED),
    }
    usable = visits.assign(years=days / 365.25, event=ends["event"])
    usable = usable[~np.any(list(reasons.values()), axis=0)]
    spaced = _spaced(usable)
    left_out = {reason: int(rows.sum()) for reason, rows in reasons.items()}
    left_out[f"within {_MIN_GAP_DAYS} days of the visit before"] = len(usable) - len(spaced)
    return spaced, left_out


def _ends(tables: Tables) -> pd.DataFrame:
    """Each patient's first event, or else the last day on which they are known to have had none."""
    outcomes = tables.outcomes[tables.outcomes["event"].isin(ENDS_RISK)]
    coded = outcomes.assign(event=np.where(outcomes["event"] == Event.HCC, CAUSE, COMPETING))
    first = coded.sort_values(["date", "event"]).groupby("patient_key")[["date", "event"]].first()
    dated = (tables.labs, tables.reports, tables.biopsies, tables.outcomes, tables.images)
    contacts = pd.concat([frame[["patient_key", "date"]] for frame in dated])
    last = contacts.groupby("patient_key").max().assign(event=CENSORED)
    return first.combine_first(last).astype({"event": int})


def _spaced(visits: pd.DataFrame) -> pd.DataFrame:
    """So that a stay in hospital, with bloods every day, does not count as twenty visits."""
    keep, previous = [], (None, 0)
    day_numbers = visits["date"].to_numpy("datetime64[D]").astype(int)
    for patient, day in zip(visits["patient_key"].tolist(), day_numbers.tolist(), strict=True):
        keep.append(patient != previous[0] or day - previous[1] >= _MIN_GAP_DAYS)
        if keep[-1]:
            previous = (patient, day)
    return visits[np.array(keep, bool)]
