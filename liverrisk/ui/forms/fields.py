"""The kinds of field that a form can have.

Dates and numbers are text boxes that are read here. Streamlit's own widgets keep an invalid value
in the browser and send the earlier one, so what was saved would not be what was shown.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, time
from functools import partial
from typing import Any, TypeVar

import streamlit as st

from liverrisk.intake.cells.dates import EARLIEST
from liverrisk.ui.common.fragments import will_be_drawn_again
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.wording import as_shown, date_order
from liverrisk.ui.forms.draft import Draft, Entry, Part
from liverrisk.ui.forms.typed_values import TypingError, read_day, read_number, read_time

T = TypeVar("T")
Options = Mapping[T, str] | Sequence[T]
"""What a field offers to choose from: ids with their labels, or values that label themselves."""
_NOTHING = "\x00nothing"


class Fields:
    """Each method draws one field and returns its value, or `None` if it is empty or invalid.

    A field is known by its label, or by `name` where labels repeat or change. `value` is what it
    shows until a person touches it. Other keywords go to Streamlit's widget.
    """

    def __init__(self, draft: Draft, part: Part | None = None) -> None:
        self._draft, self._part = draft, part or Part()
        self.problems: list[str] = []
        """What stops the form from being saved. Each names its field."""

    def problem(self, label: str, reason: str) -> None:
        """Stop the form from being saved, for a reason that no single field can see."""
        self.problems.append(f"{label}: {reason}")

    def count_as_work(self, name: str, exists: bool) -> None:
        """Say whether there is unsaved work that no field holds, so that closing asks first."""
        self._entry(name, False, "work").value = exists

    def text(
        self,
        label: str,
        value: str | None = None,
        *,
        name: str | None = None,
        required: bool = False,
        multiline: bool = False,
        **widget: Any,
    ) -> str:
        """Draw a text box, and return its text without outer spaces: "" if it is empty."""
        entry = self._entry(name or label, value or "", "text")
        draw = st.text_area if multiline else partial(st.text_input, autocomplete="off")
        text = (draw(label, entry.widget_start, key=entry.widget_key, **widget) or "").strip()
        self._require(label, text or None, required)
        return text

    def number(
        self,
        label: str,
        value: float | None = None,
        *,
        low: float,
        high: float,
        whole: bool = False,
        **options: Any,
    ) -> float | None:
        """Draw a box for a number from `low` to `high`, inclusive.

        With `whole`, only an integer is taken, and an `int` is returned.
        """
        read = partial(read_number, low=low, high=high, whole=whole)
        shown = "" if value is None else str(float(value)).removesuffix(".0")
        number = self._typed(label, shown, read, "number", **options)
        return int(number) if whole and number is not None else number

    def day(
        self,
        label: str,
        value: date | None = None,
        *,
        latest: date,
        earliest: date = EARLIEST,
        **options: Any,
    ) -> date | None:
        """Draw a box for a date from `earliest` to `latest`, inclusive."""
        order = date_order()
        read = partial(read_day, earliest=earliest, latest=latest, order=order)
        options = {"placeholder": order.value, "icon": ":material/calendar_month:"} | options
        return self._typed(label, order.figures(value) if value else "", read, "day", **options)

    def time_of_day(self, label: str, value: time | None = None, **options: Any) -> time | None:
        shown = "" if value is None else f"{value:%H:%M}"
        return self._typed(label, shown, read_time, "time", placeholder="HH:MM", **options)

    def checkbox(
        self, label: str, value: bool = False, *, name: str | None = None, **widget: Any
    ) -> bool:
        entry = self._entry(name or label, bool(value), "checkbox")
        return bool(
            st.checkbox(as_shown(label), entry.widget_start, key=entry.widget_key, **widget)
        )

    def choice(
        self,
        label: str,
        options: Options[T],
        value: T | None = None,
        *,
        name: str | None = None,
        required: bool = False,
        **widget: Any,
    ) -> T | None:
        """Draw a row of buttons for choosing one of a few options, and return the chosen one."""
        labels = _labelled(options)
        entry = self._chooser(label, name, labels, value)
        chosen: T | None = st.segmented_control(
            label,
            list(labels),
            default=entry.widget_start if entry.widget_start in labels else None,
            format_func=lambda each: plain(labels[each]),
            key=entry.widget_key,
            **widget,
        )
        self._require(label, chosen, required)
        return chosen

    def select(
        self,
        label: str,
        options: Options[T],
        value: T | None = None,
        *,
        name: str | None = None,
        required: bool = False,
        placeholder: str = "Choose",
        **widget: Any,
    ) -> T | None:
        """Draw a select box, and return the chosen option's id.

        It never moves to another option when its options change.
        """
        labels: dict[Any, str] = _labelled(options)
        takes_new = bool(widget.get("accept_new_options"))
        entry = self._chooser(label, name, labels, value, takes_new=takes_new)
        start = entry.widget_start
        if takes_new and start is not None:
            labels.setdefault(start, str(start))
        if start in labels and not required:  # Streamlit cannot clear a box that starts filled.
            labels = {_NOTHING: placeholder} | labels
        ids = list(labels)
        widget.setdefault("filter_mode", "contains")
        chosen: T | None = st.selectbox(
            label,
            ids,
            ids.index(start) if start in labels else None,
            lambda each: labels.get(each, str(each)),
            key=entry.widget_key,
            placeholder=placeholder,
            **widget,
        )
        if chosen == _NOTHING:
            chosen = None
        self._require(label, chosen, required)
        return chosen

    def several(
        self,
        label: str,
        options: Options[T],
        values: Iterable[T] = (),
        *,
        name: str | None = None,
        **widget: Any,
    ) -> list[T]:
        """Draw a box in which any number of the options can be chosen, and return their ids."""
        labels = _labelled(options)
        entry = self._entry(name or label, list(values), "several", list(labels.items()))
        start = [each for each in entry.widget_start if each in labels]
        return st.multiselect(
            label, list(labels), start, labels.__getitem__, key=entry.widget_key, **widget
        )

    def _entry(self, name: str, offered: Any, kind: str, options: object = None) -> Entry:
        return self._draft.entry(self._part, name, offered, kind, options)

    def _chooser(
        self,
        label: str,
        name: str | None,
        labels: Mapping[Any, str],
        offered: Any,
        *,
        takes_new: bool = False,
    ) -> Entry:
        """The entry of a field with one choice. A choice that has left its options is a problem."""
        offered = offered if takes_new or offered in labels else None
        before = self._draft.entries.get((self._part, name or label))
        chosen = before.value if before and before.is_edited else None
        if before and not takes_new and chosen not in (None, _NOTHING) and chosen not in labels:
            before.value, before.has_lost_choice = None, True
        if before and before.has_lost_choice:
            before.has_lost_choice = will_be_drawn_again()
            gone = "what you chose has just been changed or removed. Choose again."
            self.problem(label, gone)
            st.warning(plain(f"{label}: {gone}"))
        return self._entry(name or label, offered, "choice", list(labels.items()))

    def _typed(
        self,
        label: str,
        shown: str,
        read: Callable[[str], T],
        kind: str,
        *,
        name: str | None = None,
        required: bool = False,
        width: Any = "stretch",
        **widget: Any,
    ) -> T | None:
        """Draw a text box and parse it with `read`. Text that cannot be read becomes a problem."""
        entry = self._entry(name or label, shown, kind)
        with st.container(width=width, gap="xxsmall"):
            typed = st.text_input(
                label, entry.widget_start, key=entry.widget_key, autocomplete="off", **widget
            )
            if not (text := (typed or "").strip()):
                self._require(label, None, required)
                return None
            try:
                return read(text)
            except TypingError as error:
                self.problem(label, str(error))
                st.markdown(f":small[:red[{plain(error)}]]")
                return None

    def _require(self, label: str, value: object, required: bool) -> None:
        """Add a problem if a required field is empty, unless the field has one already."""
        is_named = any(each.startswith(f"{label}: ") for each in self.problems)
        if required and value is None and not is_named:
            self.problem(label, "this is needed.")


def _labelled(options: Options[T]) -> dict[T, str]:
    """Label each option, numbering repeats, because the browser reports a choice by its label."""
    if not isinstance(options, Mapping):
        options = {each: _worded(each) for each in options}
    labels, times_used = {}, Counter[str]()
    for option, label in zip(options, map(as_shown, options.values()), strict=True):
        times_used[label] += 1
        labels[option] = label if times_used[label] == 1 else f"{label} ({times_used[label]})"
    return labels


def _worded(option: object) -> str:
    if isinstance(option, bool):
        return "yes" if option else "no"
    return str(option)
