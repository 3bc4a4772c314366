"""Images that wait for a person to say whose they are."""

from collections.abc import Collection, Iterable, Sequence
from datetime import date

import pandas as pd

from liverrisk.intake.cells.text import as_text
from liverrisk.intake.identity.directory import conflicts
from liverrisk.intake.images.dicom_header import stored_header
from liverrisk.records.access import Actor
from liverrisk.records.errors import RefusedError
from liverrisk.records.facts.patient import id_key
from liverrisk.records.imports.identity import Claim
from liverrisk.registry.database import Registry
from liverrisk.registry.facts import images, writing
from liverrisk.ultrasound.contours import preview_jpeg
from liverrisk.workflows.imports.identification import current_directory
from liverrisk.workflows.patient.corrections import required_text
from liverrisk.workflows.patients import directory, key_of
from liverrisk.workflows.ultrasound.scoring import stored_pane


def waiting_images(registry: Registry) -> pd.DataFrame:
    """The stored ultrasound panes that have no patient, with their headers' details and why."""
    return images.unmatched_images(registry)


def waiting_preview(registry: Registry, sha256: str) -> bytes | None:
    """A JPEG of a waiting image, or `None` if it has no frames.

    It shows the whole frame, since its burned-in text helps to tell whose it is.
    """
    frames = stored_pane(registry, sha256, 0).frames_rgb
    return preview_jpeg(frames[0]) if frames else None


def claim_of(registry: Registry, sha256: str) -> Claim:
    """Who a waiting file says that it is about."""
    return stored_header(registry.files.find(sha256).open()).claim


def differences(registry: Registry, claims: Iterable[Claim], patient_id: str) -> list[str]:
    """A sentence for each way in which the files' name, birth date or sex is not the patient's."""
    person = current_directory(registry).people.get(id_key(patient_id))
    if person is None:
        raise RefusedError(writing.PATIENT_GONE)
    found = dict.fromkeys(each for claim in claims for each in conflicts(person, claim))
    return [
        f"The {what} in the file is {given}, but that of {patient_id} is {known}."
        for what, given, known in found
    ]


def match_images(
    registry: Registry,
    actor: Actor,
    fact_ids: Sequence[int],
    patient_id: str,
    *,
    despite: Collection[str] = (),
    reason: str = "",
) -> None:
    """File waiting images under a patient.

    Refused if they describe someone else, unless the person has seen each of the `differences`,
    passes them as `despite`, and gives the `reason` that they are this patient's all the same.
    """
    source = "Images matched"
    if despite:
        source += f", though their details differ: {required_text(as_text(reason))}"
    with registry.batch(actor, source) as batch:
        key, queue = key_of(registry, patient_id), images.unmatched_images(registry)
        chosen = queue[queue["fact_id"].isin(fact_ids)]
        if len(chosen) != len(fact_ids):
            raise RefusedError("Someone has just dealt with these images. Nothing was changed.")
        born = directory(registry)["birth_date"][id_key(patient_id)]
        if born and (first := chosen["date"].min().date()) < date.fromisoformat(born):
            raise RefusedError(f"They are dated {first}, before that patient was born ({born}).")
        claims = [claim_of(registry, sha256) for sha256 in chosen["sha256"].unique()]
        found = differences(registry, claims, patient_id)
        if not set(found) <= set(despite):
            raise RefusedError(" ".join([*found, "Nothing was filed."]))
        filed = {"patient_key": key, "waiting_because": None}
        for fact_id in fact_ids:
            writing.supersede(batch, "images", fact_id, "Matched to a patient", **filed)
