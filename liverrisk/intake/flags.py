"""Command-line flags as answers to the questions that a file may raise."""

from collections.abc import Iterator, Sequence

from liverrisk.intake.analytes import analyte_named
from liverrisk.intake.columns import IGNORE, ROLES, answer_key
from liverrisk.intake.lab_rows import test_answer_key
from liverrisk.intake.questions import Answers, CellError
from liverrisk.intake.terms import read_event
from liverrisk.intake.text import key, quoted
from liverrisk.intake.units import known_conversion
from liverrisk.records.errors import RefusedError
from liverrisk.records.labs import Analyte

_MEASURES = {"follow_up": ("days", "months", "years"), "largest": ("mm", "cm")}


def answers_from_flags(
    dates: str | None,
    decimal: str | None,
    units: Sequence[str],
    columns: Sequence[str],
    tests: Sequence[str],
    events: Sequence[str],
) -> Answers:
    answers = {
        name: str(value) for name, value in (("dates", dates), ("decimal", decimal)) if value
    }
    try:
        for name, unit in _pairs(units):
            if name in _MEASURES:
                answers[f"unit:{name}"] = _one_of(unit, _MEASURES[name])
            else:
                known_conversion(_analyte(name), unit)
                answers[f"unit:{_analyte(name)}"] = unit
        for header, role in _pairs(columns):
            answers[answer_key(header)] = _one_of(role, ROLES)
        for name, test in _pairs(tests):
            answers[test_answer_key(name)] = IGNORE if test == IGNORE else str(_analyte(test))
        for code, event in _pairs(events):
            answers[f"event:{key(code)}"] = read_event(event)
    except CellError as error:
        raise RefusedError(str(error)) from error
    return answers


def _pairs(flags: Sequence[str]) -> Iterator[tuple[str, str]]:
    for flag in flags:
        name, _, value = flag.rpartition("=")
        if not name.strip() or not value.strip():
            raise CellError(f"{quoted(flag)} is not of the form NAME=VALUE.")
        yield name.strip(), value.strip()


def _analyte(name: str) -> Analyte:
    return analyte_named(name) or Analyte(_one_of(name, list(Analyte)))


def _one_of(value: str, options: Sequence[str]) -> str:
    for option in options:
        if key(option) == key(value):
            return option
    raise CellError(f"{quoted(value)} is not one of: {', '.join(options)}.")
