"""A published score with the inputs that it used, or the reason that there is none."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from typing import Any

from liverrisk.clinical.diagnoses.details import UNGRADED, is_ungraded
from liverrisk.clinical.endpoints import transplant_or_death
from liverrisk.clinical.scores.at_risk import why_hcc_is_no_question
from liverrisk.records.conventions import Units
from liverrisk.records.facts.labs import Analyte, Lab
from liverrisk.records.facts.patient import DETAILS, SHORT_LIVED, Patient, Sex, detail_text
from liverrisk.records.history import History
from liverrisk.records.policy import Policy
from liverrisk.records.rounding import decimals_to_show

YEAR_DAYS = 365
ADULT_YEARS = 18


class Purpose(StrEnum):
    """The clinical question that a score answers."""

    FUTURE_HCC = "Risk of future HCC"
    HCC_NOW = "Chance that HCC is present now"
    FIBROSIS = "Fibrosis, fat and portal pressure"
    FUNCTION = "Liver function"


@dataclass(frozen=True)
class Input:
    """One value that a score used, as it is shown, with its date if it has one."""

    label: str
    value: str
    day: date | None = None
    lab: Lab | None = None

    def value_in(self, units: Units) -> str:
        return self.lab.text_in(units) if self.lab else self.value


@dataclass(frozen=True)
class Result:
    """What a score's formula gives: the number, any risk group, and what it means in words."""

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
    """Gives a score's formula its values from a patient's history, and lists them in `used`.

    Asking for one that is missing, stale or unusable raises `NotComputableError`.
    """

    history: History
    policy: Policy
    max_age_days: int
    used: list[Input] = field(default_factory=list)

    @property
    def patient(self) -> Patient:
        return self.history.patient

    def require(self, condition: object, population: str) -> None:
        """Unless the condition holds, raise `NotApplicableError` with `population` as its text."""
        if not condition:
            raise NotApplicableError(population)

    def age_years(self, youngest: int = ADULT_YEARS, oldest: int | None = None) -> int:
        """The patient's age. Outside the range given, the score does not apply."""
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
        """The value of a `Patient` field, which must be recorded and, if short-lived, recent."""
        value, label = getattr(self.patient, name), DETAILS[name].label
        if value is None:
            raise NotComputableError(f"Not recorded: {label}.")
        since = next(each.date for each in reversed(self.history.details) if each.field == name)
        if name in SHORT_LIVED and since and (self.history.day - since).days > YEAR_DAYS:
            raise NotComputableError(f"Over {YEAR_DAYS} days old: {label} ({since}).")
        text = UNGRADED if is_ungraded(self.history, name) else str(detail_text(value))
        self.used.append(Input(label, text, since))
        return value

    def labs(self, *analytes: Analyte) -> list[float]:
        """The latest value of each test, which must be exact and not a "<" or ">" limit."""
        results = self.results(*analytes)
        for lab in results:
            if lab.comparator:
                shown = lab.text_in(self.policy.units)
                raise NotComputableError(f"{lab.analyte.label} is {shown}, not an exact value.")
        return [lab.value for lab in results]

    def results(self, *analytes: Analyte) -> list[Lab]:
        """The latest result of each test.

        One error names all that are missing, stale, disputed or an implausible zero.
        """
        latest = {each: next(reversed(self.history.results(each)), None) for each in analytes}
        absent = [analyte for analyte, lab in latest.items() if lab is None]
        unreliable = {lab.analyte for lab in self.history.unreliable_labs}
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
            "No result": [each.label for each in absent if each not in unreliable],
            "No reliable result": [each.label for each in absent if each in unreliable],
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
        self.used += [Input(lab.analyte.label, lab.text, lab.date, lab) for lab in found]
        return found


@dataclass(frozen=True)
class Rule:
    """The definition of a published score: its formula, whom it is for, and its source."""

    key: str
    name: str
    purpose: Purpose
    population: str
    source: str
    formula: Callable[[Inputs], Result]
    decimals: int = 0
    cut_offs: tuple[float, ...] = ()
    """The limits of its groups. A score is shown with more decimals rather than rounded to one."""
    max_age_days: int = YEAR_DAYS
    """The age of the oldest laboratory result that it accepts."""
    wording: str = "{value}, {group}"
    """How a result that has a group is said."""

    def apply(self, history: History, policy: Policy) -> "Score":
        """Calculate the score for a patient. If that cannot be done, the `Score` says why."""
        inputs = Inputs(history, policy, self.max_age_days)
        try:
            if self.purpose in (Purpose.FUTURE_HCC, Purpose.HCC_NOW):
                if reason := why_hcc_is_no_question(history):
                    raise NotApplicableError(reason)
            elif end := transplant_or_death(history):
                raise NotApplicableError(f"It does not apply after {end.event} ({end.date_text}).")
            return Score(self, self.formula(inputs), inputs=tuple(inputs.used))
        except NotComputableError as error:
            return Score(self, None, str(error), not isinstance(error, NotApplicableError))


@dataclass(frozen=True)
class Score:
    """A rule applied to one patient: the result and its inputs, or the reason for having none."""

    rule: Rule
    result: Result | None
    reason: str | None = None
    applies: bool = True
    """False if the patient is outside the rule's population, rather than short of an input."""
    inputs: tuple[Input, ...] = ()

    @property
    def text(self) -> str:
        """The value as it is shown, or else "cannot assess" or "does not apply"."""
        if self.result is None:
            return "cannot assess" if self.applies else "does not apply"
        value = self.result.value
        decimals = decimals_to_show(value, self.rule.decimals, cut_offs=self.rule.cut_offs)
        return f"{self.result.comparator or ''}{value:.{decimals}f}"

    @property
    def text_with_group(self) -> str:
        """The value with its group, as a clinician would say it: "A (5 points)"."""
        if not (self.result and self.result.group):
            return self.text
        return self.rule.wording.format(value=self.text, group=self.result.group)
