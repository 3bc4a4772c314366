"""Turn the OBX segments of an order into lab results."""

import re
from dataclasses import replace

from liverrisk.intake.cells.terms import PENDING
from liverrisk.intake.cells.text import key
from liverrisk.intake.identity.identifiers import id_cell, name_cell
from liverrisk.intake.labs import loinc
from liverrisk.intake.labs.specimens import (
    is_other_specimen,
    names_blood,
    names_other_fluid,
    specimen_cell,
)
from liverrisk.intake.labs.synonyms import telling_name
from liverrisk.intake.labs.units import is_unit
from liverrisk.intake.messages.as_sheet import MessageResult, PatientCells, off_scale_sign
from liverrisk.intake.messages.hl7v2.orders import Order
from liverrisk.intake.messages.hl7v2.segments import Segment, part
from liverrisk.records.facts.labs import WHOLE_ORDER, LabStatus, MessageFormat
from liverrisk.records.imports.identity import Identifier

# OBX-11, from table 0085. B, U and V say that a result has not changed.
_RESULT_STATUSES = {
    **dict.fromkeys("FBUV", LabStatus.FINAL),
    **dict.fromkeys("CA", LabStatus.CORRECTED),
    **dict.fromkeys("PRS", LabStatus.PRELIMINARY),
    **dict.fromkeys("XDW", LabStatus.CANCELLED),
    **dict.fromkeys("ION", PENDING),
}
# OBR-25, from table 0123, where A and S have other meanings.
_ORDER_STATUSES = {
    "F": LabStatus.FINAL,
    **dict.fromkeys("CM", LabStatus.CORRECTED),
    **dict.fromkeys("APR", LabStatus.PRELIMINARY),
    "X": LabStatus.CANCELLED,
    **dict.fromkeys("IONSYZ", PENDING),
}
_ORDER_CANCELLED = {"CA", "OC", "CR"}
_SPECIMEN_TYPE_CODES = {"31208-2", "66746-9", "14725-6"}
_SPECIMEN_TYPE_NAMES = {"specimen", "specimentype", "specimensource", "sampletype", "fluidtype"}
_SPECIMEN_NOTE = re.compile(r"(?:specimen|sample)(?: type| source)? ?[:=](.{1,40})", re.IGNORECASE)
ATTACHMENTS = ("ED", "RP")


def patient_cell(pid: Segment) -> str:
    """A `patient_id` cell with every identifier in PID-3, PID-2 and PID-4, with type and issuer."""
    return identifiers_cell([each for number in (3, 2, 4) for each in pid.repeats(number)])


def patient_of(pid: Segment) -> PatientCells:
    """The identifiers, names, date of birth and sex in a PID."""
    return PatientCells(
        patient_id=patient_cell(pid),
        name=name_cell(" ".join(part(xpn, n) for n in (1, 2, 3)) for xpn in pid.repeats(5)),
        birth_date=_birth_date(pid.read(7)),
        sex=pid.read(8),
    )


def day_in(time: str, *, may_be_partial: bool = False) -> str:
    """The date in an HL7 time, as "2025-01-31"; empty if it has no whole date.

    With `may_be_partial`, a year or a month alone gives "2025" or "2025-01".
    """
    found = re.match(r"(\d{4})(\d\d)?(\d\d)?", time)
    if not found or not (found[3] or may_be_partial):
        return ""
    return "-".join(filter(None, found.groups()))


def identifiers_cell(repeats: list[list[list[str]]]) -> str:
    """A `patient_id` cell from the repetitions of a field of identifiers (HL7's type CX)."""
    return id_cell(
        Identifier(value=part(cx, 1), type=part(cx, 5), issuer=part(cx, 4) or part(cx, 4, 2))
        for cx in repeats
    )


def is_cancelled(order: Order) -> bool:
    """Whether OBR-25, ORC-1 or ORC-5 says that the whole order is cancelled."""
    return (
        order.request.read(25).upper() == "X"
        or order.control.read(1).upper() in _ORDER_CANCELLED
        or order.control.read(5).upper() == "CA"
    )


def whole_order(header: Segment, order: Order) -> MessageResult:
    """A result that holds only what all of an order's results share, such as patient and date.

    By itself, it is the order's cancellation. `header` is the message's MSH.
    """
    obr, orc = order.request, order.control
    return MessageResult(
        **vars(patient_of(order.patient)),
        date=zoned(_collected(order), header),
        test=WHOLE_ORDER,
        status=LabStatus.CANCELLED,
        order_ref=obr.read(3) or orc.read(3) or obr.read(2) or orc.read(2),
        issued=zoned(obr.read(22), header) or header.read(7),
        specimen=_specimen(order),
        message_format=MessageFormat.HL7,
        message_sender=header.read(4) or header.read(4, 2),
        message_sent=header.read(7),
    )


