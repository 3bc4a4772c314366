"""From an MRI's files to the series that a reader scrolls through. This runs in a worker process.

No model is run, so an MRI has no outlines, and nothing says whether it shows a liver.
"""

from collections.abc import Callable, Sequence

from liverrisk.ct.stored_arrays import array_bytes
from liverrisk.intake.images.mri_stacks import decoded, mri_stacks
from liverrisk.records.errors import RefusedError
from liverrisk.records.progress import Progress, with_progress
from liverrisk.records.scans.ct import Analysis, Study
from liverrisk.workflows.ct.series import read_study


def arrange_mri_here(
    study: Study,
    *,
    slice_files: Sequence[str],
    get_file: Callable[[str], bytes],
    put_file: Callable[[bytes], str],
    progress: Progress,
) -> Analysis:
    """Sort an MRI into series, and store each as a volume. `slice_files` are SHA-256s."""
    described, arrays = {}, {}
    try:
        stacks = list(mri_stacks(read_study(slice_files, get_file, progress)))
        for number, stack in enumerate(with_progress(stacks, "Sorting the series", progress), 1):
            name = f"mri{number}"
            described[name], values = decoded(*stack)
            arrays[name] = put_file(array_bytes(values))
    except RefusedError as error:
        return Analysis(study.slices_state, reason=str(error))
    return Analysis(study.slices_state, arrays=arrays, mri_series=described)
