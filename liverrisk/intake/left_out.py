"""How a reader reports what it did not turn into a record, so that nothing goes uncounted."""

from dataclasses import dataclass
from enum import StrEnum


class LeftOutRule(StrEnum):
    """Why something is left out on purpose. The value is stored, and the label is shown."""

    UNKNOWN_TEST = "unknown_test"
    IGNORED_TEST = "ignored_test"
    OTHER_TEST = "other_test"
    NOT_BLOOD = "not_blood"
    OTHER_EXAMINATION = "other_examination"
    OTHER_DIAGNOSIS = "other_diagnosis"
    NOT_A_DIAGNOSIS = "not_a_diagnosis"
    PENDING = "pending"
    REPEATED = "repeated"
    NO_RESULT = "no_result"
    NOTHING_TO_DELETE = "nothing_to_delete"
    OTHER_MESSAGE = "other_message"
    OTHER_PATIENT = "other_patient"
    NOT_PRODUCTION = "not_production"
    OTHER_FILE = "other_file"

    @property
    def label(self) -> str:
        """The rule in words, to show to a user."""
        return _LABELS[self]


_LABELS = {
    LeftOutRule.UNKNOWN_TEST: "A test that was not known when it arrived",
    LeftOutRule.IGNORED_TEST: "A test that this clinic does not use",
    LeftOutRule.OTHER_TEST: "Not one of the liver tests",
    LeftOutRule.NOT_BLOOD: "Not measured in blood",
    LeftOutRule.OTHER_EXAMINATION: "A scan of something other than the liver",
    LeftOutRule.OTHER_DIAGNOSIS: "A diagnosis or medicine that does not bear on the liver",
    LeftOutRule.NOT_A_DIAGNOSIS: "Suspected, ruled out or entered in error",
    LeftOutRule.PENDING: "No result yet",
    LeftOutRule.REPEATED: "Cancelled, then repeated",
    LeftOutRule.NO_RESULT: "Holds no result",
    LeftOutRule.NOTHING_TO_DELETE: "Deletes a result that is not in the registry",
    LeftOutRule.OTHER_MESSAGE: "A kind of message or document that is not read",
    LeftOutRule.OTHER_PATIENT: "The details of someone who is not in the registry",
    LeftOutRule.NOT_PRODUCTION: "A training or debugging message",
    LeftOutRule.OTHER_FILE: "Not a table, a message, a report or a liver scan",
}


@dataclass(frozen=True)
class LeftOut:
    """Part of a file that a rule leaves out."""

    rule: LeftOutRule
    name: str
    """What kind of thing it is, such as "ADT^A08" or "Potassium". Never a patient's details."""
    count: int = 1


@dataclass(frozen=True)
class Notice:
    """Part of a file that cannot be stored, and stays listed until a person has dealt with it."""

    where: str
    """Such as "message 3"; empty for the file as a whole."""
    reason: str
    patient_id: str = ""
    """Whom it is about, as in a `patient_id` cell, so that erasing them removes it."""
    count: int = 1
    """How many results it stands for. Zero if they are all counted elsewhere."""
    former_id: str | None = None
    """If it tells of a merge, the `patient_id` cell of the record that was merged into theirs."""
