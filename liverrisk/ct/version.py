"""Which model outlined a CT. An analysis by another is done again."""

import hashlib
from functools import cache

from liverrisk.settings import shipped

UNET_FILE, COUINAUD_FILE = "ct-unet.safetensors", "ct-segments.safetensors"
ASSISTANT_FILE = "lirads-assistant.json"
_CODE_REVISION = 3
"""Raise this when a change to this package changes an analysis."""


@cache
def ct_version() -> str:
    """The version stored with each CT analysis: a code revision and a hash of the networks."""
    files = (shipped("models") / name for name in (UNET_FILE, COUINAUD_FILE))
    digest = hashlib.sha256(b"".join(each.read_bytes() for each in files)).hexdigest()
    return f"{_CODE_REVISION}-{digest[:10]}"
