"""Turn the records in messages and documents into sheets, to be read as strictly as tables."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from liverrisk.intake.cells.text import Cell, quoted
from liverrisk.intake.identity.identifiers import identifiers_in
from liverrisk.intake.labs.loinc import BY_LOINC
from liverrisk.intake.labs.synonyms import analyte_with_unit
from liverrisk.intake.left_out import LeftOut, LeftOutRule, Notice
from liverrisk.intake.questions import Answers
from liverrisk.intake.tables.sheets import Sheet

_MOST_WORDS_IN_A_VALUE = 4


@dataclass(frozen=True)
class MessageResult:
    """One lab result from a message, as a row of cells. Each field is named for a column's role."""

    patient_id: str
    birth_date: str
    date: str
    test: str
    status: str
    order_ref: str
    issued: str = ""
    loinc: str = ""
    value: Cell = ""
    unit: str = ""
    comparator: str = ""
    reference_range: str = ""
    specimen: str = ""
    name: str = ""
    sex: str = ""
    message_format: str = ""
    message_sender: str = ""
    message_version: str = ""
    message_sent: str = ""

    @property
    def is_liver_test(self) -> bool:
        """Whether its LOINC code or its name is that of a test that the registry keeps."""
        return self.loinc in BY_LOINC or analyte_with_unit(self.test) is not None

    @property
    def is_liver_value(self) -> bool:
        """Whether it is a liver test's value, and not a paragraph under such a test's name."""
        return self.is_liver_test and len(str(self.value).split()) <= _MOST_WORDS_IN_A_VALUE


@dataclass(frozen=True)
class PatientCells:
    """The cells that identify a patient."""

    patient_id: str = ""
    name: str = ""
    birth_date: str = ""
    sex: str = ""


@dataclass(frozen=True, kw_only=True)
class MessageReport(PatientCells):
    """One version of a radiology report, as a row of cells."""

    date: str
    procedure: str
    modality: str
    order_ref: str
    """The accession number, which its versions share."""
    status: str
    issued: str
    narrative: str
    addendum: str
    possible_dates: str = ""
    """If `date` is in doubt, those that a person may choose from: see `undated_reports`."""


@dataclass(frozen=True, kw_only=True)
class MessageDiagnosis(PatientCells):
    """One diagnosis or medicine from a message, as a row of cells."""

    diagnosis: str = ""
    diagnosis_code: str = ""
    code_system: str = ""
    medicine: str = ""
    onset: str
    ended: str
    status: str


@dataclass(frozen=True, kw_only=True)
class MessagePatient(PatientCells):
    """A patient whom a message adds or completes, as a row of a patient list."""

    phone: str
    email: str
    address: str
    death: str
    """It is "yes" if they have died, whether or not the day is known."""
    death_date: str


@dataclass(frozen=True, kw_only=True)
class PatientUpdate(MessagePatient):
    """What an ADT message says of a patient, who is never added by it. `death` may be "no"."""

    message_format: str
    message_sent: str


@dataclass
class Contents:
    """All that a file of messages holds. Each record in the file is counted here once."""

    results: list[MessageResult] = field(default_factory=list)
    reports: list[MessageReport] = field(default_factory=list)
    diagnoses: list[MessageDiagnosis] = field(default_factory=list)
    patients: list[MessagePatient] = field(default_factory=list)
    updates: list[PatientUpdate] = field(default_factory=list)
    left_out: Counter[tuple[LeftOutRule, str]] = field(default_factory=Counter)
    notices: list[Notice] = field(default_factory=list)

    @property
    def has_rows(self) -> bool:
        """Whether it has any result, report, diagnosis or patient."""
        return bool(self.results or self.reports or self.diagnoses or self.patients or self.updates)

    def leave_out(self, rule: LeftOutRule, name: str, count: int = 1) -> None:
        """Count something as left out by `rule`. `name` says what kind of thing it is."""
        self.left_out[rule, name] += count

    def add(self, other: "Contents") -> None:
        """Take in all that `other` holds."""
        self.results += other.results
        self.reports += other.reports
        self.diagnoses += other.diagnoses
        self.patients += other.patients
        self.updates += other.updates
        self.left_out.update(other.left_out)
        self.notices += other.notices

    def sheets(self) -> list[Sheet]:
        """A sheet for each kind of record that it has. The first carries whatever is not a row."""
        every = (
            (MessageResult, self.results, "", "result"),
            (MessageReport, self.reports, "reports", "report"),
            (MessageDiagnosis, self.diagnoses, "diagnoses", "entry"),
            (MessagePatient, self.patients, "patients", "patient"),
            (PatientUpdate, self.updates, "details", "patient"),
        )
        first, *others = [_sheet(*each) for each in every if each[1]] or [_sheet(*every[0])]
        left_out = tuple(LeftOut(*kind, count) for kind, count in self.left_out.items())
        return [replace(first, left_out=left_out, notices=tuple(self.notices)), *others]


def _sheet(kind: type[Any], rows: Sequence[object], title: str, row_word: str) -> Sheet:
    """Records of one kind as a sheet, whose headers are the names of their fields."""
    headers = [each.name for each in fields(kind)]
    grid = np.array(list(map(attrgetter(*headers), rows)), object).reshape(len(rows), len(headers))
    cells = pd.DataFrame(grid, pd.RangeIndex(1, len(rows) + 1), dtype=object)
    return Sheet(title, headers, cells, usually_point=True, row_word=row_word)


def as_sheet(results: list[MessageResult]) -> list[Sheet]:
    """The results as a list of one sheet, with a row for each."""
    return Contents(results).sheets()


def stores_training_messages(answers: Answers) -> bool:
    """Whether a person has said to store messages that are marked as training or test data.

    Some senders never take the training mark off their real messages.
    """
    return answers.get("training_messages") == "store"


def patient_words(patient_id: str) -> str:
    """A `patient_id` cell for a person to read: patient “1002” of “RVI”."""
    named = [
        quoted(each.value) + (f" of {quoted(each.issuer)}" if each.issuer else "")
        for each in identifiers_in(patient_id)
        if each.value
    ]
    return f"patient {' or '.join(named)}" if named else "a patient who is not named"


def death_notice(where: str, patient_id: str, day: str, count: int = 0) -> Notice:
    """A notice that a message reports a death, which only a person may record."""
    when = f" on {day}" if day else ""
    reason = (
        f"It says that {patient_words(patient_id)} died{when}. If that is so, record the death on "
        "their page."
    )
    return Notice(where, reason, patient_id, count)


def off_scale_sign(flags: list[str]) -> str:
    """The "<" or ">" among a result's flags: "" if there is neither, and "<>" if both.

    In HL7 and FHIR these flags mean beyond the assay's range, not the reference range.
    """
    return "".join(sorted({flag[0] for flag in flags if flag in ("<", "<=", ">", ">=")}))
