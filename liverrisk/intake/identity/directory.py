"""Decide which patient a row, message or image belongs to.

Patients are found by their identifiers alone. A name, a date of birth or a sex never makes a match,
but stops one if it disagrees with the registry. What a record says about its patient is its
`Claim`.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property

from liverrisk.intake.cells.text import quoted
from liverrisk.intake.identity.issuers import Fit, Issuers, PatientNumber, patient_numbers
from liverrisk.intake.identity.names import is_placeholder, names_agree
from liverrisk.intake.questions import CellError
from liverrisk.records.facts.patient import id_key
from liverrisk.records.imports.accounts import Fault
from liverrisk.records.imports.identity import Alias, Claim, ErasedIds

ERASED_PATIENT = (
    "It is about a patient who was erased, so nothing of it was kept. An administrator can lift "
    "the erasure."
)
_INDEXES = ("_without_zeros", "_born_on")
_DUMMY_DIGITS = re.compile(r"0*|(\d)\1{4,}")
"""What is typed when a number is not known: "none", "000" or "9999999999"."""


class ErasedError(CellError):
    """The record is an erased patient's. Nothing of it may be kept, so the text names nobody."""

    def __init__(self) -> None:
        super().__init__(ERASED_PATIENT, fault=Fault.ERASED_PATIENT)


