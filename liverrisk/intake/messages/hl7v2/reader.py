"""Account for every message in an HL7 v2 file, and every OBX in each."""

import re
from dataclasses import replace

from liverrisk.intake.left_out import LeftOutRule, Notice
from liverrisk.intake.messages.as_sheet import (
    Contents,
    MessageResult,
    patient_words,
    stores_training_messages,
)
from liverrisk.intake.messages.hl7v2.diagnoses import diagnoses_in
from liverrisk.intake.messages.hl7v2.orders import Order, orders_in
from liverrisk.intake.messages.hl7v2.patients import patient_notices, updates_in
from liverrisk.intake.messages.hl7v2.reports import OrderReport, accession_of
from liverrisk.intake.messages.hl7v2.results import (
    day_in,
    is_cancelled,
    patient_cell,
    result_of,
    whole_order,
)
from liverrisk.intake.messages.hl7v2.segments import Block, Segment, blocks
from liverrisk.intake.questions import Answers
from liverrisk.intake.tables.sheets import Sheet
from liverrisk.intake.text.examinations import identify_examination
from liverrisk.records.errors import RefusedError
from liverrisk.records.facts.labs import LabStatus

_RESULT_MESSAGES = {"ORU", "OUL", "OPU", "ORF"}
_NOT_PRODUCTION = {"T": "training", "D": "debugging"}
_NUMBERS = ("NM", "SN")
_ELASTOGRAPHY = re.compile(r"elasto|fibroscan|stiffness|vcte", re.IGNORECASE)
"""To cancel such an order is to cancel its measurements, which are stored as lab results."""
_UNCHANGED = ("B", "U", "V")


def read_hl7(data: bytes, answers: Answers) -> list[Sheet]:
    """An HL7 v2 file's results, reports and diagnoses as sheets, with all that is not read.

    A message that cannot be read becomes a notice, and the others are still read.
    """
    contents = Contents()
    parts = list(blocks(data))
    messages = [block for block in parts if block.name == "MSH"]
    for number, block in enumerate(messages, start=1):
        where, own = f"message {number}", Contents()
        try:
            _read_message(own, where, block, answers)
        except RefusedError as error:
            contents.notices.append(Notice(where, str(error), count=block.result_count or 1))
        else:
            contents.add(own)
    contents.notices += _batch_problems(parts)
    if not messages and not contents.notices:
        contents.leave_out(LeftOutRule.NO_RESULT, "An empty batch")
    return contents.sheets()


def _read_message(contents: Contents, where: str, block: Block, answers: Answers) -> None:
    """Add one message to `contents`. Raises `RefusedError` if it is damaged or cut short."""
    segments = block.segments()
    header, count = segments[0], block.result_count or 1
    kind = "^".join(filter(None, (header.read(9), header.read(9, 2)))).upper()
    if not kind:
        raise RefusedError("It is damaged or cut short: it has no message type (MSH-9).")
    use = _NOT_PRODUCTION.get(header.read(11).upper())
    if use and not stores_training_messages(answers):
        contents.leave_out(LeftOutRule.NOT_PRODUCTION, f"{kind}, {use}", count)
        return

    contents.updates += updates_in(segments)
    contents.notices += patient_notices(where, segments, with_deaths=not contents.updates)
    contents.diagnoses += diagnoses_in(segments)
    orders = orders_in(segments)
    if kind.startswith("MDM"):
        if _read_document(contents, where, segments, orders):
            return
    elif kind[:3] in _RESULT_MESSAGES:
        for order in _with_reports_joined(orders):
            _read_order(contents, where, header, order)
        if block.result_count or contents.results or contents.reports:
            return
        if block.ends_mid_line:
            raise RefusedError("It is cut short before its first result. Export it again.")
    elif unread := _unread_results(where, kind, header, orders):
        contents.notices.append(replace(unread, count=count))
        return

    if contents.has_rows and not block.result_count:
        return
    if contents.notices and not block.result_count:
        contents.notices[0] = replace(contents.notices[0], count=1)
    else:
        rule = LeftOutRule.NO_RESULT if kind[:3] in _RESULT_MESSAGES else LeftOutRule.OTHER_MESSAGE
        contents.leave_out(rule, kind, count)


def _read_document(
    contents: Contents, where: str, segments: list[Segment], orders: list[Order]
) -> bool:
    """Add an MDM message's radiology report, or a notice of its other document, if it has one."""
    pid, txa = (
        next((each for each in segments if each.name == name), Segment()) for name in ("PID", "TXA")
    )
    order = replace(
        next((each for each in orders if each.request), orders[0] if orders else Order(pid)),
        results=[obx for each in orders for obx in each.results],
        notes=[note for each in orders for note in each.notes],
    )
    found = OrderReport(segments[0], order, txa, order.results, has_lab_results=False)
    if found.is_radiology:
        return found.add_to(contents, where)
    if order.results:
        notice = found.report.notice(where, patient_cell(pid), day_in(found.date), count=1)
        contents.notices.append(notice)
    return bool(order.results)


def _with_reports_joined(orders: list[Order]) -> list[Order]:
    """The orders, where those that hold the text of one report under one number have become one.

    Some senders repeat the OBR before each section of a report.
    """
    joined: list[Order] = []
    for order in orders:
        if joined and _scan_of(order) and _scan_of(order) == _scan_of(joined[-1]):
            joined[-1].results += order.results
            joined[-1].notes += order.notes
        else:
            joined.append(order)
    return joined


