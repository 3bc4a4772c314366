"""A published score with the inputs that it used, or the reason that there is none."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from typing import Any

from liverrisk.records.findings import ENDS_RISK, Event
from liverrisk.records.history import History
from liverrisk.records.labs import Analyte, Lab
from liverrisk.records.patient import DETAILS, SHORT_LIVED, Patient, Sex, detail_text
from liverrisk.records.policy import Policy

YEAR_DAYS = 365
ADULT_YEARS = 18


class Purpose(StrEnum):
    FUTURE_HCC = "Risk of future HCC"
    HCC_NOW = "Chance that HCC is present now"
    FIBROSIS = "Fibrosis, fat and portal pressure"
    FUNCTION = "Liver function"


@dataclass(frozen=True)
class Input:
    label: str
    value: str
    day: date | None = None


@dataclass(frozen=True)
class Result:
    value: float
    group: str | None = None
    meaning: str = ""
    comparator: str | None = None
    """Set when an input was only a limit, which makes the score one too."""


class NotComputableError(Exception):
    """An input is missing, stale or unusable."""


class NotApplicableError(NotComputableError):
    """The patient is outside the score's population."""


@dataclass
class Inputs:
    """Hands a formula its inputs, and keeps a list of them."""

    history: History
    policy: Policy
    max_age_days: int
    used: list[Input] = field(default_factory=list)

    @property
    def patient(self) -> Patient:
        return self.history.patient

    def require(self, condition: object, population: str) -> None:
        if not condition:
            raise NotApplicableError(population)

    def age_years(self, youngest: int = ADULT_YEARS, oldest: int | None = None) -> int:
        age = self.patient.age_years(self.history.day)
        if age is None:
            raise NotComputableError("The date of birth is not recorded.")
        span = f"{youngest} to {oldest}" if oldest else f"{youngest} and over"
        self.require(youngest <= age <= (oldest or age), f"It is for ages {span}.")
        self.used.append(Input("Age", f"{age} years"))
        return age

    def male(self) -> bool:
        return self.detail("sex") is Sex.MALE

    def detail(self, name: str) -> Any:
        value, label = getattr(self.patient, name), DETAILS[name].label
        if value is None:
            raise NotComputableError(f"Not recorded: {label}.")
        since = next(each.date for each in reversed(self.history.details) if each.field == name)
        if name in SHORT_LIVED and since and (self.history.day - since).days > YEAR_DAYS:
            raise NotComputableError(f"Over {YEAR_DAYS} days old: {label} ({since}).")
        self.used.append(Input(label, str(detail_text(value)), since))
        return value

    def labs(self, *analytes: Analyte) -> list[float]:
        """Exact values."""
        results = self.results(*analytes)
        for lab in results:
            if lab.comparator:
                raise NotComputableError(f"{lab.analyte.label} is {lab.text}, not an exact value.")
        return [lab.value for lab in results]

    def results(self, *analytes: Analyte) -> list[Lab]:
        """The latest of each. All that are wanting are named at once."""
        latest = {each: next(reversed(self.history.results(each)), None) for each in analytes}
        missing = [analyte.label for analyte, lab in latest.items() if lab is None]
        found = [lab for lab in latest.values() if lab]
        stale = [
            f"{lab.analyte.label} ({lab.date})"
            for lab in found
            if (self.history.day - lab.date).days > self.max_age_days
        ]
        conflicting = [f"{lab.analyte.label} ({lab.date})" for lab in found if lab.conflicting]
        # A zero can only be a confirmed entry error, and would be divided by or logged.
        zero = [lab.analyte.label for lab in found if lab.value == 0 < lab.analyte.plausible[0]]
        problems = {
            "No result": missing,
            f"Over {self.max_age_days} days old": stale,
            "Two different results": conflicting,
            "Zero": zero,
        }
        if any(problems.values()):
            raise NotComputableError(
                " ".join(
                    f"{what}: {', '.join(names)}." for what, names in problems.items() if names
                )
            )
        self.used += [Input(lab.analyte.label, lab.text, lab.date) for lab in found]
        return found


@dataclass(frozen=True)
class Rule:
    key: str
    name: str
    purpose: Purpose
    population: str
    source: str
    formula: Callable[[Inputs], Result]
    decimals: int = 0
    max_age_days: int = YEAR_DAYS

    def apply(self, history: History, policy: Policy) -> "Score":
        inputs = Inputs(history, policy, self.max_age_days)
        try:
            about_hcc = self.purpose in (Purpose.FUTURE_HCC, Purpose.HCC_NOW)
            for end in history.outcomes:
                if end.event in ENDS_RISK and (about_hcc or end.event is not Event.HCC):
                    raise NotApplicableError(f"It does not apply after {end.event} ({end.date}).")
            return Score(self, self.formula(inputs), inputs=tuple(inputs.used))
        except NotComputableError as error:
            return Score(self, None, str(error), not isinstance(error, NotApplicableError))


@dataclass(frozen=True)
class Score:
    rule: Rule
    result: Result | None
    reason: str | None = None
    applies: bool = True
    inputs: tuple[Input, ...] = ()

    @property
    def text(self) -> str:
        if self.result is None:
            return "cannot assess" if self.applies else "does not apply"
        return f"{self.result.comparator or ''}{self.result.value:.{self.rule.decimals}f}"

    @property
    def text_with_group(self) -> str:
        return (
            f"{self.text} {self.result.group}" if self.result and self.result.group else self.text
        )