class DisputedError(CellError):
    """The record has a patient's id but not their details, so it may be someone else's."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason, fault=Fault.IDENTITY_IN_DOUBT)


@dataclass(frozen=True)
class Identity:
    """What is known of who a patient is, against which incoming records are checked."""

    patient_id: str
    name: str | None = None
    birth_date: date | None = None
    sex: str | None = None
    nominal_dates: bool = False
    """The patient came from a research cohort with no dates, so their dates are stand-ins."""
    other_names: tuple[str, ...] = ()
    first_record: date | None = None
    """The date of the earliest record, for a patient whose date of birth is not known."""
    merged: bool = False
    """Another record has been merged into this one."""


@dataclass(frozen=True)
class Match:
    """The patient whom a record belongs to, and the id by which it named them."""

    person: Identity
    came_under: str
    """The `id_key` of the record that was named: the patient's own, or a merged duplicate's."""


@dataclass
class Directory:
    """Finds a record's patient, among the registry's and those that this import adds."""

    people: dict[str, Identity] = field(default_factory=dict)
    """The patients, by `id_key`. A merged duplicate's id leads to the patient it is part of."""
    chosen: str | None = None
    """The id of the one patient that the import is meant for; `None` if it may be anyone's."""
    holders: dict[str, str] = field(default_factory=dict)
    """For the `Alias.key` of each further number in the registry, the `id_key` that holds it."""
    issuers: Issuers = field(default_factory=Issuers)
    erased: ErasedIds = field(default_factory=ErasedIds)
    new_aliases: dict[Alias, set[str]] = field(default_factory=dict)
    """The further numbers that this import gives, each with the `id_key`s that it came beside."""
    files_came_under: dict[str, str] = field(default_factory=dict)
    """For the fingerprint of each image of a merged patient, the `id_key` that it carried."""
    deaths: dict[str, date | None] = field(default_factory=dict)
    """By patient id, the day of each recorded death, or `None` where that is not known."""

    def for_looking_up(self) -> "Directory":
        """A copy for any patient, so that this one learns nothing from what is looked up in it."""
        indexes = {name: getattr(self, name) for name in _INDEXES}
        copy = replace(self, chosen=None, new_aliases={}, issuers=deepcopy(self.issuers))
        copy.__dict__.update(indexes)
        return copy

    def identify(self, claim: Claim) -> Identity:
        """The patient that a record is about. Raises `CellError` if that is in any doubt."""
        return self.match(claim).person

    def match(self, claim: Claim) -> Match:
        """Find a record's patient, and note any further numbers that the record gives for them.

        Raises `CellError` if the patient is unknown, erased or not the chosen one, or if their
        details differ from the record's.
        """
        numbers = patient_numbers(claim.identifiers)
        own, keys = self._look_up(numbers)
        if not keys:
            raise self._not_found(claim, own, numbers)
        person = self.people[keys[0]]
        self.check_chosen(person.patient_id)
        check_same_person(person, claim)
        self.note_aliases(keys[0], claim)
        return Match(person, keys[0])

    def match_file(self, claim: Claim, fingerprints: Iterable[str]) -> Identity:
        """Find the patient whom images belong to, and note which id a merged patient's carried."""
        match = self.match(claim)
        if match.person.merged:
            self.files_came_under |= dict.fromkeys(fingerprints, match.came_under)
        return match.person

    def listed(self, claim: Claim) -> Match:
        """The patient in a row of a patient list, who may be new. The caller compares details."""
        numbers = patient_numbers(claim.identifiers)
        own, keys = self._look_up(numbers, may_be_new=True)
        if keys:
            person = self.people[keys[0]]
            if own and not self._key_of(own[0].value):
                raise CellError(
                    f"The ID {quoted(own[0].value)} is new, but another of the row's numbers "
                    f"belongs to patient {quoted(person.patient_id)}.",
                    fault=Fault.IDENTITY_IN_DOUBT,
                )
            self.check_chosen(person.patient_id)
            return Match(person, keys[0])
        if not own:
            raise self._not_found(claim, own, numbers)
        patient_id = own[0].value
        self.check_chosen(patient_id)
        if similar := self._without_zeros.get(id_key(patient_id).lstrip("0")):
            raise CellError(
                f"Patient {quoted(patient_id)} differs from {quoted(similar)} only in leading "
                "zeros, which spreadsheets drop. If they are two people, add this one by hand.",
                fault=Fault.IDENTITY_IN_DOUBT,
            )
        return Match(Identity(patient_id), id_key(patient_id))

    def who_may_be(self, claim: Claim) -> Identity | None:
        """A patient whom a record could be about, or `None` if it is plainly a stranger's.

        It decides what a feed collects, and never where that is filed. So it is generous: an ID in
        doubt will do, and so will a name with its date of birth beside an ID that was mistyped.
        """
        numbers = patient_numbers(claim.identifiers)
        try:
            own, keys = self._look_up(numbers)
            keys += filter(
                None, (self._without_zeros.get(id_key(e.value).lstrip("0")) for e in own)
            )
        except ErasedError:
            return None
        except CellError:
            keys = [key for e in numbers if (key := self._key_of(e.value) or self._holder_of(e))]
        if keys:
            return self.find(keys[0])
        if not claim.birth_date or is_placeholder(claim.name):
            return None
        named = (e for e in self._born_on.get(claim.birth_date, ()) if not is_placeholder(e.name))
        return next((each for each in named if not conflicts(each, claim)), None)

    def check_not_erased(self, claim: Claim) -> None:
        """Raise `ErasedError` if the record is about an erased patient.

        This is for a record that may be set aside before anyone asks whose it is.
        """
        try:
            self._look_up(patient_numbers(claim.identifiers))
        except ErasedError:
            raise
        except CellError:
            return  # Any other doubt is raised when the record is matched.

    def find(self, patient_id: str) -> Identity:
        """Look up a patient by an id that has been matched already."""
        return self.people[id_key(patient_id)]

    def check_chosen(self, patient_id: str) -> None:
        """Raise `CellError` if the import is meant for one patient, and this is another."""
        if self.chosen is not None and self._own_key(patient_id) != self._own_key(self.chosen):
            raise CellError(
                f"It belongs to patient {quoted(patient_id)}, "
                f"not to the chosen patient {quoted(self.chosen)}.",
                fault=Fault.IDENTITY_IN_DOUBT,
            )

    def add(self, people: Iterable[Identity]) -> None:
        """Add new patients, and replace what is known of the others."""
        by_id = {person.patient_id: person for person in people}
        self.people = {key: by_id.get(old.patient_id, old) for key, old in self.people.items()}
        self.people |= {id_key(patient_id): person for patient_id, person in by_id.items()}
        for index in _INDEXES:
            self.__dict__.pop(index, None)

    def note_aliases(self, key: str, claim: Claim) -> None:
        """Add a claim's national and other hospitals' numbers to `new_aliases`, under `key`.

        `key` is the `id_key` that they came beside. Dummy numbers are passed over.
        """
        for number in patient_numbers(claim.identifiers):
            is_foreign = number.fit is Fit.RECORD and number.series not in {"", *self.issuers.ours}
            is_dummy = _DUMMY_DIGITS.fullmatch(re.sub(r"\D", "", number.value))
            if (is_foreign or number.fit is Fit.NATIONAL) and not is_dummy:
                self.new_aliases.setdefault(number.alias, set()).add(key)

    def hold_new_aliases(self, new_keys: set[str]) -> None:
        """Let the further numbers of these new patients find them in the rest of the import.

        A number that came beside two patients finds neither.
        """
        owners: dict[str, set[str]] = defaultdict(set)
        for alias, keys in self.new_aliases.items():
            owners[alias.key] |= keys
        for alias_key, keys in owners.items():
            if len(keys) == 1 and keys <= new_keys:
                self.holders.setdefault(alias_key, next(iter(keys)))

    def _look_up(
        self, numbers: Sequence[PatientNumber], *, may_be_new: bool = False
    ) -> tuple[list[PatientNumber], list[str]]:
        """Which numbers are the clinic's, and the `id_key`s of the one patient that any finds."""
        held = [key for each in numbers if (key := self._holder_of(each))]
        try:
            own = self.issuers.own_numbers(
                numbers, lambda value: may_be_new or bool(self._key_of(value))
            )
        except CellError:
            if not held:
                raise
            own = []
        keys = [key for each in own if (key := self._key_of(each.value))]
        if not keys and self._is_erased(own, numbers):
            raise ErasedError
        keys += held
        patient_ids = sorted({self.people[key].patient_id for key in keys})
        if len(patient_ids) > 1:
            whose = " and ".join(map(quoted, patient_ids))
            raise CellError(
                f"It carries the ids of several patients: {whose}.", fault=Fault.IDENTITY_IN_DOUBT
            )
        return own, keys

    def _key_of(self, own_number: str) -> str | None:
        """The `id_key` that one of the clinic's own numbers leads to, if any."""
        key = id_key(own_number)
        return key if key in self.people else self.holders.get(key)

    def _holder_of(self, number: PatientNumber) -> str | None:
        """The `id_key` of the patient who has this national or other issuer's number, if any."""
        if number.fit is Fit.NATIONAL:  # Some clinics use the national number as their ID.
            digits = number.alias.key.rpartition("\n")[2]
            as_id = self._key_of(number.value) or self._key_of(digits)
            return self.holders.get(number.alias.key) or as_id
        return self.holders.get(number.alias.key) if number.series else None

    def _is_erased(self, own: Sequence[PatientNumber], numbers: Sequence[PatientNumber]) -> bool:
        """Whether any of the numbers was an erased patient's.

        A number counts as the clinic's unless it is known to be another issuer's.
        """
        may_be_own = own or [each for each in numbers if each.series not in self.issuers.others]
        keys = [id_key(each.value) for each in may_be_own]
        keys += [each.alias.key for each in numbers if each.series or each.fit is Fit.NATIONAL]
        return any(key in self.erased for key in keys)

    def _not_found(
        self, claim: Claim, own: Sequence[PatientNumber], numbers: Sequence[PatientNumber]
    ) -> CellError:
        """The error that says why a record matched nobody, and what to do about it."""
        if not claim.identifiers:
            return CellError("There is no patient id.", fault=Fault.NO_PATIENT_ID)
        if not numbers:
            types = ", ".join(sorted({each.type or each.issuer for each in claim.identifiers}))
            return CellError(
                f"It has no patient id, only an account, visit or insurance number ({types}).",
                fault=Fault.NO_PATIENT_ID,
            )
        if not own:
            return CellError(
                f"Patient {' and '.join(map(str, numbers))} is not in the registry. Add the "
                "patient first, or add this number to their identifiers.",
                fault=Fault.UNKNOWN_PATIENT,
            )
        patient_id = own[0].value
        self.check_chosen(patient_id)
        hint = "Add the patient first."
        if similar := self._without_zeros.get(id_key(patient_id).lstrip("0")):
            hint = f"There is {quoted(similar)}: a spreadsheet may have dropped leading zeros."
        return CellError(
            f"Patient {quoted(patient_id)} is not in the registry. {hint}",
            fault=Fault.UNKNOWN_PATIENT,
        )

    def _own_key(self, patient_id: str) -> str:
        """The `id_key` of the patient's main id, even when given a merged duplicate's."""
        person = self.people.get(id_key(patient_id))
        return id_key(person.patient_id if person else patient_id)

    @cached_property
    def _born_on(self) -> dict[date, list[Identity]]:
        """The patients who have a date of birth, by that date."""
        born = defaultdict(list)
        for person in self.people.values():
            if person.birth_date:
                born[person.birth_date].append(person)
        return born

    @cached_property
    def _without_zeros(self) -> dict[str, str]:
        """Patients' ids, by their `id_key` without its leading zeros."""
        return {key.lstrip("0"): person.patient_id for key, person in self.people.items()}


