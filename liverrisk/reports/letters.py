"""Write a recall letter from a template. A letter gives no result: those are for a conversation."""

import re
from datetime import date, time

import nameparser

from liverrisk.clinical.surveillance.steps import Step
from liverrisk.records.conventions import DateOrder
from liverrisk.records.errors import RefusedError
from liverrisk.records.facts.patient import Patient
from liverrisk.records.letters import ENGLISH, TEMPLATE_LABELS, Examination, Template
from liverrisk.records.policy import Policy

FIELDS = {
    "name": "the patient's name",
    "id": "their ID",
    "test": "the test",
    "appointment": "one of the three passages",
    "due": "the date by which it is due, unless that has passed",
    "date": "the booking's day",
    "time": "its time",
    "place": "its place",
    "clinic": "the clinic's name",
}
"""What may stand in braces. A line whose field has no value is left out."""
_FIELD = re.compile(r"\{([^{}]*)\}")
_ADDRESS_BREAK = re.compile(r", (?![A-Z]{2}\b)")
"""Between an address's lines, though not before a state, as in "Boston, MA 02115"."""
_LONGEST_PART = 3000
_WHY_ROUTINE = (
    "These checks look for changes in the liver early, when they are easiest to treat. They matter "
    "even when you feel well."
)
_WHY_FOLLOW_UP = "It is important that you come, even if you feel well."
_TESTS = {
    Examination.ULTRASOUND_AND_AFP: ("your regular liver ultrasound and blood test", _WHY_ROUTINE),
    Examination.ULTRASOUND: ("your regular liver ultrasound", _WHY_ROUTINE),
    Examination.EARLY_ULTRASOUND: ("a repeat ultrasound of your liver", _WHY_FOLLOW_UP),
    Examination.SURVEILLANCE_CT_OR_MRI: ("a CT or MRI scan of your liver", _WHY_ROUTINE),
    Examination.DIAGNOSTIC_CT_OR_MRI: ("a CT or MRI scan of your liver", _WHY_FOLLOW_UP),
    Examination.IMAGING_AFTER_TREATMENT: (
        "a CT or MRI scan of your liver",
        f"The scan shows how well your treatment has worked. {_WHY_FOLLOW_UP}",
    ),
    Examination.REPEAT_AFP: ("a repeat blood test", _WHY_FOLLOW_UP),
    Examination.OTHER: ("a further appointment about your liver", _WHY_FOLLOW_UP),
}


def built_in_template(examination: Examination) -> Template:
    """The English letter that is used until the clinic saves its own."""
    test, why = _TESTS[examination]
    return Template(
        test=test,
        body=f"Our reference: {{id}}\n\nDear {{name}},\n\n{{appointment}}\n\n{why}\n\n"
        "Yours sincerely,\n\n{clinic}",
        to_book="You are due for {test}. Please contact us to arrange it.\n"
        "It should be done by {due}.",
        booked="We have booked {test}.\n\nDate: {date}\nTime: {time}\nPlace: {place}\n\n"
        "Please contact us if you cannot come.",
        missed="We had booked {test} for {date}, and have no record that it took place. Please "
        "contact us to arrange a new date.",
    )


def check_template(template: Template) -> None:
    """Refuse a template with an unknown field, or whose letters could lack what they must say."""
    for part, label in TEMPLATE_LABELS.items():
        text = getattr(template, part)
        if not text.strip() or len(text) > _LONGEST_PART:
            raise RefusedError(f"{label}: write from 1 to {_LONGEST_PART:,} characters.")
        if set(_FIELD.sub("", text)) & set("{}"):
            raise RefusedError(f"{label}: a brace is not one of a pair.")
        allowed = _fields_allowed(part)
        if unknown := [name for name in _FIELD.findall(text) if name not in allowed]:
            offered = ", ".join(f"{{{name}}}" for name in allowed) or "none"
            raise RefusedError(
                f"{label}: {{{unknown[0]}}} is not a field here. Those that are: {offered}."
            )
    for part, name in (("body", "appointment"), ("booked", "date")):
        lines = [line for line in getattr(template, part).splitlines() if f"{{{name}}}" in line]
        if not lines:
            raise RefusedError(f"{TEMPLATE_LABELS[part]}: it needs {{{name}}}.")
        if any({"due", "time", "place"}.intersection(_FIELD.findall(line)) for line in lines):
            raise RefusedError(
                f"{TEMPLATE_LABELS[part]}: put {{time}} and {{place}} on lines apart from "
                f"{{{name}}}, since a line is left out when its field is not known."
            )


def _fields_allowed(part: str) -> list[str]:
    anywhere, booking = ["name", "id", "test", "clinic"], ["date", "time", "place"]
    return {
        "test": [],
        "body": [*anywhere, "appointment"],
        "to_book": [*anywhere, "due"],
    }.get(part, [*anywhere, *booking])


def letter_text(
    template: Template, language: str, patient: Patient, step: Step, policy: Policy, today: date
) -> str:
    """All of a letter below the letterhead: the address, the date, and the template filled in."""
    order = policy.date_order
    written = order.words if language.casefold() == ENGLISH.casefold() else order.figures
    name = name_as_written(patient.name or "")
    values = {
        "name": name or "patient",
        "id": patient.patient_id,
        "test": template.test,
        "due": written(step.due) if step.due and step.due > today else "",
        "date": written(step.booked) if step.booked else "",
        "time": "" if step.slot.time is None else _clock(step.slot.time, order),
        "place": step.slot.place or "",
        "clinic": policy.clinic_name or "Liver clinic",
    }
    passage = template.booked if step.booked else template.to_book
    values["appointment"] = _filled(template.missed if step.missed(today) else passage, values)
    addressee = "\n".join(filter(None, [name, _ADDRESS_BREAK.sub("\n", patient.address or "")]))
    return "\n\n".join(filter(None, [addressee, written(today), _filled(template.body, values)]))


def _clock(at: time, order: DateOrder) -> str:
    """A time of day: by the 12-hour clock where the month comes first, as in the United States."""
    if order is DateOrder.MONTH_FIRST:
        return f"{at.hour % 12 or 12}:{at:%M} {'am' if at.hour < 12 else 'pm'}"
    return f"{at:%H:%M}"


def _filled(text: str, values: dict[str, str]) -> str:
    """The text with each field's value in its place. Braces within a value stay as they are."""
    lines = (line for line in text.splitlines() if all(map(values.get, _FIELD.findall(line))))
    return "\n".join(_FIELD.sub(lambda field: values[field[1]], line) for line in lines)


def name_as_written(name: str) -> str:
    """A name as a person would write it: "MCDONALD, ANNE" and "MCDONALD^ANNE" are "Anne McDonald".

    Words are reordered only where a comma or a caret says which is the family name. A word that
    already has both capitals and small letters is left as it is.
    """
    family, _, given = name.partition("^")
    if given.strip("^ "):
        name = f"{family}, {given.replace('^', ' ')}"
    name = name.strip("^ ")
    if name.upper() == name.lower():  # A script with no capitals, whose order is its own.
        return name.replace(", ", " ").strip()
    is_one_case = name.isupper() or name.islower()
    if any(map(str.isdigit, name)) or not (is_one_case or "," in name):
        return name
    words = str(nameparser.parse(name).capitalized(force=True)).split()
    if "," not in name:  # With no order to go by, "van" may as well be Vietnamese as Dutch.
        return " ".join(word[0].upper() + word[1:] for word in words)
    own = name.replace(",", " ").split()
    mixed = {word.casefold(): word for word in own if not (word.isupper() or word.islower())}
    return " ".join(mixed.get(word.casefold(), word) for word in words)
