"""A study's stored volumes, a few slices at a time, for the viewer."""

import zlib

from liverrisk.records.errors import RefusedError
from liverrisk.records.scans.ct import MASKS_SHOWN
from liverrisk.registry.database import Registry
from liverrisk.workflows.ct.arrays import get_array
from liverrisk.workflows.ct.review import studies_of

SLICES_PER_RUN = 8


def run_of_slices(
    registry: Registry, patient_key: int, name: str, sha256: str, first: int
) -> bytes:
    """A run of slices of the volume with this name and SHA-256, compressed by zlib.

    A mask has one byte for each voxel, and an image has a signed, little-endian pair. Refused
    unless the volume is of one of the patient's studies as they stand.
    """
    analyses = (each.analysis for each in studies_of(registry, patient_key))
    if not any(each and each.arrays.get(name) == sha256 for each in analyses):
        raise RefusedError("The study has changed, or is no longer this patient's. Open it again.")
    run = get_array(registry, sha256)[first : first + SLICES_PER_RUN]
    return zlib.compress(run.astype("u1" if name in MASKS_SHOWN else "<i2").tobytes(), 1)
