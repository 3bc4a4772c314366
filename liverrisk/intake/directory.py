"""Whose row or image this is. Patients are matched by id alone, never by name."""

from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

from liverrisk.intake.questions import CellError
from liverrisk.intake.text import quoted
from liverrisk.records.patient import id_key

EITHER = " ~ "
"""Joins the record numbers of a message that gives several, as from two hospitals."""


@dataclass(frozen=True)
class Identity:
    patient_id: str
    name: str | None = None
    birth_date: date | None = None
    sex: str | None = None
    nominal_dates: bool = False


@dataclass
class Directory:
    """The registry's patients, and those that this import adds."""

    people: dict[str, Identity] = field(default_factory=dict)
    """By `id_key`. A merged duplicate's id leads to the patient that it is part of."""
    chosen: str | None = None
    """The one patient that the import is meant for, if it is."""

    def find(self, patient_id: str) -> Identity:
        known = set(
            filter(None, (self.people.get(id_key(each)) for each in patient_id.split(EITHER)))
        )
        if len(known) > 1:
            raise CellError(f"It carries the ids of several patients: {quoted(patient_id)}.")
        patient_id = known.pop().patient_id if known else patient_id
        self.check_chosen(patient_id)
        if person := self.people.get(id_key(patient_id)):
            return person
        hint = "Add the patient first."
        if similar := self._without_zeros.get(id_key(patient_id).lstrip("0")):
            hint = f"There is {quoted(similar)}: a spreadsheet may have dropped leading zeros."
        raise CellError(f"Patient {quoted(patient_id)} is not in the registry. {hint}")

    def spelling(self, patient_id: str) -> str:
        """The id under which to file a patient who may be new."""
        self.check_chosen(patient_id)
        if person := self.people.get(id_key(patient_id)):
            return person.patient_id
        if similar := self._without_zeros.get(id_key(patient_id).lstrip("0")):
            raise CellError(
                f"Patient {quoted(patient_id)} differs from {quoted(similar)} only in leading "
                "zeros, which spreadsheets drop. If they are two people, add this one by hand."
            )
        return patient_id

    def check_chosen(self, patient_id: str) -> None:
        if self.chosen is not None and self._own_key(patient_id) != self._own_key(self.chosen):
            raise CellError(
                f"It belongs to patient {quoted(patient_id)}, "
                f"not to the chosen patient {quoted(self.chosen)}."
            )

    def add(self, people: list[Identity]) -> None:
        for person in people:
            self.people.setdefault(id_key(person.patient_id), person)
        self.__dict__.pop("_without_zeros", None)

    def _own_key(self, patient_id: str) -> str:
        person = self.people.get(id_key(patient_id))
        return id_key(person.patient_id if person else patient_id)

    @cached_property
    def _without_zeros(self) -> dict[str, str]:
        return {key.lstrip("0"): person.patient_id for key, person in self.people.items()}


def check_same_person(person: Identity, birth_date: date | None, sex: str | None) -> None:
    for what, given, known in (
        ("date of birth", birth_date, person.birth_date),
        ("sex", sex, person.sex),
    ):
        if given and known and given != known:
            raise CellError(
                f"The {what} ({given}) is not that of patient {quoted(person.patient_id)} "
                f"({known}). Check that it is the same person, or edit the patient."
            )
