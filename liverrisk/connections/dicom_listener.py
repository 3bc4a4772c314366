"""The DICOM storage service: receive scanners' files, and those that a PACS is asked to move."""

import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from io import BytesIO

from pydicom import Dataset, dcmread
from pynetdicom import evt
from pynetdicom.association import Association
from pynetdicom.sop_class import Verification  # type: ignore[attr-defined]
from pynetdicom.transport import AddressInformation, AssociationSocket

from liverrisk.connections.dicom_classes import STORAGE_CLASSES, application_entity
from liverrisk.connections.listener import Listener, is_among
from liverrisk.records.connections import Connection
from liverrisk.records.errors import RefusedError, StorageError
from liverrisk.settings.connections import DicomFeed

# C-STORE's statuses (PS3.4 B.2.3 and PS3.7 C.5).
SUCCESS, OUT_OF_RESOURCES, _NOT_AUTHORISED, _CANNOT_UNDERSTAND = 0x0000, 0xA700, 0x0124, 0xC000
# Rejected for good, by the service user, for the calling or the called title (PS3.8 9.3.4).
_UNKNOWN_CALLER, _NOT_OUR_TITLE = (1, 1, 3), (1, 1, 7)
_IDLE_SECONDS = 1800
"""A scanner may keep its association open between the images of a study."""
_COMMAND_BYTES = 100_000

Collect = Callable[[str, bytes], None]


@dataclass(frozen=True)
class Move:
    """A study that a PACS has been asked to send here, and what to do with each of its files."""

    study_uid: str
    addresses: frozenset[str]
    keep: Callable[[bytes], None]


@dataclass
class _Port:
    """The moves that are awaited on one port, and who is listening there."""

    moves: dict[str, Move] = field(default_factory=dict)
    listener: "DicomListener | None" = None
    changed: threading.Condition = field(default_factory=threading.Condition)


_ports: dict[int, _Port] = {}


