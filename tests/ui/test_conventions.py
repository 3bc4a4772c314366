"""Dates and times as a clinic shows and types them."""

from datetime import date, time

import pytest

from liverrisk.records.cohort import FIELDS, in_units
from liverrisk.records.conventions import DateOrder, Units
from liverrisk.ui.common.wording import as_shown
from liverrisk.ui.forms.typed_values import TypingError, read_day, read_time


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("due 2026-03-14.", "due 14/03/2026."),
        ("(2026-03-14), 2026-04-01 09:30", "(14/03/2026), 01/04/2026 09:30"),
        ("“2026-03-14” is not a test", None),
        ("labs 2026-03-14.csv, /backups/2026-03-14/, ID A-2026-03-14, 2026-03-14-07", None),
        ("phone 5550-19-99", None),
    ],
)
def test_only_dates_are_reordered(text, shown):
    assert DateOrder.DAY_FIRST.applied_to(text) == (shown or text)


def test_a_typed_date_is_read_in_the_clinics_order_and_never_swapped():
    def read(text, order):
        return read_day(text, earliest=date.min, latest=date.max, order=order)

    assert read("01/02/2026", DateOrder.DAY_FIRST) == date(2026, 2, 1)
    assert read("01/02/2026", DateOrder.MONTH_FIRST) == read("2026-01-02", DateOrder.DAY_FIRST)
    with pytest.raises(TypingError, match="MM/DD/YYYY"):
        read("14/03/2026", DateOrder.MONTH_FIRST)


def test_typed_times():
    typed = ["9:30", "0930", "09.30", "2:15 pm", "2PM", "12 am", "14:15"]
    hours = [(9, 30), (9, 30), (9, 30), (14, 15), (14, 0), (0, 0), (14, 15)]
    assert list(map(read_time, typed)) == [time(*each) for each in hours]
    for wrong in ("2:15", "9", "24:00", "9:60", "13 pm", "soon"):
        with pytest.raises(TypingError):
            read_time(wrong)


def test_the_browser_is_shown_no_command_line_flag():
    assert as_shown("Give the date (--date), and import it.") == "Give the date, and import it."


def test_a_cohorts_bands_in_us_units():
    fields = in_units(FIELDS, Units.US)
    assert fields["bilirubin"].bands[:4] == ("<1", "1 to <2", "2 to <3", "≥3")
    assert (fields["albumin"].label, fields["albumin"].per) == ("Albumin, g/dL", 0.5)
