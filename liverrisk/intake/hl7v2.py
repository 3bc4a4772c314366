"""HL7 v2 ORU^R01 messages, one or many to a file."""

import re
from collections.abc import Iterator
from dataclasses import replace

import hl7

from liverrisk.intake.directory import EITHER
from liverrisk.intake.messages import MessageResult, as_sheet
from liverrisk.intake.sheets import Sheet
from liverrisk.intake.terms import PENDING, is_other_fluid
from liverrisk.intake.text import decoded
from liverrisk.records.errors import RefusedError
from liverrisk.records.labs import WHOLE_ORDER, LabStatus

_STATUSES = {
    **dict.fromkeys("FU", LabStatus.FINAL),
    **dict.fromkeys("PRS", LabStatus.PRELIMINARY),
    **dict.fromkeys("XDW", LabStatus.CANCELLED),
    **dict.fromkeys("ION", PENDING),
}
_ORDER_CANCELLED = {"CA", "OC", "CR"}


def read_hl7(data: bytes) -> list[Sheet]:
    # Editors change the segment separator, and a capture may keep the network framing.
    text = re.sub(r"[\r\n\x0b\x1c]+", "\r", decoded(data))
    last = text.rpartition("\r")[2]
    if last.startswith("OBX") and last.count(last[3:4]) < 11:
        raise RefusedError("Its last result is cut short. Export it again.")
    try:
        messages = [hl7.parse(message) for message in hl7.split_file(text)]
        return as_sheet([result for message in messages for result in _results(message)])
    except (hl7.HL7Exception, AssertionError, IndexError, ValueError) as error:
        raise RefusedError("It starts like an HL7 message, but is damaged or cut short.") from error


def _results(message: hl7.Message) -> Iterator[MessageResult]:
    def read(segment: hl7.Segment | None, field: int, part: int = 1, repeat: int = 1) -> str:
        try:
            found = "" if segment is None else segment.extract_field(1, field, repeat, part, 1)
        except IndexError:
            return ""
        return "" if found == '""' else str(found)

    kind = read(message.segment("MSH"), 9)
    if kind != "ORU":
        return

    for patient, control, order, group in _orders(message):
        numbers = [read(patient, 3, 1, n) for n in range(1, 10) if read(patient, 3, 5, n) == "MR"]
        issued = read(order, 22) or read(message.segment("MSH"), 7)
        panel = read(order, 4, 2)
        specimen = next((each for each in group if str(each[0]) == "SPM"), None)
        cancelled = read(order, 25) == "X" or read(control, 1) in _ORDER_CANCELLED
        shared = MessageResult(
            patient_id=EITHER.join(numbers) or read(patient, 3) or read(patient, 2),
            birth_date=born if len(born := read(patient, 7)) >= 8 else "",
            sex=read(patient, 8),
            date=read(order, 7) or read(specimen, 17),
            test=WHOLE_ORDER,
            status=LabStatus.CANCELLED,
            order_ref=read(order, 3) or read(order, 2),
            issued=issued,
            specimen=panel
            if is_other_fluid(panel)
            else " ".join([*(read(specimen, 4, part) for part in (1, 2, 5, 9)), read(order, 15)]),
        )
        results = [each for each in group if str(each[0]) == "OBX"]
        if cancelled and not results and shared.order_ref:
            yield replace(shared, date=shared.date or issued)
        for obx in results:
            codes = {read(obx, 3, part + 2): read(obx, 3, part) for part in (4, 1)}
            value, comparator = read(obx, 5), ""
            if read(obx, 2) == "SN":  # comparator ^ number ^ separator ^ second number
                comparator, value = value, "".join(read(obx, 5, part) for part in (2, 3, 4))
            unit = read(obx, 6) or read(obx, 6, 2)
            if unit.endswith("10"):  # 10^9/L, with its ^ left unescaped.
                unit = f"{unit}^{read(obx, 6, 2)}"
            status = read(obx, 11) or read(order, 25)
            yield replace(
                shared,
                date=read(obx, 14) or shared.date,
                test=read(obx, 3, 2) or read(obx, 3),
                loinc=codes.get("LN") or codes.get("", ""),
                value=value,
                comparator=comparator,
                unit=unit,
                status=LabStatus.CANCELLED if cancelled else _STATUSES.get(status, status),
            )


def _orders(
    message: hl7.Message,
) -> list[tuple[hl7.Segment | None, hl7.Segment | None, hl7.Segment | None, list[hl7.Segment]]]:
    """Each order's PID, ORC and OBR, with the segments that follow it."""
    orders: list[tuple[hl7.Segment | None, ...]] = []
    groups: list[list[hl7.Segment]] = []
    patient = control = None
    for segment in message:
        name = str(segment[0])
        if name == "ORC":
            control = segment
        elif name in ("PID", "OBR"):
            patient = segment if name == "PID" else patient
            orders.append((patient, control, segment if name == "OBR" else None))
            groups.append([])
            control = None
        elif groups:
            groups[-1].append(segment)
    return [(pid, orc, obr, group) for (pid, orc, obr), group in zip(orders, groups, strict=True)]
