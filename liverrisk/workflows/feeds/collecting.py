"""Decide whether what a feed brings concerns the registry, and if so make it durable.

Of anyone else's files and messages, only a count is kept: they never reach the disk.
"""

import io
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from liverrisk.intake.cells.text import as_text
from liverrisk.intake.images.dicom_header import header_of, read_tags
from liverrisk.intake.messages.hl7v2.addressing import Addressed, by_patient
from liverrisk.intake.text.examinations import Coverage, identify_examination
from liverrisk.records.connections import Connection
from liverrisk.records.errors import OvertakenByErasureError, RefusedError
from liverrisk.records.facts.findings import Modality
from liverrisk.registry.connections import received, traffic
from liverrisk.registry.connections.received import Arrival
from liverrisk.registry.connections.traffic import Traffic
from liverrisk.registry.database import Registry, utc_now
from liverrisk.workflows.imports.identification import current_directory


class Collector:
    """Takes what the listeners receive, from any of their threads."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._unsaved: dict[tuple[Connection, str], Traffic] = {}
        self._lock = threading.Lock()

    def collect_dicom(self, sender: str, data: bytes) -> None:
        """Keep a DICOM file, unless it is a stranger's or an image that would be misread."""
        self._outlasting_erasure(partial(self._collect_dicom, sender, data))

    def collect_hl7(self, data: bytes) -> None:
        """Keep what a block of HL7 says about the registry's patients, or about their orders."""
        for message in by_patient(data):
            self._outlasting_erasure(partial(self._collect_message, message))

    def _outlasting_erasure(self, collect: Callable[[], None]) -> None:
        """Collect, and decide afresh if someone was erased meanwhile. A sender may not resend."""
        while True:
            self._registry.start_afresh()
            with suppress(OvertakenByErasureError):
                return collect()

    def _collect_dicom(self, sender: str, data: bytes) -> None:
        try:
            tags = read_tags(io.BytesIO(data))
            claim = header_of(tags, []).claim
            study_uid, instance_uid, description = (
                as_text(str(tags.get(each) or ""))
                for each in ("StudyInstanceUID", "SOPInstanceUID", "StudyDescription")
            )
        except Exception as error:  # pydicom fails in many ways.
            raise RefusedError("Its header cannot be read.") from error
        is_image = "Rows" in tags
        is_unwanted = is_image and _would_be_misread(description)
        person = None if is_unwanted else current_directory(self._registry).who_may_be(claim)
        if person:
            name = f"{sender} {instance_uid}.dcm".replace("/", "-")
            study = study_uid or f"{person.patient_id} {tags.get('StudyDate')}"
            arrival = Arrival(sender, name, data, person.patient_id, study, is_image)
            received.add(self._registry, arrival)
        self._count(Connection.DICOM, sender, is_collected=bool(person))

    def _collect_message(self, message: Addressed) -> None:
        """Keep a message that names one of the registry's patients, or revises one of its orders.

        A laboratory may correct one of our patients' results to a stranger, or cancel it without
        naming anyone. If that were dropped, the wrong result would go on counting.
        """
        registry = self._registry
        people = map(current_directory(registry).who_may_be, message.claims)
        person = next(filter(None, people), None)
        is_ours = bool(person) or received.knows_order(
            registry, message.revised_orders, message.sender, message.facility, message.day
        )
        if is_ours:
            name = f"{message.sender} {message.title}"
            patient_id = person.patient_id if person else None
            arrival = Arrival(
                message.sender, name, message.data, patient_id, order_refs=message.orders
            )
            received.add(registry, arrival)
        self._count(Connection.HL7, message.sender, is_collected=is_ours)

    def save_counts(self) -> None:
        """Store the counts since last time. They wait in memory, to spare a write for each."""
        with self._lock:
            counts, self._unsaved = list(self._unsaved.values()), {}
        if counts:
            traffic.add(self._registry, counts)

    def _count(self, connection: Connection, sender: str, *, is_collected: bool) -> None:
        with self._lock:
            counts = self._unsaved.setdefault(
                (connection, sender), Traffic(str(connection), sender, utc_now())
            )
            counts.last_at = utc_now()
            counts.collected += is_collected
            counts.not_collected += not is_collected


def _would_be_misread(study_description: str) -> bool:
    """Whether a study's images are far from the liver, or of contrast ultrasound.

    Either could be scored as plain liver. "Echo" alone may be a word for any ultrasound.
    """
    examination = identify_examination(re.sub(r"(?i)\becho\b", "", study_description))
    is_elsewhere = examination.is_far_from_liver and examination.coverage is not Coverage.LIVER
    return is_elsewhere or examination.modality is Modality.CEUS
