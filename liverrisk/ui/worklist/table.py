"""The worklist's rows as one table, which is sorted by its headings and selected from.

The selection is kept in the browser, so ticking a row costs no round trip.
"""

import json
from collections.abc import Callable, Sequence
from datetime import date
from typing import Any

import pandas as pd
import streamlit as st

from liverrisk.clinical.surveillance.steps import Status
from liverrisk.records.worklist import MOST_SELECTED, Column, Order, RowKey
from liverrisk.ui.common.components import component
from liverrisk.ui.common.page import counted
from liverrisk.ui.common.risk_column import risk_cell
from liverrisk.ui.common.wording import as_shown
from liverrisk.ui.worklist.next_step import COLOURS
from liverrisk.workflows.worklist.entries import ESCALATED

_table = component(__file__)
_DAYS_PER_MONTH = 30.4375


def show_table(
    rows: pd.DataFrame,
    key: str,
    *,
    today: date,
    order: Order,
    first_keys: Sequence[RowKey],
    bulk_buttons: Sequence[str],
    selection_id: int,
    on_press: Callable[[dict[str, Any]], None],
) -> None:
    """Draw one page of rows. With no `bulk_buttons`, nothing can be selected or acted on.

    `first_keys` are the first rows of the whole list, for "Select the first". A new `selection_id`
    empties the selection. `on_press` gets one of {"open": ID}, {"act": [ID, step]},
    {"sort": heading} and {"bulk": button, "rows": keys}.
    """
    data = {
        "name": key,
        "columns": list(Column),
        "sorted_by": order.column,
        "is_reversed": order.is_reversed,
        "rows": [_cells(row, today) for row in rows.itertuples()],
        "first_keys": list(map(json.dumps, first_keys)),
        "most_selected": MOST_SELECTED,
        "buttons": list(bulk_buttons),
        "selection_id": selection_id,
    }
    _table(data=data, key=key, on_pressed_change=lambda: on_press(st.session_state[key]["pressed"]))


def _cells(row: Any, today: date) -> dict[str, object]:
    """One row for the browser. A pair is a cell's main text and the small print under it."""

    def day(value: pd.Timestamp) -> str:
        return "" if pd.isna(value) else as_shown(value.date())

    risk = [risk_cell(row), row.risk_standing]
    if not risk[0]:
        risk = ["No figure", as_shown(row.last_amap or "")]
    attempts = counted(row.contacts, "attempt") if row.contacts > 1 else None
    contact = "; ".join(filter(None, [row.last_contact_text, attempts]))
    return {
        "key": json.dumps(RowKey(row.patient_key, row.subject)),
        "patient_id": row.patient_id,
        "name": row.name,
        "step_key": row.subject,
        "status": row.status,
        "colour": COLOURS[Status(row.status)],
        "is_escalated": ESCALATED in row.marks,
        "action": as_shown(row.action),
        "why": as_shown(f"{row.reason} {row.notes}".strip()),
        "figures": {
            "risk": risk,
            "due": [_time_overdue(row, today), day(row.due) and f"due {day(row.due)}"],
            "scan": [day(row.last_scan) or "None", ""],
            "contact": [day(row.last_contact), contact],
            "booking": [day(row.booked), row.slot],
            "owner": [row.owner, ""],
        },
    }


def _time_overdue(row: Any, today: date) -> str:
    """Such as "12 days" or "5 months". Empty if the step is not yet past its date."""
    days = 0 if pd.isna(row.due) else (today - row.due.date()).days
    if days <= 0:
        return ""
    return counted(days, "day") if days < 61 else counted(int(days / _DAYS_PER_MONTH), "month")
