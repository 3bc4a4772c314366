"""List one patient's studies at the PACS, and fetch those that a person chooses."""

from collections.abc import Sequence
from datetime import date

from liverrisk.records.access import Actor, Role
from liverrisk.records.facts.patient import id_key
from liverrisk.registry.connections import pacs_studies
from liverrisk.registry.database import Registry
from liverrisk.workflows.pacs.downloads import Downloader, Spool
from liverrisk.workflows.pacs.listing import FoundStudy, Searcher
from liverrisk.workflows.pacs.sessions import open_session
from liverrisk.workflows.pacs.storing import Fetched, store
from liverrisk.workflows.patients import directory, key_of


def studies_at_pacs(registry: Registry, actor: Actor, patient_id: str) -> list[FoundStudy]:
    """Every study that the PACS has of a patient, newest first."""
    actor.require(Role.CLINICIAN)
    key = key_of(registry, patient_id)
    with open_session() as pacs:
        found = Searcher(registry, pacs).list_patient(
            key, directory(registry)["patient_id"][id_key(patient_id)]
        )
    return sorted(
        found, key=lambda each: (each.study.day or date.min, each.study.study_uid), reverse=True
    )


def fetched_already(registry: Registry, patient_id: str) -> dict[str, bool]:
    """Whether each liver study that was fetched whole is still on the patient's record, by UID."""
    return pacs_studies.fetched_studies(registry, key_of(registry, patient_id))


def fetch_studies(
    registry: Registry, actor: Actor, patient_id: str, studies: Sequence[FoundStudy], today: date
) -> Fetched:
    """Import these studies with their original files, each by itself. Scoring follows as usual."""
    actor.require(Role.CLINICIAN)
    key, folder, fetched = key_of(registry, patient_id), registry.connection.path.parent, Fetched()
    with open_session() as pacs:
        for each in studies:
            download = Downloader(pacs, folder).download(each.as_listed(key), Spool(folder))
            fetched += store(registry, actor, [download], "A study from the PACS", today)
    return fetched
