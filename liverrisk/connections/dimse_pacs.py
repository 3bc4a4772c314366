"""A PACS that is searched by C-FIND and fetched from by C-GET or C-MOVE (PS3.4 annex C)."""

import socket
import threading
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import Any

from pydicom import Dataset
from pynetdicom import build_role, evt
from pynetdicom.association import Association

from liverrisk.connections import tls
from liverrisk.connections.dicom_classes import PLAIN, STORAGE_CLASSES, application_entity
from liverrisk.connections.dicom_listener import (
    OUT_OF_RESOURCES,
    SUCCESS,
    Move,
    acknowledge_at_once,
    awaiting,
)
from liverrisk.connections.pacs import (
    MOST_ANSWERS,
    SERIES_KEYS,
    STUDY_KEYS,
    InterruptedPacsError,
    Keep,
    PacsError,
    PacsSession,
    ShutOutError,
)
from liverrisk.records.errors import StorageError
from liverrisk.settings import Settings
from liverrisk.settings.connections import OWN_AE_TITLE, PacsProtocol

# The Study Root information model.
_FIND, _MOVE, _GET = (f"1.2.840.10008.5.1.4.1.2.2.{number}" for number in (1, 2, 3))
_PENDING, _CANCELLED, _PARTLY_FAILED = (0xFF00, 0xFF01), 0xFE00, 0xB000
_BUSY, _NONE_SENT, _UNKNOWN_DESTINATION = (0xA700, 0xA701), 0xA702, 0xA801
_REJECTED_FOR_NOW = 2
_CONNECT_SECONDS = 10
_EARLIEST_STUDY = date(1970, 1, 1)
_CHECK_MOVE = " Check that it has our AE title, address and port."


class _CutShortError(PacsError):
    """The PACS stopped listing at a limit of its own."""


