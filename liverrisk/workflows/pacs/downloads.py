"""Bring whole studies from the PACS, in lots that are each one import."""

import hashlib
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from pathlib import Path

from liverrisk.connections.pacs import InterruptedPacsError, PacsError, PacsSession, ShutOutError
from liverrisk.intake.sources import Source
from liverrisk.records.streams import stream_of
from liverrisk.registry.connections.pacs_studies import ListedStudy
from liverrisk.registry.storage.connection import check_room

_OLD_SERIES, _RECENT_SERIES = ("US", ""), ("US", "CT", "MR", "SR", "DOC", "")
"""The modalities of the series that are fetched. A PACS need not give one."""
_FILES_IN_LOT, _MOST_FILES_IN_LOT, _MOST_BYTES_IN_LOT = 100, 500, 1_000_000_000
_FAILURES_IN_A_ROW = 5


class Spool:
    """Files on their way in. They share one nameless file, of which a crash leaves nothing."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, threading.Lock()
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self.size = 0

    def add(self, name: str, data: bytes) -> Source:
        """Hold a file for as long as the source that is returned, or this spool, is in use."""
        check_room(self._folder, 2 * len(data))
        with self._lock:
            start = self._file.seek(self.size)
            self.size += self._file.write(data)
        opener = partial(stream_of, len(data), partial(self._read, start))
        return Source(name, len(data), opener, chosen=False)

    def _read(self, start: int, position: int, count: int) -> bytes:
        with self._lock:
            self._file.seek(start + position)
            return self._file.read(count)


@dataclass
class Download:
    """What came of one study: its files by their SHA-256, and a `failure` unless that is all."""

    study: ListedStudy
    files: dict[str, Source] = field(default_factory=dict)
    failure: str | None = None

    @property
    def hash(self) -> str:
        """The name under which attempts at importing it are counted."""
        return hashlib.blake2b(self.study.study_uid.encode(), digest_size=16).hexdigest()


@dataclass(frozen=True)
class Downloader:
    """Fetches studies into spools in `folder`. Of one before `recent_from`, only the ultrasound."""

    pacs: PacsSession
    folder: Path
    recent_from: date = date.min
    files_per_minute: float | None = None
    may_go_on: Callable[[], bool] = lambda: True
    """Once it says no, a wait for the rate ends, and no further study is begun."""

    def download(self, study: ListedStudy, spool: Spool) -> Download:
        """Fetch a study. One that is interrupted gives no files, since any of them may be missing.

        It raises `PacsError` if the PACS itself is then found to be down.
        """
        found, began = Download(study), time.monotonic()

        def keep(data: bytes) -> None:
            sha256 = hashlib.sha256(data).hexdigest()
            if sha256 not in found.files:
                name = f"PACS {study.day or 'undated'} {sha256[:12]}.dcm"
                found.files[sha256] = spool.add(name, data)

        try:
            is_old = (study.day or date.min) < self.recent_from
            failure = self._retrieve(
                study.study_uid, _OLD_SERIES if is_old else _RECENT_SERIES, keep
            )
            found.failure = failure or (None if found.files else "The PACS sent no file of it.")
        except ShutOutError:
            raise
        except PacsError as error:
            self.pacs.test()
            found = Download(study, failure=str(error))
        self.keep_to_rate(began, len(found.files))
        return found

    def keep_to_rate(self, began: float, files: int) -> None:
        """Wait until this many files, asked for at that `time.monotonic`, are within the rate."""
        if self.files_per_minute:
            due_at = began + 60 * files / self.files_per_minute
            while (left := due_at - time.monotonic()) > 0 and self.may_go_on():
                if self.pacs.is_closed.wait(min(left, 1)):
                    break

    def in_lots(self, studies: Sequence[ListedStudy]) -> Iterator[list[Download]]:
        """Fetch these studies. A lot ends between two patients, unless one has very many files."""
        lot: list[Download] = []
        spool, failures = Spool(self.folder), 0
        for study in studies:
            files = sum(len(each.files) for each in lot)
            is_next_patient = not lot or lot[-1].study.patient_key != study.patient_key
            is_full = files >= _MOST_FILES_IN_LOT or spool.size >= _MOST_BYTES_IN_LOT
            if is_full or (is_next_patient and files >= _FILES_IN_LOT):
                yield lot
                lot, spool = [], Spool(self.folder)
            if not self.may_go_on():
                break
            try:
                lot.append(last := self.download(study, spool))
                failures = failures + 1 if last.failure and not last.files else 0
                if failures >= _FAILURES_IN_A_ROW:
                    raise PacsError(f"{failures} studies in a row failed. {last.failure}")
            except PacsError:
                yield lot
                raise
        yield lot

    def _retrieve(
        self, study_uid: str, modalities: Collection[str], keep: Callable[[bytes], None]
    ) -> str | None:
        """Fetch each wanted series, and say what is missing, if anything is."""
        pacs, missing, refusals = self.pacs, 0, []
        if not (series := pacs.patiently(partial(pacs.series_of, study_uid))):
            raise PacsError("The PACS lists no series in it.")
        for series_uid, modality in series.items():
            if modality in modalities:
                try:
                    missing += pacs.patiently(partial(pacs.retrieve, keep, study_uid, series_uid))
                except (InterruptedPacsError, ShutOutError):
                    raise
                except PacsError as error:
                    refusals.append(str(error))
        if missing:
            refusals.append(f"The PACS failed to send {missing:,} of its files.")
        return " ".join(dict.fromkeys(refusals)) or None
