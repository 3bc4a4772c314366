"""Receive HL7 v2 messages over MLLP, and acknowledge each once it is safe.

MLLP (the minimal lower layer protocol) puts each message between two marks on a TCP connection.
"""

import re
import secrets
import socket
from collections.abc import Callable, Iterator
from datetime import datetime
from enum import Enum

from liverrisk.connections.listener import STALL_SECONDS, Listener, is_among
from liverrisk.records.connections import Connection
from liverrisk.records.errors import RefusedError, StorageError
from liverrisk.settings.connections import Hl7Feed

_START, _END = b"\x0b", b"\x1c"
_IDLE_SECONDS = 3600
_READ_BYTES, _HEADER_BYTES = 65_536, 4_096
_HEADER = re.compile(rb"(?:^|[\r\n\xbf])(MSH[^\w\s][^\r\n]{4,})")
_STAND_IN = b"MSH|^~\\&"
_ALWAYS, _ON_SUCCESS, _ON_ERROR = b"AL", b"SU", b"ER"


class _Outcome(Enum):
    """What became of a message, as MSA-1 says it in original mode and in enhanced mode."""

    SAFE = (b"AA", b"CA")
    FAULTY = (b"AE", b"CR")
    SEND_AGAIN = (b"AR", b"CE")


class Hl7Listener(Listener):
    """Passes each message to `collect`, which must have made it durable by the time it returns.

    `collect` raises `RefusedError` for a faulty message, and `StorageError` for "not just now".
    """

    def __init__(self, feed: Hl7Feed, host: str, collect: Callable[[bytes], None]) -> None:
        self._feed, self._collect = feed, collect
        super().__init__(Connection.HL7, feed, host)

    def admits(self, address: str) -> bool:
        return is_among(address, self._feed.senders)

    def converse(self, peer: socket.socket, address: str) -> None:
        try:
            for message, is_whole in _messages(peer, self._feed.max_bytes):
                self.wait_turn(address)
                outcome, reason = self._take(message, is_whole)
                if reason:
                    self.report(f"A message from {address} was refused. {reason}")
                if answer := _acknowledgement(message, outcome, reason):
                    peer.sendall(_START + answer + _END + b"\r")
        except RefusedError as error:
            self.report(f"{address}: {error}")

    def _take(self, message: bytes, is_whole: bool) -> tuple[_Outcome, str]:
        if not is_whole:
            return _Outcome.FAULTY, f"It is over the limit of {self._feed.max_mb:g} MB (max_mb)."
        try:
            self._collect(message)
        except RefusedError as error:
            return _Outcome.FAULTY, str(error)
        except StorageError as error:
            return _Outcome.SEND_AGAIN, str(error)
        return _Outcome.SAFE, ""


def _messages(peer: socket.socket, max_bytes: int) -> Iterator[tuple[bytes, bool]]:
    """Each message until the sender hangs up, and whether it is whole.

    One that is too long is given as soon as that shows, and the rest of it is passed over.
    """
    message: bytearray | None = None
    is_too_long = False
    while chunk := _next_chunk(peer, is_idle=message is None):
        for piece in filter(None, re.split(b"([%b%b])" % (_START, _END), chunk)):
            if message is None:
                if piece == _START:
                    message, is_too_long = bytearray(), False
                elif piece.strip(b"\r\n\0 "):
                    raise RefusedError("It does not speak MLLP. Does one side expect TLS?")
            elif piece == _END:
                if not is_too_long:
                    yield bytes(message), True
                message = None
            elif piece == _START and not is_too_long:
                raise RefusedError("It began a message in the middle of another.")
            elif not is_too_long:
                message += piece
                if is_too_long := len(message) > max_bytes:
                    yield bytes(message[:_HEADER_BYTES]), False
    if message is not None and not is_too_long:
        raise RefusedError("It hung up in the middle of a message.")


def _next_chunk(peer: socket.socket, *, is_idle: bool) -> bytes:
    """The next bytes to arrive, or none if the sender has gone. An idle one is no trouble."""
    peer.settimeout(_IDLE_SECONDS if is_idle else STALL_SECONDS)
    try:
        return peer.recv(_READ_BYTES)
    except (TimeoutError, ConnectionResetError):
        if is_idle:
            return b""
        raise
    finally:
        peer.settimeout(STALL_SECONDS)


def _acknowledgement(message: bytes, outcome: _Outcome, reason: str) -> bytes | None:
    """The ACK for a message, in its own separators, or `None` if it asks for none.

    It works on the bytes of the header, so that a message that cannot be decoded is answered too.
    """
    found = _HEADER.search(message[:_HEADER_BYTES])
    header = found[1] if found else _STAND_IN
    bar, caret = header[3:4], header[4:5]
    fields = [b"MSH", bar, *header.split(bar)[1:], *[b""] * 18]  # So that MSH-9 is at 9.
    kind, event = (fields[9] + caret).split(caret)[:2]
    code = _code(outcome, fields[15].upper(), fields[16].upper())
    if code is None or kind == b"ACK":
        return None
    own = [
        *(b"MSH", fields[2], fields[5] or b"LIVERRISK", fields[6], fields[3], fields[4]),
        *(f"{datetime.now().astimezone():%Y%m%d%H%M%S%z}".encode(), b""),
        caret.join([b"ACK", event, b"ACK"]) if event else b"ACK",
        *(secrets.token_hex(8).encode(), fields[11] or b"P", fields[12] or b"2.5"),
    ]
    words = re.sub(r"[^A-Za-z0-9 ]+", "", reason).encode()[:80]
    return bar.join(own) + b"\r" + bar.join([b"MSA", code, fields[10], words]).rstrip(bar) + b"\r"


def _code(outcome: _Outcome, accept_type: bytes, application_type: bytes) -> bytes | None:
    """MSA-1, by the acknowledgements that MSH-15 and MSH-16 ask for (HL7 v2.5, 2.9.2 and 2.9.3)."""
    original, enhanced = outcome.value
    applies = (_ALWAYS, _ON_SUCCESS if outcome is _Outcome.SAFE else _ON_ERROR)
    if accept_type in applies:
        return enhanced
    return (
        original if application_type in applies or not (accept_type or application_type) else None
    )
