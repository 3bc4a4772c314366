"""Which visits can be learned from, and what happened after each."""

import numpy as np
import pandas as pd

from liverrisk.records.findings import ENDS_RISK, Event
from liverrisk.records.tables import Tables
from liverrisk.risk.visits import spaced
from liverrisk.stats.survival import CAUSE, CENSORED, COMPETING

WORK_UP_DAYS = 90
"""A visit this close to a diagnosis detects the cancer; it does not predict it."""
ASSUMPTION = f"if none is found in the first {WORK_UP_DAYS} days"
"""What leaving those visits out makes every risk conditional on."""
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
    # So that a long stay in hospital does not count as many visits.
    apart = usable[spaced(usable, _MIN_GAP_DAYS)]
    left_out = {reason: int(rows.sum()) for reason, rows in reasons.items()}
    left_out[f"within {_MIN_GAP_DAYS} days of the visit before"] = len(usable) - len(apart)
    return apart, left_out


def _ends(tables: Tables) -> pd.DataFrame:
    """Each patient's first event, or else the last day on which they are known to have had none."""
    outcomes = tables.outcomes[tables.outcomes["event"].isin(ENDS_RISK)]
    coded = outcomes.assign(event=np.where(outcomes["event"] == Event.HCC, CAUSE, COMPETING))
    first = coded.sort_values(["date", "event"]).groupby("patient_key")[["date", "event"]].first()
    dated = (tables.labs, tables.reports, tables.biopsies, tables.outcomes, tables.images)
    contacts = pd.concat([frame[["patient_key", "date"]] for frame in dated])
    last = contacts.groupby("patient_key").max().assign(event=CENSORED)
    return first.combine_first(last).astype({"event": int})
