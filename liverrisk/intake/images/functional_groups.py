"""Each frame of an enhanced CT or MRI, with the tags that it would have in a file of its own.

An enhanced file keeps them in *functional groups* (DICOM PS3.3 C.7.6.16): small sequences that are
either shared by all frames or given for each.
"""

from collections.abc import Iterator

from pydicom import DataElement, Dataset

from liverrisk.records.errors import RefusedError

_SINGLE_FRAME_NAMES = {
    "FrameType": ("ImageType", "CS"),
    "FrameAcquisitionNumber": ("AcquisitionNumber", "US"),
    "FrameAcquisitionDateTime": ("AcquisitionTime", "DT"),
    "EffectiveEchoTime": ("EchoTime", "FD"),
    "TemporalPositionIndex": ("TemporalPositionIdentifier", "UL"),
}
"""The tags that go by another name in a single-frame file, with the kind of their values."""
_GROUPS = (
    "UnassignedSharedConvertedAttributesSequence",
    "UnassignedPerFrameConvertedAttributesSequence",
    "PixelMeasuresSequence",
    "PlanePositionSequence",
    "PlaneOrientationSequence",
    "PixelValueTransformationSequence",
    "FrameContentSequence",
    "DerivationImageSequence",
    "CTImageFrameTypeSequence",
    "MRImageFrameTypeSequence",
    "MREchoSequence",
    "MRDiffusionSequence",
)
"""Those that are read. A later one overrules an earlier."""


def tags_by_frame(dataset: Dataset) -> Iterator[Dataset]:
    """The tags of each of a file's frames, in order. A single-frame file's are its own."""
    per_frame = dataset.get("PerFrameFunctionalGroupsSequence")
    count = int(dataset.get("NumberOfFrames") or 1)
    if not per_frame and count == 1:
        yield dataset
        return
    if len(per_frame or ()) != count:
        raise RefusedError("It is multi-frame, but does not say where each of its frames lies.")
    common = Dataset()
    common.update({each.tag: each for each in _standard_elements(dataset)})
    for shared in dataset.get("SharedFunctionalGroupsSequence") or ():
        _add_groups(common, shared)
    for groups in per_frame or ():
        tags = Dataset()
        tags.update(common)
        _add_groups(tags, groups)
        yield tags


def _standard_elements(dataset: Dataset) -> Iterator[DataElement]:
    return (dataset[tag] for tag in list(dataset.keys()) if not tag.is_private)


def _add_groups(tags: Dataset, groups: Dataset) -> None:
    """Put the groups' elements among the tags. None is changed, since frames share them."""
    for item in (item for name in _GROUPS for item in groups.get(name) or ()):
        for element in _standard_elements(item):
            if element.keyword in _SINGLE_FRAME_NAMES:
                tags.add_new(*_SINGLE_FRAME_NAMES[element.keyword], element.value)
            else:
                tags.add(element)
    if "RealWorldValueMappingSequence" in groups:
        tags.add(groups["RealWorldValueMappingSequence"])
