"""What a message says about its patients: their details, deaths and merges."""

from collections.abc import Iterable

from liverrisk.intake.identity.identifiers import identifiers_in, name_cell
from liverrisk.intake.left_out import Notice
from liverrisk.intake.messages.as_sheet import PatientUpdate, death_notice, patient_words
from liverrisk.intake.messages.hl7v2.results import (
    day_in,
    identifiers_cell,
    patient_cell,
    patient_of,
)
from liverrisk.intake.messages.hl7v2.segments import Segment, part
from liverrisk.records.facts.labs import MessageFormat

_DELETIONS = ("A23", "A29")
_MOVES = {"A06", "A07", "A35", "A41", "A42", "A43", "A44", "A45", "A49", "A50", "A51"}
"""Events whose MRG is about an account or a visit, and may name another person."""
# From HL7's tables 0190 and 0202.
_NOT_HOME = {"BA", "BDL", "BR", "F", "N", "B", "O"}
_NOT_A_PHONE = {"FX", "BP", "MD", "INTERNET", "X.400"}


def updates_in(segments: list[Segment]) -> list[PatientUpdate]:
    """The details in each PID of an ADT message, which comes from the system that keeps them.

    There are none in other messages, in a merge or in a deletion.
    """
    header = segments[0]
    if header.read(9).upper() != "ADT" or header.read(9, 2).upper() in _DELETIONS:
        return []
    if _is_merge(segments):
        return []
    return [_update(pid, header) for pid in segments if pid.name == "PID"]


def patient_notices(where: str, segments: list[Segment], *, with_deaths: bool) -> list[Notice]:
    """Notices of a message's merges, and of its deaths, for a person to record."""
    notices, patient_id = [], ""
    for segment in segments:
        if segment.name == "PID":
            patient_id = patient_cell(segment)
            died, flag = segment.read(29), segment.read(30).upper()
            if (died or flag == "Y") and (with_deaths or flag == "N"):
                notices.append(death_notice(where, patient_id, day_in(died)))
        elif (former := former_id(segment)) and _is_merge(segments):
            reason = (
                f"The hospital has merged {patient_words(former)} into "
                f"{patient_words(patient_id)}. If both are here and are one person, an "
                "administrator can merge them. If only one is, add the other number to their "
                "identifiers."
            )
            notices.append(Notice(where, reason, patient_id, count=0, former_id=former))
    return notices


def former_id(segment: Segment) -> str:
    """The `patient_id` cell of the record that an MRG merges away. Empty for any other segment."""
    return (
        identifiers_cell(segment.repeats(1) + segment.repeats(4)) if segment.name == "MRG" else ""
    )


def _is_merge(segments: list[Segment]) -> bool:
    """Whether a message retires a patient's number: one that it does not go on to use."""

    def numbers(cells: Iterable[str]) -> set[tuple[str, str]]:
        return {(e.value, e.issuer) for cell in cells if cell for e in identifiers_in(cell)}

    kept = numbers(patient_cell(each) for each in segments if each.name == "PID")
    is_move = segments[0].read(9, 2).upper() in _MOVES
    return not is_move and not numbers(map(former_id, segments)) <= kept


def _update(pid: Segment, header: Segment) -> PatientUpdate:
    """One PID as a row. A date of death beside "not dead" is left to a person."""
    who, died, flag = patient_of(pid), pid.read(29), pid.read(30).upper()
    has_died = flag == "Y" or bool(died and flag != "N")
    names = (" ".join(filter(None, (part(xpn, n) for n in (2, 3, 1)))) for xpn in pid.repeats(5))
    contacts = pid.repeats(13) + pid.repeats(40)
    emails = (each for xtn in contacts for each in (part(xtn, 4), part(xtn, 1)) if "@" in each)
    return PatientUpdate(
        patient_id=who.patient_id,
        name=name_cell(names),
        birth_date=who.birth_date,
        sex=who.sex if who.sex.upper() in ("M", "F") else "",
        phone=next(filter(None, map(_phone, contacts)), ""),
        email=next(emails, ""),
        address=next(filter(None, map(_address, pid.repeats(11))), ""),
        death="yes" if has_died else "no" if flag == "N" and not died else "",
        death_date=day_in(died) if has_died else "",
        message_format=MessageFormat.HL7,
        message_sent=day_in(header.read(7)),
    )


def _phone(xtn: list[list[str]]) -> str:
    """A telephone number, whether it is given whole or in parts."""
    if part(xtn, 3).upper() in _NOT_A_PHONE or "@" in part(xtn, 1):
        return ""
    country = part(xtn, 5) and f"+{part(xtn, 5).lstrip('+')}"
    in_parts = part(xtn, 7) and " ".join(filter(None, (country, part(xtn, 6), part(xtn, 7))))
    return part(xtn, 1) or part(xtn, 12) or in_parts


def _address(xad: list[list[str]]) -> str:
    """An address on one line, unless it is a birthplace, a workplace or one that has ended."""
    if part(xad, 7).upper() in _NOT_HOME or part(xad, 14) or part(xad, 12, 2):
        return ""
    street = part(xad, 1) or " ".join(filter(None, (part(xad, 1, 3), part(xad, 1, 2))))
    return ", ".join(filter(None, (street, *(part(xad, n) for n in (2, 3, 4, 5)))))
