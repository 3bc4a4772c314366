"""DICOM pixel data as 8-bit RGB, decoding only the frames that are asked for."""

import numpy as np
from pydicom import Dataset, uid
from pydicom.pixels.processing import apply_color_lut
from pydicom.pixels.utils import pixel_array

from liverrisk.records.arrays import Pixels

# GDCM can abort the whole process on a damaged stream, so it gets only what nothing else reads.
_PLUGINS = {
    uid.JPEGBaseline8Bit: "pillow",
    uid.JPEG2000: "pillow",
    uid.JPEG2000Lossless: "pillow",
    uid.JPEGLSLossless: "pyjpegls",
    uid.JPEGLSNearLossless: "pyjpegls",
    uid.RLELossless: "pydicom",
}


def frame_rgb(dataset: Dataset, index: int) -> Pixels:
    syntax = dataset.file_meta.TransferSyntaxUID
    # pydicom has converted YBR to RGB by now, whatever the tag still says.
    frame = pixel_array(dataset, index=index, decoding_plugin=_PLUGINS.get(syntax, ""))
    photometric = dataset.PhotometricInterpretation
    bits = int(dataset.BitsStored)
    if photometric == "PALETTE COLOR":
        frame = apply_color_lut(frame, dataset)
        bits = 8 * frame.itemsize
        if not syntax.is_little_endian and "RedPaletteColorLookupTableData" in dataset:
            frame = frame.byteswap()  # pydicom reads a plain table as little-endian regardless.
    if bits > 8:
        # Scaled by the bits in use: some files declare 16 and fill 8, 10 or 12.
        bits = max(8, int(frame.max()).bit_length())
        frame = np.maximum(frame, 0) >> (bits - 8)
    frame = frame.astype(np.uint8)
    if photometric == "MONOCHROME1":
        frame = 255 - frame
    return np.ascontiguousarray(frame if frame.ndim == 3 else np.dstack([frame] * 3))
