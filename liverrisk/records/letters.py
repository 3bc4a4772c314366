"""The templates from which recall letters are written."""

from dataclasses import dataclass
from enum import StrEnum

ENGLISH = "English"
"""The language of the built-in templates, and of a letter that has none in its patient's."""
TEMPLATE_PREFERENCE = "letter: "
"""What a template's name starts with among the registry's preferences."""


class Examination(StrEnum):
    """What a patient is asked to come for. Each has its own letter. The names are stored."""

    ULTRASOUND_AND_AFP = "Ultrasound and AFP"
    ULTRASOUND = "Ultrasound alone"
    EARLY_ULTRASOUND = "Early repeat ultrasound"
    SURVEILLANCE_CT_OR_MRI = "CT or MRI, in place of ultrasound"
    DIAGNOSTIC_CT_OR_MRI = "CT or MRI, to follow up a result"
    IMAGING_AFTER_TREATMENT = "CT or MRI, after treatment"
    REPEAT_AFP = "Repeat AFP"
    OTHER = "Any other appointment"


@dataclass(frozen=True, kw_only=True)
class Template:
    """The words of one letter in one language, with fields in braces, such as {name}.

    The body's {appointment} becomes one of the three passages, by how the booking stands.
    """

    test: str
    """What {test} becomes: the examination, as a patient would call it."""
    body: str
    to_book: str
    booked: str
    missed: str


TEMPLATE_LABELS = {
    "test": "The test, in the patient's words",
    "body": "The letter",
    "to_book": "If nothing is booked",
    "booked": "If it is booked",
    "missed": "If the booking was missed",
}
