"""Key images that a reader takes from an MRI, and their place in a reading."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from liverrisk.ct.rendering import Calliper, key_image_jpeg
from liverrisk.records.access import Role
from liverrisk.records.errors import RefusedError
from liverrisk.records.facts.tumour import Imaged, Reading
from liverrisk.workflows.ct.review import OpenStudy


@dataclass(frozen=True)
class TakenImage:
    """A key image as a JPEG. `lesion` is the observation that it was last saved with, if any."""

    caption: str
    jpeg: bytes
    lesion: int | None = None


def take(
    study: OpenStudy, name: str, index: int, window: tuple[float, float], ends_mm: Calliper | None
) -> TakenImage:
    """One slice of the named series in this window, with any calliper. It is not stored yet."""
    series = study.analysis.mri_series[name]
    caption = f"{series.title}, slice {len(series.levels_mm) - index}"
    jpeg = key_image_jpeg(study.array(name)[index], series, window, ends_mm)
    return TakenImage(caption + (f", {math.dist(*ends_mm):.1f} mm" if ends_mm else ""), jpeg)


def saved_images(study: OpenStudy, reading: Reading | None) -> list[TakenImage]:
    """The key images that a recorded reading has."""
    return [
        TakenImage(caption, study.registry.files.get(sha256), lesion.number)
        for lesion in (reading.lesions if reading else ())
        if lesion.imaged
        for caption, sha256 in lesion.imaged.key_images.items()
    ]


def with_key_images(study: OpenStudy, reading: Reading, images: Sequence[TakenImage]) -> Reading:
    """The reading with exactly these key images, each stored and given to its `lesion`."""
    study.actor.require(Role.CLINICIAN)
    by_lesion: dict[int | None, dict[str, str]] = {each.number: {} for each in reading.lesions}
    for image in images:
        if image.lesion not in by_lesion:
            raise RefusedError(f"Say which observation this key image shows: {image.caption}.")
        own, caption = by_lesion[image.lesion], image.caption
        while caption in own:  # The same slice, in another window.
            caption += ", again"
        own[caption] = study.registry.files.put_bytes(image.jpeg)
    links = {number: Imaged(None, own, {}, None) for number, own in by_lesion.items() if own}
    return replace(
        reading, lesions=tuple(replace(e, imaged=links.get(e.number)) for e in reading.lesions)
    )
