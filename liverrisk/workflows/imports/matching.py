"""Ultrasound images, CTs and MRIs that wait for a person to say whose they are."""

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
from liverrisk.registry.facts import ct, images, writing
from liverrisk.ultrasound.contours import preview_jpeg
from liverrisk.workflows.imports.identification import current_directory
from liverrisk.workflows.patient.corrections import required_text
from liverrisk.workflows.patients import directory, key_of
from liverrisk.workflows.ultrasound.scoring import stored_pane


def waiting_images(registry: Registry) -> pd.DataFrame:
    """The stored ultrasound panes that have no patient, with their headers' details and why."""
    return images.unmatched_images(registry)


def waiting_studies(registry: Registry) -> list[pd.DataFrame]:
    """The files of each stored CT or MRI that has no patient, with their headers' details and why.

    Files of one study that describe different people are listed apart.
    """
    return [study for _, study in _by_study(ct.unmatched_files(registry))]


def _by_study(files: pd.DataFrame) -> Iterable[tuple[object, pd.DataFrame]]:
    whose = ["study_uid", "header_id", "header_name", "header_birth_date", "waiting_because"]
    return files.groupby(whose, dropna=False, sort=False)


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
    with registry.batch(actor, _label("Images", despite, reason)) as batch:
        chosen = _still_waiting(images.unmatched_images(registry), fact_ids)
        filed = {"patient_key": _checked_key(registry, chosen, patient_id, despite)}
        for fact_id in fact_ids:
            writing.supersede(
                batch, "images", fact_id, "Matched to a patient", waiting_because=None, **filed
            )


def match_study(
    registry: Registry,
    actor: Actor,
    fact_ids: Sequence[int],
    patient_id: str,
    *,
    despite: Collection[str] = (),
    reason: str = "",
) -> None:
    """File a waiting CT's or MRI's files under a patient, on the terms of `match_images`."""
    with registry.batch(actor, _label("Study", despite, reason)) as batch:
        chosen = _still_waiting(ct.unmatched_files(registry), fact_ids)
        one_of_each = pd.concat(study[:1] for _, study in _by_study(chosen))
        ct.match(batch, fact_ids, _checked_key(registry, one_of_each, patient_id, despite))


def _label(what: str, despite: Collection[str], reason: str) -> str:
    if despite:
        return f"{what} matched, though their details differ: {required_text(as_text(reason))}"
    return f"{what} matched"


def _still_waiting(queue: pd.DataFrame, fact_ids: Sequence[int]) -> pd.DataFrame:
    chosen = queue[queue["fact_id"].isin(fact_ids)]
    if len(chosen) != len(fact_ids):
        raise RefusedError("Someone has just dealt with these images. Nothing was changed.")
    return chosen


def _checked_key(
    registry: Registry, files: pd.DataFrame, patient_id: str, despite: Collection[str]
) -> int:
    """The patient's key, unless the files predate them or differ in more than `despite` says."""
    key, born = key_of(registry, patient_id), directory(registry)["birth_date"][id_key(patient_id)]
    if born and (first := files["date"].min().date()) < date.fromisoformat(born):
        raise RefusedError(f"They are dated {first}, before that patient was born ({born}).")
    claims = [claim_of(registry, sha256) for sha256 in files["sha256"].unique()]
    found = differences(registry, claims, patient_id)
    if not set(found) <= set(despite):
        raise RefusedError(" ".join([*found, "Nothing was filed."]))
    return key
