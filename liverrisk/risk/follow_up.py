"""Which visits can be learned from, and what happened after each."""

from dataclasses import dataclass

import pandas as pd

from liverrisk.clinical.positives import CLEAR
from liverrisk.records.actions import ActionKind
from liverrisk.records.findings import Event, Modality, UsCategory
from liverrisk.records.labs import Analyte
from liverrisk.records.tables import Tables
from liverrisk.records.tumour import Lirads
from liverrisk.stats.survival import CAUSE, CENSORED, COMPETING

WORK_UP_DAYS = 90
"""A visit this close to a diagnosis detects the cancer, even if no positive result is on record."""
ASSUMPTION = f"if none is found in the first {WORK_UP_DAYS} days"
"""What leaving those visits out makes every risk conditional on."""
_SIX_MONTHS, _YEAR = pd.Timedelta(days=183), pd.Timedelta(days=365)
_POSITIVE_AFP_NG_ML = 20
_POSITIVE = [UsCategory.US_3, *(category for category in Lirads if category not in CLEAR)]


@dataclass(frozen=True)
class FollowUp:
    """Each of these has a value for every visit that was asked about."""

    years: pd.Series
    event: pd.Series
    unusable: dict[str, pd.Series]
    """By reason. A visit has at most one."""

    @property
    def usable(self) -> pd.Series:
        return ~pd.concat(self.unusable, axis=1).any(axis=1)


AFTER_THE_END = "on or after HCC, transplant or death"
IN_WORK_UP = "in the work-up that led to HCC"


def follow_up(visits: pd.DataFrame, tables: Tables) -> FollowUp:
    """`visits` has `patient_key` and `date`."""
    ends = _ends(tables).reindex(visits["patient_key"]).set_axis(visits.index)
    days, censored = (ends["date"] - visits["date"]).dt.days, ends["event"] == CENSORED
    unusable = {
        AFTER_THE_END: (days <= 0) & ~censored,
        IN_WORK_UP: (days > 0) & (visits["date"] >= ends["work_up_from"]),
        "with no later follow-up": ~(days > 0) & (censored | days.isna()),
    }
    # Someone last seen on a day was followed through it, so five years means five years.
    return FollowUp((days + 0.5 * censored) / 365.25, ends["event"], unusable)


def _ends(tables: Tables) -> pd.DataFrame:
    """Each patient's first event, or else the last day on which they are known to have had none."""
    others = tables.outcomes[tables.outcomes["event"].isin([Event.TRANSPLANT, Event.DEATH])]
    found = diagnosed(tables)
    hcc = pd.DataFrame({"date": found, "work_up_from": work_up_from(found, tables)})
    events = pd.concat(
        [
            hcc.assign(event=CAUSE).reset_index(),
            others[["patient_key", "date"]].assign(event=COMPETING),
        ]
    )
    last = last_contact(tables).reset_index().assign(event=CENSORED)
    ranked = pd.concat([events.sort_values(["date", "event"]), last])
    return ranked.drop_duplicates("patient_key").set_index("patient_key")


def last_contact(tables: Tables) -> pd.Series:
    dated = (
        tables.labs,
        tables.reports,
        tables.biopsies,
        tables.outcomes,
        tables.images,
        tables.treatments,
    )
    return (
        pd.concat([frame[["patient_key", "date"]] for frame in dated])
        .groupby("patient_key")["date"]
        .max()
    )


def diagnosed(tables: Tables) -> pd.Series:
    """By patient, the day of the first diagnostic study, or else the day that HCC was recorded.

    LR-5 is HCC whether or not the outcome was typed in, unless a later study was clear or a
    person closed it. LR-4, LR-M and LR-TIV date a cancer that was confirmed soon afterwards.
    """
    outcomes = tables.outcomes[tables.outcomes["event"] == Event.HCC]
    recorded = outcomes.groupby("patient_key")["date"].min()
    studies = _unanswered(tables.reports, recorded, tables)
    definite, until_recorded = studies["category"] == Lirads.LR_5, studies["until_hcc"]
    closures = tables.actions[tables.actions["kind"] == ActionKind.CLOSED]
    closed = pd.MultiIndex.from_arrays(
        [studies["patient_key"], f"{Lirads.LR_5} " + studies["date"].dt.strftime("%Y-%m-%d")]
    ).isin(list(zip(closures["patient_key"], closures["subject"], strict=True)))
    probable = studies["category"].isin([Lirads.LR_4, Lirads.LR_M, Lirads.LR_TIV])
    diagnostic = (definite & (until_recorded.notna() | ~closed)) | (
        probable & (until_recorded <= _SIX_MONTHS)
    )
    first = studies[diagnostic].groupby("patient_key")["date"].min()
    return _earliest([recorded, first])


def work_up_from(
    diagnosed: pd.Series, tables: Tables, at_least_days: int = WORK_UP_DAYS
) -> pd.Series:
    """The first positive result that no clear CT or MRI answered."""
    scans = _unanswered(
        tables.reports[tables.reports["category"].isin(_POSITIVE)], diagnosed, tables
    )
    afp = tables.labs[(tables.labs["analyte"] == Analyte.AFP) & (tables.labs["comparator"] != "<")]
    # Only a first rise opens a work-up. Someone whose AFP is always high is still given a risk.
    rises = afp[afp["value"] >= _POSITIVE_AFP_NG_ML].drop_duplicates("patient_key")
    raised = _unanswered(rises, diagnosed, tables)
    starts = [
        diagnosed - pd.Timedelta(days=at_least_days),
        scans[scans["until_hcc"] <= _YEAR].groupby("patient_key")["date"].min(),
        raised[raised["until_hcc"] <= _SIX_MONTHS].groupby("patient_key")["date"].min(),
    ]
    return _earliest(starts)


def _earliest(days: list[pd.Series]) -> pd.Series:
    alike = [each.astype("datetime64[us]") for each in days]
    earliest: pd.Series = pd.concat(alike).groupby("patient_key").min()
    return earliest


def _unanswered(results: pd.DataFrame, diagnosed: pd.Series, tables: Tables) -> pd.DataFrame:
    """Results up to any diagnosis with no clear CT or MRI after them, each with `until_hcc`."""

    def until_hcc(facts: pd.DataFrame) -> pd.DataFrame:
        day = diagnosed.reindex(facts["patient_key"]).set_axis(facts.index)
        return facts.assign(until_hcc=day - facts["date"])[~(facts["date"] > day)]

    reports, results = until_hcc(tables.reports), until_hcc(results)
    clear = reports[reports["category"].isin(CLEAR) & (reports["modality"] != Modality.CEUS)]
    cleared = clear.groupby("patient_key")["date"].max().reindex(results["patient_key"])
    return results[~(results["date"] < cleared.to_numpy())]