class DicomListener(Listener):
    """Passes each file, with its sender's AE title, to `collect`, which must make it durable.

    `collect` raises `RefusedError` for a faulty file, and `StorageError` for "not just now".
    Without it, only the files of an awaited `Move` are taken.
    """

    def __init__(self, feed: DicomFeed, host: str, collect: Collect | None) -> None:
        self._feed, self._collect = feed, collect
        self._port = _ports.setdefault(feed.port, _Port())
        self._entity = application_entity(feed.ae_title, _IDLE_SECONDS)
        self._entity.acse_timeout = 30
        self._entity.maximum_associations = sys.maxsize  # `Listener` counts them, by address.
        self._entity.add_supported_context(Verification)
        for sop_class, syntaxes in STORAGE_CLASSES.items():
            self._entity.add_supported_context(sop_class, list(syntaxes))
        super().__init__(Connection.DICOM, feed, host)
        self._port.listener = self

    def close(self) -> None:
        self._port.listener = None
        super().close()

    def admits(self, address: str) -> bool:
        return any(self._is_sender(title, address) for title in self._feed.senders) or any(
            address in move.addresses for move in list(self._port.moves.values())
        )

    def converse(self, peer: socket.socket, address: str) -> None:
        association = Association(self._entity, "acceptor")
        metered = _MeteredSocket(association, peer, self._feed.max_bytes + _COMMAND_BYTES)
        association.set_socket(metered)
        association.dul.daemon = True
        association.acceptor.ae_title = self._feed.ae_title
        association.acceptor.maximum_length = self._entity.maximum_pdu_size
        association.acceptor.supported_contexts = self._entity.supported_contexts
        association.acceptor.address_info = AddressInformation.from_tuple(peer.getsockname())
        association.requestor.address_info = AddressInformation.from_tuple(peer.getpeername())
        association.bind(evt.EVT_REQUESTED, self._check_titles, [address])
        association.bind(evt.EVT_ACCEPTED, self._check_classes, [address])
        association.bind(evt.EVT_C_STORE, self._store, [address])
        association.bind(evt.EVT_DIMSE_RECV, lambda _: metered.count_afresh())
        association.start()
        association.join()
        if metered.is_over_limit:
            self.report(
                f"{address} was cut off, for a file over {self._feed.max_mb:g} MB (max_mb)."
            )

    def _is_sender(self, title: str, address: str) -> bool:
        return is_among(address, self._feed.senders.get(title, ()))

    def _moves_from(self, title: str, address: str) -> dict[str, Move]:
        """The awaited moves that this node may answer. A PACS may send from another of its own."""
        moves, is_sender = list(self._port.moves.values()), self._is_sender(title, address)
        return {each.study_uid: each for each in moves if is_sender or address in each.addresses}

    def _check_titles(self, event: evt.Event, address: str) -> None:
        """Reject an association unless its two AE titles are right. An error rejects it too."""
        rejection: tuple[int, int, int] | None = _UNKNOWN_CALLER
        try:
            request = event.assoc.requestor.primitive
            assert request is not None
            calling, called = request.calling_ae_title.strip(), request.called_ae_title.strip()
            if not (self._is_sender(calling, address) or self._moves_from(calling, address)):
                self.report(f"“{calling}” at {address} was rejected: it is not among the senders.")
            elif called != self._feed.ae_title:
                rejection = _NOT_OUR_TITLE
                self.report(f"“{calling}” was rejected: it called “{called}”, which is not ours.")
            else:
                rejection = None
        finally:
            if rejection:
                event.assoc.acse.send_reject(*rejection)
                event.assoc.kill()

    def _check_classes(self, event: evt.Event, address: str) -> None:
        if not event.assoc.accepted_contexts:
            self.report(f"{address} offered no SOP class and transfer syntax that is taken.")

    def _store(self, event: evt.Event, address: str) -> int:
        title, data = event.assoc.requestor.ae_title.strip(), event.encoded_dataset()
        try:
            if (moves := self._moves_from(title, address)) and (move := moves.get(_study_of(data))):
                move.keep(data)
                return SUCCESS
            if not (self._collect and self._is_sender(title, address)):
                self.report(f"“{title}” sent a file that was not asked for.")
                return _NOT_AUTHORISED if self._collect else OUT_OF_RESOURCES
            self.wait_turn(address)
            self._collect(title, data)
        except (RefusedError, StorageError) as error:
            self.report(f"A file from “{title}” was refused. {error}")
            return OUT_OF_RESOURCES if isinstance(error, StorageError) else _CANNOT_UNDERSTAND
        except Exception as error:
            self.report(f"A file from “{title}” failed with {type(error).__name__}.")
            return _CANNOT_UNDERSTAND
        return SUCCESS


@contextmanager
def awaiting(move: Move, feed: DicomFeed, host: str) -> Iterator[None]:
    """Hand the move's files to it until the block ends.

    Moves of one study take turns, since its files are known by the study alone. If nothing is
    listening, as under a command, a listener is started for that long.
    """
    port = _ports.setdefault(feed.port, _Port())
    with ExitStack() as afterwards:
        with port.changed:
            port.changed.wait_for(lambda: move.study_uid not in port.moves)
            if not port.listener:
                afterwards.callback(DicomListener(feed, host, None).close)
            port.moves[move.study_uid] = move
        try:
            yield
        finally:
            with port.changed:
                del port.moves[move.study_uid]
                port.changed.notify_all()


def _study_of(data: bytes) -> str:
    tags: Dataset = dcmread(BytesIO(data), stop_before_pixels=True)
    return str(tags.get("StudyInstanceUID"))


class _MeteredSocket(AssociationSocket):
    """A socket that fails once a message passes a limit, which pynetdicom would hold in memory."""

    def __init__(self, association: Association, peer: socket.socket, max_bytes: int) -> None:
        super().__init__(association, client_socket=peer)
        self._max_bytes, self._bytes = max_bytes, 0
        self.is_over_limit = False

    def count_afresh(self) -> None:
        self._bytes = 0

    def recv(self, nr_bytes: int) -> bytearray:
        self._bytes += nr_bytes
        if self._bytes > self._max_bytes:
            self.is_over_limit = True
            raise OSError("The message is too large.")
        acknowledge_at_once(self.socket)
        return super().recv(nr_bytes)


def acknowledge_at_once(peer: socket.socket | None) -> None:
    """Turn off TCP's delayed acknowledgement, for which a sender may wait 40 ms with each file."""
    if peer and sys.platform == "linux":
        with suppress(OSError):
            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, True)
