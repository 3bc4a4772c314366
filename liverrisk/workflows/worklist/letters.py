"""The clinic's letter templates, and each patient's letter in their own language."""

from dataclasses import asdict, dataclass
from datetime import date, time

from liverrisk.clinical.surveillance.steps import Step, StepKind
from liverrisk.intake.cells.text import as_text
from liverrisk.records.access import Actor, Role
from liverrisk.records.errors import RefusedError
from liverrisk.records.facts.appointments import Slot
from liverrisk.records.facts.patient import Patient
from liverrisk.records.letters import ENGLISH, TEMPLATE_PREFERENCE, Examination, Template
from liverrisk.records.policy import Policy
from liverrisk.registry import preferences
from liverrisk.registry.database import Registry
from liverrisk.registry.facts import patients
from liverrisk.reports.letters import built_in_template, check_template, letter_text
from liverrisk.workflows.policy import policy_of

_LONGEST_LANGUAGE = 40


@dataclass(frozen=True)
class Letter:
    """One patient's letter, in words."""

    examination: Examination
    language: str
    text: str


class Letters:
    """The templates and letterhead as they are now, and the letters that they give."""

    def __init__(self, registry: Registry) -> None:
        self.policy: Policy = policy_of(registry)
        self._is_simulated = registry.simulated
        self._saved = {
            name: Template(**value)
            for name, value in preferences.read(registry).items()
            if name.startswith(TEMPLATE_PREFERENCE) and value
        }

    def saved(self, examination: Examination, language: str) -> Template | None:
        """The clinic's own template for this letter in this language, if it has one."""
        return self._saved.get(_name(examination, language))

    def template(self, examination: Examination, language: str) -> Template:
        """The template in this language, or else the English one."""
        own = self.saved(examination, language) or self.saved(examination, ENGLISH)
        return own or built_in_template(examination)

    @property
    def languages(self) -> set[str]:
        """The languages that have any template."""
        return {ENGLISH, *(name.partition(" in ")[2] for name in self._saved)}

    def letter(self, patient: Patient, step: Step, today: date) -> Letter:
        """The letter that asks a patient to book or attend the appointment for this step."""
        if (examination := step.comes_for) is None:
            raise RefusedError("This patient is not due for an appointment.")
        language = language_name(patient.language or ENGLISH)
        if not self.saved(examination, language):
            language = ENGLISH
        template = self.template(examination, language)
        text = letter_text(template, language, patient, step, self.policy, today)
        return Letter(examination, language, text)

    def example(self, template: Template, language: str, today: date) -> str:
        """What a template gives for a made-up patient who is booked. Refused if it is faulty."""
        check_template(template)
        patient = Patient(0, "12345", "Example Patient", address="1 Example Street, Town")
        slot = Slot(time(9, 30), "Radiology")
        step = Step(StepKind.RECALL, "", today, "", "", booked=today, slot=slot)
        return letter_text(template, language, patient, step, self.policy, today)

    def as_pdf(self, texts: list[str]) -> bytes:
        from liverrisk.reports.pdf.letters import letters_pdf

        return letters_pdf(texts, self.policy, simulated=self._is_simulated)


def language_name(written: str) -> str:
    """A language as templates are filed under it: "SPANISH" and "spanish" are "Spanish"."""
    return as_text(written).capitalize()


def languages_to_offer(registry: Registry) -> list[str]:
    """English, and then each language that has a template or that a patient has."""
    others = Letters(registry).languages | set(map(language_name, patients.languages(registry)))
    return [ENGLISH, *sorted(others - {ENGLISH})]


def save_template(
    registry: Registry,
    actor: Actor,
    examination: Examination,
    language: str,
    template: Template | None,
    before: Template | None,
) -> None:
    """Save the clinic's template for one letter and language, or with `None` remove it.

    Refused if someone has changed it from `before`, which the user was looking at.
    """
    actor.require(Role.ADMINISTRATOR)
    if not 0 < len(language_name(language)) <= _LONGEST_LANGUAGE:
        raise RefusedError(f"Name the language, in up to {_LONGEST_LANGUAGE} characters.")
    if template:
        check_template(template)
    with registry.batch(actor, "Letter template changed") as batch:
        if Letters(registry).saved(examination, language) != before:
            raise RefusedError(
                "Someone has just changed this letter, so yours was not saved. Discard your "
                "changes to see theirs, then retry."
            )
        preferences.write(batch, _name(examination, language), template and asdict(template))


def _name(examination: Examination, language: str) -> str:
    return f"{TEMPLATE_PREFERENCE}{examination.name} in {language_name(language)}"
