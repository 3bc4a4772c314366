"""The last touches to text on its way to the browser: the clinic's date order, and no flags."""

import re
from typing import Any

import streamlit as st

from liverrisk.records.conventions import DateOrder

# A message that the command line shares names a flag only in brackets: "Give the date (--date)."
_FLAG = re.compile(r" \(--[a-z][^()]*\)")
_date_order = DateOrder.YEAR_FIRST


def use_date_order(order: DateOrder) -> None:
    """Set the order for all that is drawn from now on. A server has only one clinic."""
    global _date_order
    _date_order = order


def date_order() -> DateOrder:
    return _date_order


def as_shown(text: object) -> str:
    """Text for a widget that reads no Markdown. For one that does, `plain` calls this."""
    return _FLAG.sub("", _date_order.applied_to(str(text)))


def date_column() -> Any:
    """A dataframe's column of dates, which sorts by time and shows the clinic's order."""
    return st.column_config.DateColumn(format=_date_order.value)


def time_column() -> Any:
    """Like `date_column`, with the time of day."""
    return st.column_config.DatetimeColumn(format=f"{_date_order.value} HH:mm:ss")