def conflicts(person: Identity, claim: Claim) -> list[tuple[str, str, str]]:
    """Where a record differs from a patient, as (detail, record's value, patient's value)."""
    found = []
    if not any(names_agree(claim.name, name) for name in (person.name, *person.other_names)):
        found.append(("name", quoted(claim.name or ""), quoted(person.name or "")))
    for what, given, known in (
        ("date of birth", claim.birth_date, person.birth_date),
        ("sex", claim.sex, person.sex),
    ):
        if given and known and given != known:
            found.append((what, str(given), str(known)))
    return found


def check_same_person(person: Identity, claim: Claim) -> None:
    """Raise `CellError`, showing both sides, if the record's name, birth date or sex differs."""
    if differences := conflicts(person, claim):
        sentences = [
            f"The {what} ({given}) is not that of patient {quoted(person.patient_id)} ({known})."
            for what, given, known in differences
        ]
        advice = "Check that it is the same person, or edit the patient."
        if [what for what, _, _ in differences] == ["name"]:
            advice = (
                "If it is the same person, edit their name, or add this one to their identifiers."
            )
        raise DisputedError(" ".join([*sentences, advice]))


def complete_identity(person: Identity, claim: Claim) -> Identity:
    """The patient, with whatever the claim says that was not known."""
    return replace(
        person,
        name=(claim.name or person.name) if is_placeholder(person.name) else person.name,
        birth_date=person.birth_date or claim.birth_date,
        sex=person.sex or claim.sex,
    )
