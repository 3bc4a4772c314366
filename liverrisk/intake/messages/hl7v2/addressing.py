"""Split what an HL7 feed sends by patient, and say whose each part is, without importing it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from itertools import chain

from liverrisk.intake.cells.text import as_text
from liverrisk.intake.identity.identifiers import identifiers_in
from liverrisk.intake.messages.hl7v2.orders import Order, orders_in
from liverrisk.intake.messages.hl7v2.patients import former_id
from liverrisk.intake.messages.hl7v2.reports import accession_of
from liverrisk.intake.messages.hl7v2.results import day_in, is_cancelled, patient_of, whole_order
from liverrisk.intake.messages.hl7v2.segments import Block, Segment, blocks
from liverrisk.records.errors import RefusedError
from liverrisk.records.imports.identity import Claim

_LONGEST_NAME = 60
_REVISING = set("CAMXDW")
"""The statuses in OBR-25 and OBX-11 that may change an earlier result."""


@dataclass(frozen=True)
class Addressed:
    """One message about one patient, with what tells whether it concerns the registry."""

    data: bytes
    sender: str
    """The application and facility in its header."""
    facility: str
    title: str
    """Its type and control ID, by which its sender can find it."""
    claims: list[Claim]
    """Its patient, and any record that is merged into theirs."""
    orders: set[str]
    """The numbers of its orders."""
    revised_orders: set[str]
    """Those of the orders in which it corrects, deletes or cancels something."""
    day: date | None
    """That of its orders' samples or scans, if they have just one."""


def by_patient(data: bytes) -> list[Addressed]:
    """The messages in one MLLP block, with one that is about several patients divided among them.

    Raises `RefusedError` if any cannot be read, since nothing then says whose it is.
    """
    messages = [each for each in blocks(data + b"\r") if each.name == "MSH"]
    if not messages:
        raise RefusedError("It is not an HL7 message: it has no MSH segment.")
    return [_addressed(each) for message in messages for each in _divided(message)]


def _divided(message: Block) -> Iterator[Block]:
    """A message for each PID, with the segments that come before the first."""
    lines, mark = message.lines, b"PID" + message.lines[0][3:4]
    starts = [number for number, line in enumerate(lines) if line.startswith(mark)]
    if len(starts) < 2:
        yield message
        return
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        yield replace(message, lines=lines[: starts[0]] + lines[start:end])


def _addressed(message: Block) -> Addressed:
    segments = message.segments()
    header = segments[0]
    if not header.read(9):
        raise RefusedError("It is damaged or cut short: it has no message type (MSH-9).")
    txa = next((each for each in segments if each.name == "TXA"), Segment())
    orders = orders_in(segments)

    def numbers(own: Iterable[Order]) -> set[str]:
        found = ((whole_order(header, each).order_ref, accession_of(each, txa)) for each in own)
        return set(map(as_text, chain(*found))) - {""}

    days = {_day(whole_order(header, each).date) for each in orders}
    mark = "\ufeff".encode() if message.is_unicode else b""
    return Addressed(
        data=mark + b"\r".join(message.lines) + b"\r",
        sender=_short(f"{header.read(3)} {header.read(4)}") or "HL7",
        facility=as_text(header.read(4) or header.read(4, 2)),
        title=_short(f"{header.read(9)} {header.read(10)}"),
        claims=[_claim(each) for each in segments if each.name == "PID"]
        + [Claim(identifiers_in(cell)) for cell in map(former_id, segments) if cell],
        orders=numbers(orders),
        revised_orders=numbers(each for each in orders if txa or _revises(each)),
        day=days.pop() if len(days) == 1 else None,
    )


def _revises(order: Order) -> bool:
    statuses = (order.request.read(25), *(obx.read(11) for obx in order.results))
    return is_cancelled(order) or not _REVISING.isdisjoint(map(str.upper, statuses))


def _claim(pid: Segment) -> Claim:
    who = patient_of(pid)
    identifiers = identifiers_in(who.patient_id) if who.patient_id else ()
    return Claim(identifiers, who.name, _day(who.birth_date))


def _day(time: str) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat(day_in(time))
    return None


def _short(text: str) -> str:
    return as_text(text).replace("/", "-")[:_LONGEST_NAME]