def result_of(obx: Segment, header: Segment, order: Order, shared: MessageResult) -> MessageResult:
    """One OBX as a lab result. `header` is the MSH, and `shared` comes from `whole_order`."""
    codes = [
        obx.read(3, first)
        for first in (1, 4, 10)
        if loinc.is_loinc_system(obx.read(3, first + 2))
        or (not obx.read(3, first + 2) and loinc.is_loinc(obx.read(3, first)))
    ]
    name = obx.read(3, 2) or obx.read(3, 5) or obx.read(3, 9) or obx.read(3) or obx.read(3, 4)
    if not codes:
        # An order for one test may call its only result just "Result".
        ordered = order.request.read(4, 2) if len(order.results) == 1 else ""
        name = telling_name(name, obx.read(3), obx.read(3, 4), ordered)
    return replace(
        shared,
        date=_sample_time(zoned(obx.read(14), header), shared.date),
        test=name,
        loinc=loinc.most_telling(codes),
        value=_value(obx),
        comparator=off_scale_sign([part(flag, 1) for flag in obx.repeats(8)]),
        unit=_unit(obx),
        reference_range=obx.read(7),
        status=_status(obx, order),
    )


def _status(obx: Segment, order: Order) -> str:
    """A result's status, from OBX-11 and from that of its order."""
    if is_cancelled(order):
        return LabStatus.CANCELLED
    own, of_order = obx.read(11).upper(), order.request.read(25).upper()
    order_status = _ORDER_STATUSES.get(of_order, of_order)
    status = _RESULT_STATUSES.get(own, own) or order_status
    # Some laboratories mark only the order as corrected, and send all its results again as final.
    if status == LabStatus.FINAL and order_status == LabStatus.CORRECTED:
        return LabStatus.CORRECTED
    return status


def _value(obx: Segment) -> str:
    """All of OBX-5, so that a field with two values is refused rather than read as its first."""
    kind = obx.read(2).upper()
    if kind in ATTACHMENTS:
        return "an attached document"
    values = []
    for repeat in obx.repeats(5):
        components = ["&".join(filter(None, leaves)) for leaves in repeat]
        if kind == "SN":  # comparator ^ number ^ separator ^ second number
            values.append(" ".join(filter(None, components)))
        elif kind in ("CE", "CWE", "CNE") and part(repeat, 3):  # A code is no measurement.
            values.append(part(repeat, 2) or part(repeat, 9) or f"code {part(repeat, 1)}")
        else:
            values.append("^".join(components))
    return " ~ ".join(dict.fromkeys(filter(None, (value.strip("^") for value in values))))


def _unit(obx: Segment) -> str:
    code, text = obx.read(6), obx.read(6, 2)
    if code.endswith("10"):  # 10^9/L, with its ^ left unescaped.
        return f"{code}^{text}"
    return next(filter(is_unit, (code, text)), code or text)


def _collected(order: Order) -> str:
    """When the sample was taken: SPM-17, unless the specimens differ in that, or else OBR-7."""
    times = {specimen.read(17) for specimen in order.specimens} - {""}
    if len(times) == 1:
        return times.pop()
    return "" if times else order.request.read(7)


def _sample_time(observed: str, collected: str) -> str:
    """The time of a result's sample: the order's (`collected`), unless OBX-14 is an earlier day.

    OBX-14 should be the sample's time, but is often the result's, days later.

    A time before the order's sample cannot be that, and dates an earlier result sent with it.
    """
    return observed if not collected or (observed and observed[:8] < collected[:8]) else collected


def zoned(time: str, header: Segment) -> str:
    """The time, with the UTC offset of MSH-7 if it has none of its own."""
    offset = re.search(r"[+-]\d{4}$", header.read(7))
    return time + offset[0] if offset and re.fullmatch(r"\d{10,14}(\.\d+)?", time) else time


def _birth_date(time: str) -> str:
    """A date of birth without its time of day.

    Empty for a year or a month alone, which is too little to check a patient by.
    """
    if re.match(r"\d{8}", time):
        return time[:8]
    return time if len(time) >= 8 else ""


def _specimen(order: Order) -> str:
    """The `specimen` cell, from all that an order's segments say about what was sampled."""
    obr = order.request
    described = [
        _described(spm.text(4), " ".join(spm.text(number) for number in (5, 8, 14)))
        for spm in order.specimens
    ]
    source = next(iter(obr.repeats(15)), [])
    described.append(_described(f"{part(source, 1)} {part(source, 1, 2)}", obr.text(15)))
    described += [
        obx.text(5)
        for obx in order.results
        if obx.read(3) in _SPECIMEN_TYPE_CODES or key(obx.read(3, 2)) in _SPECIMEN_TYPE_NAMES
    ]
    noted = (_SPECIMEN_NOTE.fullmatch(note.text(3)) for note in order.notes)
    described += [note[1] for note in noted if note and names_other_fluid(note[1])]
    panel = " ".join(obr.read(4, component) for component in (2, 5, 9)).strip() or obr.read(4)
    if {obr.read(4), obr.read(4, 4)} & loinc.NOT_BLOOD:
        panel += " urine"
    return specimen_cell(described, panel)


def _described(kind: str, details: str) -> str:
    """A specimen's kind, followed by its details if they say what fluid it is.

    Details such as the site count only if they name a fluid: "left arm" names none.
    """
    tells = is_other_specimen(details) or names_blood(details)
    return " ".join(dict.fromkeys(f"{kind} {details if tells else ''}".split()))