def _scan_of(order: Order) -> tuple[str, ...]:
    """The patient, number, examination, time and status of an order for a scan; else empty."""
    obr, accession = order.request, accession_of(order, Segment())
    if not (accession and identify_examination(obr.text(4)).modality):
        return ()
    return patient_cell(order.patient), accession, obr.text(4), obr.read(7), obr.read(25)


def _read_order(contents: Contents, where: str, header: Segment, order: Order) -> None:
    """Add an order's results, its cancellation, its report or a notice of that to `contents`."""
    shared = whole_order(header, order)
    pairs = [(obx, result_of(obx, header, order, shared)) for obx in order.results]
    written = [obx for obx, result in pairs if not _is_lab_result(obx, result)]
    has_lab_results = len(written) < len(pairs) or (is_cancelled(order) and not written)
    found = OrderReport(header, order, Segment(), written, has_lab_results)
    is_cancellation = is_cancelled(order) and not pairs
    if found.is_radiology and not (is_cancellation and _ELASTOGRAPHY.search(found.report.title)):
        pairs = _read_radiology(contents, where, found, pairs)
    elif found.report.needs_reading and (pairs or found.report.text):
        contents.notices.append(
            found.report.notice(where, shared.patient_id, day_in(shared.date), count=len(written))
        )
        pairs = [(obx, result) for obx, result in pairs if _is_lab_result(obx, result)]
    elif is_cancellation:
        if shared.order_ref:
            contents.results.append(shared)
        else:
            reason = f"It cancels an order for {patient_words(shared.patient_id)}, with no number."
            contents.notices.append(Notice(where, reason, shared.patient_id, count=0))

    # A test that is cancelled and reported in the same order has been run again.
    cancelled = {_test_of(result) for _, result in pairs if result.status == LabStatus.CANCELLED}
    run_again = cancelled & {
        _test_of(result)
        for _, result in pairs
        if result.value and result.status in (LabStatus.FINAL, LabStatus.CORRECTED)
    }
    for obx, result in pairs:
        if not result.value and obx.read(11).upper() in (*_UNCHANGED, "N", "O"):
            contents.leave_out(LeftOutRule.NO_RESULT, result.test)
        elif _test_of(result) not in run_again:
            contents.results.append(result)
        elif result.status == LabStatus.CANCELLED:
            contents.leave_out(LeftOutRule.REPEATED, result.test)
        elif result.status == LabStatus.FINAL:
            contents.results.append(replace(result, status=LabStatus.CORRECTED))
        else:
            contents.results.append(result)


def _read_radiology(
    contents: Contents, where: str, found: OrderReport, pairs: list[tuple[Segment, MessageResult]]
) -> list[tuple[Segment, MessageResult]]:
    """Add a radiology order's report, and return the OBX segments that are lab results.

    Beside a stiffness, other numbers are its IQR and the like. Otherwise they are part of the text.
    """
    has_tests = any(result.is_liver_value for _, result in pairs)
    measured, written = [], []
    for obx, result in pairs:
        if result.is_liver_value or (has_tests and obx.read(2).upper() in _NUMBERS):
            measured.append((obx, result))
        else:
            written.append(obx)
    if written or not measured:
        is_added = replace(found, written=written).add_to(contents, where)
        if written and not is_added:
            contents.leave_out(LeftOutRule.NO_RESULT, found.report.title, len(written))
    return measured


def _test_of(result: MessageResult) -> tuple[str, str]:
    return result.loinc or result.test, result.date


def _is_lab_result(obx: Segment, result: MessageResult) -> bool:
    return obx.read(2).upper() in _NUMBERS or result.is_liver_test


def _unread_results(where: str, kind: str, header: Segment, orders: list[Order]) -> Notice | None:
    """A notice if a message of a kind that is not read holds a liver test."""
    for order in orders:
        shared = whole_order(header, order)
        if any(result_of(obx, header, order, shared).is_liver_test for obx in order.results):
            reason = (
                f"This {kind} message for {patient_words(shared.patient_id)} quotes a liver test, "
                "but only ORU and OUL messages are read as results. Type it in if it is missing."
            )
            return Notice(where, reason, shared.patient_id)
    return None


def _batch_problems(parts: list[Block]) -> list[Notice]:
    """Compare the counts in BTS-1 and FTS-1 with what is there, and look for a missing trailer."""
    problems = []
    found = {"BTS": 0, "FTS": 0}
    unclosed = {"BTS": 0, "FTS": 0}
    for block in parts:
        if block.name == "MSH":
            found["BTS"] += 1
        elif block.name in ("BHS", "FHS"):
            trailer = "BTS" if block.name == "BHS" else "FTS"
            found[trailer] = 0
            unclosed[trailer] += 1
        else:
            is_batch = block.name == "BTS"
            # A file's only batch need not have a header or a trailer.
            there = found["BTS"] if is_batch else found["FTS"] + bool(found["BTS"])
            if re.fullmatch(r"[0-9]{1,9}", said := block.field(1)) and int(said) != there:
                what = "messages in the batch" if is_batch else "batches in the file"
                problems.append(f"Its trailer counts {int(said):,} {what}, but it has {there:,}.")
            found = {"BTS": 0, "FTS": found["FTS"] + 1 if is_batch else 0}
            unclosed[block.name] -= 1
        if block.name != "MSH" and block.result_count:
            problems.append("It has results outside any message.")
    if any(count > 0 for count in unclosed.values()):
        problems.append("Its batch has no trailer, so it may be cut short.")
    strays = sum(block.result_count for block in parts if block.name != "MSH")
    reason = f"{' '.join(problems)} Results may be missing: ask the sender to send it again."
    return [Notice("", reason, count=strays)] if problems else []
