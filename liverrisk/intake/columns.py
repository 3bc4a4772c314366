"""What each column of a table holds, from its header or from a person's answer."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from liverrisk.intake.analytes import analyte_with_unit
from liverrisk.intake.questions import Answers
from liverrisk.intake.text import as_text, key, vocabulary, words
from liverrisk.records.labs import Analyte

IGNORE = "ignore"

_SPELLINGS = {
    "patient_id": "MRN, chart no, chart number, case number, patient number, patient no, hospital "
    "number, "
    "hospital no, hospital id, "
    "medical record number, record number, subject id, study id, PID, pat id, patient identifier",
    "date": "sample date, collection date, collected, date collected, specimen date, test date, "
    "lab date, visit date, exam date, examination date, study date, scan date, event date, "
    "outcome date, biopsy date, date time, collection date time, date of test, Datum, fecha",
    "time": "collection time, sample time",
    "issued": "reported, report date, result date, date reported",
    "test": "test name, analyte, lab test, parameter, investigation, component, analysis",
    "loinc": "LOINC code",
    "value": "result value, numeric result, Wert, Ergebnis",
    "unit": "units, UOM, result unit, result units, unit of measure, Einheit",
    "comparator": "operator, qualifier",
    "status": "result status",
    "specimen": "specimen type, sample type, material",
    "order_ref": "accession, accession number, sample id, specimen id, lab number",
    "name": "patient name, full name",
    "given_name": "first name, forename",
    "family_name": "last name, surname",
    "birth_date": "DOB, date of birth, born, birthday, Geburtsdatum",
    "sex": "gender",
    "male": "",
    "female": "",
    "enrolled": "enrolment date, enrollment date, enrolment, enrollment, date enrolled, "
    "entry date, baseline date, index date",
    "phone": "telephone, phone number, mobile, tel",
    "email": "email address",
    "address": "postal address, home address",
    "origin": "region of origin",
    "aetiology": "etiology, cause, liver disease, cause of liver disease",
    "cirrhosis": "cirrhotic",
    "advanced_fibrosis": "",
    "diabetes": "diabetic, DM, T2DM, diabetes mellitus",
    "bmi": "BMI kg/m2, body mass index",
    "hbeag": "HBeAg positive, HBeAg status",
    "family_history": "family history of HCC, family history HCC",
    "antiviral": "antivirals, antiviral treatment, antiviral therapy",
    "dialysis": "",
    "ascites": "",
    "encephalopathy": "hepatic encephalopathy",
    "performance_status": "ECOG, ECOG PS",
    "anticoagulants": "anticoagulant, anticoagulation, warfarin",
    "transplant_candidate": "",
    "life_limiting_illness": "",
    "event": "outcome",
    "hcc": "HCC event, incident HCC, liver cancer",
    "death": "died, dead",
    "transplant": "transplanted",
    "hcc_date": "date of HCC, HCC diagnosis date",
    "death_date": "date of death",
    "transplant_date": "date of transplant",
    "last_seen": "last follow-up, last follow-up date, last contact, date last seen",
    "age": "age years, age yrs, age y, age at baseline, baseline age, age at entry",
    "modality": "imaging, scan type, exam type, examination",
    "ultrasound_date": "US date, last ultrasound, date of ultrasound",
    "ct_date": "date of CT",
    "mri_date": "MR date, date of MRI",
    "category": "LI-RADS, LI-RADS category, US category, US LI-RADS, LR category",
    "visualisation": "visualization, visualisation score, visualization score, VIS, VIS score",
    "fibrosis_stage": "METAVIR, METAVIR stage, biopsy stage, F stage",
    "fat_percent": "steatosis percent, fat pct",
}
# Used only when no other column claims the role.
_LOOSE_SPELLINGS = {
    "patient_id": "id, patient, subject",
    "test": "test code, code, description, lab",
    "value": "result",
    "fibrosis_stage": "fibrosis",
}
# These take their unit from the rest of the header: "Follow-up (months)", "largest_mm".
_MEASURED_SPELLINGS = {
    "largest": "size, lesion size, nodule size, largest lesion, largest nodule, diameter",
    "follow_up": "follow-up time, FU, futime, time to event, survival time",
    "time_to_hcc": "to HCC, HCC time",
    "time_to_death": "to death, death time",
}
_MEASURES = vocabulary(
    {"mm": "", "cm": "", "days": "day, d", "months": "month, mo", "years": "year, yr, yrs, y"}
)
_ROLES, _LOOSE_ROLES, _MEASURED_ROLES = map(
    vocabulary, (_SPELLINGS, _LOOSE_SPELLINGS, _MEASURED_SPELLINGS)
)
ROLES = (IGNORE, *_SPELLINGS, *_MEASURED_SPELLINGS, *map(str, Analyte))
"""What a person may map a column to."""


@dataclass(frozen=True)
class Column:
    header: str
    role: str | None = None
    """One of `ROLES`, or `unit_of:<analyte>`. `None` if it was not recognised."""
    unit: str = ""
    loose: bool = False


def recognise(headers: Sequence[str], answers: Answers) -> list[Column]:
    columns = [_answered(_recognise(as_text(header)), answers) for header in headers]
    claimed = {column.role for column in columns if not column.loose}
    for position, column in enumerate(columns):
        if column.loose and column.role in claimed:
            columns[position] = Column(column.header)
    return columns


def answer_key(header: str) -> str:
    return f"column:{key(header) or header}"


def _answered(column: Column, answers: Answers) -> Column:
    role = answers.get(answer_key(column.header))
    if role is None:
        return column
    bracketed = re.search(r"[(\[](.*)[)\]]$", column.header)
    return Column(column.header, role, column.unit or (bracketed[1] if bracketed else ""))


def _recognise(header: str) -> Column:
    name, parts = key(header), words(header)
    if name in _ROLES:
        return Column(header, _ROLES[name])
    if name in _LOOSE_ROLES:
        return Column(header, _LOOSE_ROLES[name], loose=True)
    if name in ("fat", "steatosis") and "%" in header:
        return Column(header, "fat_percent")
    if found := analyte_with_unit(header):
        return Column(header, str(found[0]), found[1])
    if parts[-1:] in (["unit"], ["units"]) and (found := analyte_with_unit(" ".join(parts[:-1]))):
        return Column(header, f"unit_of:{found[0]}")

    unit = next((_MEASURES[word] for word in parts if word in _MEASURES), "")
    rest = "".join(word for word in parts if word not in (*_MEASURES, "in", "of"))
    if rest in _MEASURED_ROLES:
        return Column(header, _MEASURED_ROLES[rest], unit)
    if (
        rest in ("time", "")
        and unit in ("days", "months", "years")
        and name not in ("day", "month", "year")
    ):
        return Column(header, "follow_up", unit)
    # A hint such as "Date (DD/MM/YYYY)" or "Cirrhosis (Y/N)". It is not trusted over the cells.
    hinted = re.fullmatch(
        r"(.+?)\s*\((?:[ dmynf/.\-01]+|(?:1 ?= ?yes|0 ?= ?no|yes/no|[ ,;])+)\)",
        header,
        re.IGNORECASE,
    )
    if hinted and key(hinted[1]) in _ROLES:
        return Column(header, _ROLES[key(hinted[1])])
    return Column(header)
