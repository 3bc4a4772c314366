"""A CT's derived volumes, kept in the registry's file store."""

import io
import zlib
from functools import lru_cache

import numpy as np

from liverrisk.records.arrays import Floats
from liverrisk.registry.database import Registry


def put_array(registry: Registry, array: Floats) -> str:
    stream = io.BytesIO()
    np.save(stream, array, allow_pickle=False)
    return registry.files.put_bytes(zlib.compress(stream.getbuffer(), 1))


@lru_cache(maxsize=16)
def get_array(registry: Registry, sha256: str) -> Floats:
    """Kept in memory, so that changing slice reads nothing again."""
    array: Floats = np.load(
        io.BytesIO(zlib.decompress(registry.files.get(sha256))), allow_pickle=False
    )
    array.flags.writeable = False
    return array
