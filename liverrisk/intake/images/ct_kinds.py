"""What a CT slice's tags say that it is: a computed map, or a scan of another body part."""

import re

from pydicom import Dataset

from liverrisk.intake.cells.text import words

_HOUNSFIELD_CODE = "[hnsf'U]"
_PROJECTION = re.compile(
    r"(?<!for )\b((thin|thick|slab|ax)?mips?|m(in|ax) ?ip|pjn|vrt|(max|min)\w* intensity"
    r"|projection image|volume render\w*)(\b|\d)"
)
# The first line is Image Type's fourth value, from DICOM PS3.3 C.8.2.1.1.1; the rest are the
# makers' names. A virtual monoenergetic image (VMI) is in HU, and is used.
_MATERIAL_MAP = re.compile(
    r"\b(mat (specific|removed|fractional|value based|modified)|eff atomic num|electron density"
    r"|vnc|vue|vnca|virtual (non|un|nat)\w*|gsi md|material (density|decomp\w*|map)"
    r"|(iodine|iod|jod) ?(map\w*|karte|density|overlay|only|image|conc\w*|no water|water)"
    r"|water iodine|z ?eff\w*|effective z|mg ?(ml|cm3) map|fat (map|fraction)|subtract\w*"
    r"|blood (flow|volume)|pbv|perfusion map)\b"
)
_IODINE = re.compile(r"\b(iodine|iod|jod)\b")
_FAR_FROM_THE_LIVER = re.compile(
    r"\b(head|brain|skull|face|sinus\w*|orbits?|neck|cspine|headneck|shoulder|arm|elbow|wrist|hand"
    r"|pelvis|hip|thigh|femur|knee|leg|ankle|foot|extremity)\b"
)
_NEAR_THE_LIVER = re.compile(r"abd|liver|hepat|chest|thora|trunk|body|\bcap\b")


def computed_image(dataset: Dataset) -> str | None:
    """Words for what the slice is, such as "an intensity projection (MIP)", if it is computed.

    `None` if its values are a scan's own Hounsfield units.
    """
    image_type = _text(dataset, "ImageType")
    described = ("SeriesDescription", "DerivationDescription", "VolumeBasedCalculationTechnique")
    said = f"{image_type} | {_text(dataset, *described)}"
    if _PROJECTION.search(said):
        return "an intensity projection (MIP)"
    # A plain scan's description may name iodine too, as its contrast.
    if _MATERIAL_MAP.search(said) or ("derived" in image_type and _names_iodine_alone(said)):
        return "a computed map (iodine, virtual non-contrast or another material)"
    units = {
        code.get("CodeValue")
        for mapping in dataset.get("RealWorldValueMappingSequence") or []
        for code in mapping.get("MeasurementUnitsCodeSequence") or []
    }
    # "US" is unspecified, which many scanners and converters write for HU.
    in_other_units = _text(dataset, "RescaleType") not in ("", "hu", "us", "hounsfield unit")
    if in_other_units or (units and _HOUNSFIELD_CODE not in units):
        return "a map in other units"
    return None


def distant_body_part(dataset: Dataset) -> str | None:
    """The body part that the tags name, such as "head", if the scan cannot show the liver.

    `None` if they name no such part, or also name one that might hold the liver.
    """
    said = _text(dataset, "BodyPartExamined", "StudyDescription", "SeriesDescription")
    part = _FAR_FROM_THE_LIVER.search(said)
    return part[0] if part and not _NEAR_THE_LIVER.search(said) else None


def _names_iodine_alone(said: str) -> bool:
    return bool(_IODINE.search(said)) and "contrast" not in said


def _text(dataset: Dataset, *keywords: str) -> str:
    """The tags' words in lower case, with a space between each."""
    return " ".join(word for each in keywords for word in words(str(dataset.get(each) or "")))
