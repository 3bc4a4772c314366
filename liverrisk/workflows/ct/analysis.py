"""Analyse a stored CT or MRI in a worker, and keep the result, or the reason there is none."""

from collections.abc import Callable
from functools import partial

from liverrisk.ct.version import ct_version
from liverrisk.records.facts.findings import Modality
from liverrisk.records.progress import Progress, ignore_progress
from liverrisk.records.scans.ct import Analysis, Study
from liverrisk.registry.database import Registry
from liverrisk.registry.derived import ct_analyses
from liverrisk.registry.facts import ct
from liverrisk.workers.pool import in_worker
from liverrisk.workers.worker import ParentCall, WorkerFailedError
from liverrisk.workflows.ct.analysis_in_worker import CT_LIMITS, analyse_here
from liverrisk.workflows.ct.mri_in_worker import arrange_mri_here


def analyse_waiting(
    registry: Registry, progress: Progress = ignore_progress
) -> list[tuple[Study, Analysis]]:
    """Analyse every stored study whose analysis is missing or out of date."""
    return [
        (study, analyse(registry, study, progress)) for study in ct.studies(registry, ct_version())
    ]


def analyse(registry: Registry, study: Study, progress: Progress = ignore_progress) -> Analysis:
    """Analyse one CT in a worker, or sort an MRI's series, and store and return the result.

    A failure is stored like any other result, so it is not tried again until a person asks.
    """
    work: Callable[..., Analysis] = arrange_mri_here
    if study.modality is Modality.CT:
        work = partial(analyse_here, earlier=ct_analyses.latest(registry, study))
    try:
        analysis = in_worker(
            CT_LIMITS,
            work,
            study,
            slice_files=[sha256 for _, sha256 in ct.slices(registry, study)],
            get_file=ParentCall(registry.files.get),
            put_file=ParentCall(registry.files.put_bytes),
            progress=ParentCall(progress),
        )
    except (WorkerFailedError, OSError) as error:
        reason = f"It could not be analysed. {error}"
        analysis = Analysis(study.slices_state, reason=reason, failed=True)
    ct_analyses.save(registry, study, analysis)
    return analysis