class DimsePacs(PacsSession):
    """One association with the PACS, which is made again if it is lost."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        assert settings.pacs is not None
        self._settings, self._pacs = settings, settings.pacs
        self._own_title = settings.dicom.ae_title if settings.dicom else OWN_AE_TITLE
        self._association: Association | None = None
        self._keep: Keep | None = None
        self._is_asking = False
        self._storage_failure: StorageError | None = None

    def close(self) -> None:
        super().close()
        if self._association and not self._is_asking:
            self._association.release()
        self._hang_up()

    def _studies_of(self, patient_id: str) -> list[Dataset]:
        query = _query("STUDY", STUDY_KEYS, PatientID=patient_id)
        try:
            return self._find(query)
        except _CutShortError:
            return self._find_between(query, _EARLIEST_STUDY, date.today())

    def _find_between(self, query: Dataset, first: date, last: date) -> list[Dataset]:
        """Find the studies of these days. C-FIND has no pages, so too long a list is halved."""
        query.StudyDate = f"{first:%Y%m%d}-{last:%Y%m%d}"
        try:
            return self._find(query)
        except _CutShortError:
            if first == last:
                raise
        middle = first + (last - first) // 2
        earlier = self._find_between(query, first, middle)
        return earlier + self._find_between(query, middle + timedelta(days=1), last)

    def _series_of(self, study_uid: str) -> list[Dataset]:
        return self._find(_query("SERIES", SERIES_KEYS, StudyInstanceUID=study_uid))

    def _find(self, query: Dataset) -> list[Dataset]:
        status, found = self._ask("send_c_find", query, _FIND)
        if status.Status == _CANCELLED:
            raise _CutShortError("The PACS cut its list short.")
        if status.Status != SUCCESS:
            raise _failure(status, "search")
        return found

    def _retrieve(self, keep: Keep, study_uid: str, series_uid: str, instance_uid: str) -> int:
        query = _query("SERIES", (), StudyInstanceUID=study_uid, SeriesInstanceUID=series_uid)
        if instance_uid:
            query.QueryRetrieveLevel, query.SOPInstanceUID = "IMAGE", instance_uid
        arrived = 0

        def keep_and_count(data: bytes) -> None:
            nonlocal arrived
            try:
                keep(data)
            except StorageError as error:
                self._storage_failure = error
                raise
            arrived += 1

        self._keep, self._storage_failure = keep_and_count, None
        if self._pacs.protocol is PacsProtocol.C_GET:
            status, _ = self._ask("send_c_get", query, _GET)
        else:
            status = self._move(query, keep_and_count)
        if self._storage_failure:
            raise self._storage_failure
        if status.Status not in (SUCCESS, _PARTLY_FAILED) and not (arrived and _is_lasting(status)):
            is_move = self._pacs.protocol is not PacsProtocol.C_GET
            raise _failure(status, "request for a study", _CHECK_MOVE if is_move else "")
        counts = ("Completed", "Warning", "Failed", "Remaining")
        promised = sum(int(status.get(f"NumberOf{each}Suboperations") or 0) for each in counts)
        return max(promised - arrived, int(status.Status != SUCCESS or not arrived))

    def _move(self, query: Dataset, keep: Keep) -> Dataset:
        """Have the files sent to our listener. The PACS may say nothing until it has sent all."""
        feed, association = self._settings.dicom, self._associated()
        assert feed is not None
        addresses = {str(each[4][0]) for each in socket.getaddrinfo(self._pacs.host, None)}
        sign_of_life, is_over = threading.Event(), threading.Event()

        def keep_and_note(data: bytes) -> None:
            keep(data)
            sign_of_life.set()

        def hang_up_if_silent() -> None:
            while sign_of_life.wait(self._pacs.timeout_seconds) and not is_over.is_set():
                sign_of_life.clear()
            if not is_over.is_set():
                self._hang_up()

        move = Move(query.StudyInstanceUID, frozenset(addresses), keep_and_note)
        with awaiting(move, feed, feed.host or self._settings.server.host):
            association.dimse_timeout = association.network_timeout = None
            threading.Thread(target=hang_up_if_silent, daemon=True).start()
            try:
                return self._ask("send_c_move", query, self._own_title, _MOVE)[0]
            finally:
                is_over.set()
                sign_of_life.set()
                association.dimse_timeout = self._pacs.timeout_seconds
                association.network_timeout = self._pacs.timeout_seconds

    def _ask(self, method: str, *arguments: object) -> tuple[Dataset, list[Dataset]]:
        """Send a request, and return its final status with the matches that came before it."""
        association, found = self._associated(), list[Dataset]()
        self._is_asking = True
        try:
            answers: Iterator[tuple[Dataset, Any]] = getattr(association, method)(*arguments)
            for status, match in answers:
                if "Status" not in status:
                    break
                if status.Status not in _PENDING:
                    list(answers)  # pynetdicom resumes its own reading only at their end.
                    return status, found
                found += [match] if match is not None else []
                if len(found) > MOST_ANSWERS:
                    self._hang_up()
                    raise PacsError(f"The PACS gave over {MOST_ANSWERS:,} answers to one search.")
        except RuntimeError:  # The association ended just before.
            pass
        finally:
            self._is_asking = False
        self._hang_up()
        raise InterruptedPacsError(
            "The PACS hung up or fell silent in the middle of an answer. If it always does, check "
            f"that it allows the AE title “{self._own_title}”."
        )

    def _associated(self) -> Association:
        if self.is_closed.is_set():
            raise InterruptedPacsError("LiverRisk is stopping.")
        if not (self._association and self._association.is_established):
            self._hang_up()
            self._association = self._associate()
        return self._association

    def _associate(self) -> Association:
        pacs, is_get = self._pacs, self._pacs.protocol is PacsProtocol.C_GET
        entity = application_entity(self._own_title, pacs.timeout_seconds)
        entity.connection_timeout = min(_CONNECT_SECONDS, pacs.timeout_seconds)
        needed = (_FIND, _GET if is_get else _MOVE)
        for model in needed:
            entity.add_requested_context(model, list(PLAIN))
        # A context for each syntax, so that the PACS can send each file as it has it.
        for sop_class, syntaxes in STORAGE_CLASSES.items() if is_get else ():
            for syntax in syntaxes:
                entity.add_requested_context(sop_class, syntax)
        place = f"“{pacs.ae_title}” at {pacs.host}:{pacs.port}"
        try:
            association = entity.associate(
                pacs.host,
                pacs.port,
                ae_title=str(pacs.ae_title),
                max_pdu=entity.maximum_pdu_size,
                ext_neg=[build_role(each, scp_role=True) for each in STORAGE_CLASSES if is_get],
                evt_handlers=[(evt.EVT_C_STORE, self._store), (evt.EVT_DATA_RECV, _hurry)],
                tls_args=(tls.for_calling(pacs), pacs.host) if pacs.uses_tls else None,
            )
        except OSError as error:
            raise InterruptedPacsError(f"{place} cannot be reached: {error.strerror}.") from error
        if association.is_rejected:
            answer = association.acceptor.primitive
            assert answer is not None
            kind = InterruptedPacsError if answer.result == _REJECTED_FOR_NOW else ShutOutError
            raise kind(f"{place} rejected “{self._own_title}”: {answer.reason_str}.")
        accepted = {each.abstract_syntax for each in association.accepted_contexts}
        if (accepted or association.rejected_contexts) and not accepted.issuperset(needed):
            association.release()
            raise ShutOutError(f"{place} does not offer C-FIND with {pacs.protocol.label}.")
        if not association.is_established:
            over = ", or its TLS certificate is not trusted" if pacs.uses_tls else ""
            raise InterruptedPacsError(f"{place} does not answer{over}.")
        if peer := _socket_of(association):
            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        return association

    def _store(self, event: evt.Event) -> int:
        try:
            if self._keep:
                self._keep(event.encoded_dataset())
        except StorageError:
            return OUT_OF_RESOURCES
        return SUCCESS

    def _hang_up(self) -> None:
        association, self._association = self._association, None
        if association and (peer := _socket_of(association)):
            with suppress(OSError):
                peer.shutdown(socket.SHUT_RDWR)


def _socket_of(association: Association) -> socket.socket | None:
    return association.dul.socket.socket if association.dul.socket else None


def _hurry(event: evt.Event) -> None:
    acknowledge_at_once(_socket_of(event.assoc))


def _query(level: str, wanted: tuple[str, ...], **matching: str) -> Dataset:
    query = Dataset()
    if not "".join(matching.values()).isascii():
        query.SpecificCharacterSet = "ISO_IR 192"
    for keyword, value in {
        **dict.fromkeys(wanted),
        **matching,
        "QueryRetrieveLevel": level,
    }.items():
        setattr(query, keyword, value)
    return query


def _is_lasting(status: Dataset) -> bool:
    """Whether a failure is the files' own, so that the rest of them may be used."""
    return status.Status not in (*_BUSY, _CANCELLED)


def _failure(status: Dataset, request: str, advice: str = "") -> PacsError:
    """The error for a status. The PACS's own comment is left out, since it may name a patient."""
    code = f"status {status.Status:04X}"
    if status.Status == _UNKNOWN_DESTINATION:
        return ShutOutError(f"The PACS does not know where LiverRisk's AE title is ({code}).")
    if status.Status == _NONE_SENT:
        return PacsError(f"The PACS could send none of the files ({code}).{advice}")
    if not _is_lasting(status):
        return InterruptedPacsError(f"The PACS is too busy ({code}).")
    return PacsError(f"The PACS failed a {request} ({code}).{advice}")
