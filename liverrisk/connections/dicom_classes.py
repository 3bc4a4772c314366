"""The kinds of DICOM file that LiverRisk takes over the network, and in which encodings."""

from pydicom import uid
from pynetdicom import AE, _config

# pynetdicom would otherwise format every message for the log, patients' details included.
_config.LOG_HANDLER_LEVEL = "none"
_config.LOG_REQUEST_IDENTIFIERS = _config.LOG_RESPONSE_IDENTIFIERS = False

PLAIN = (uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian)
_LOSSLESS = (
    *PLAIN,
    uid.JPEGLosslessSV1,
    uid.JPEGLossless,
    uid.JPEGLSLossless,
    uid.JPEG2000Lossless,
    uid.RLELossless,
)
_ANY = (
    *_LOSSLESS,
    uid.JPEGBaseline8Bit,
    uid.JPEGExtended12Bit,
    uid.JPEGLSNearLossless,
    uid.JPEG2000,
)
_CLIPS = (*_ANY, uid.MPEG2MPML, uid.MPEG4HP41)

STORAGE_CLASSES: dict[uid.UID, tuple[uid.UID, ...]] = {
    uid.UltrasoundImageStorage: _ANY,
    uid.UltrasoundMultiFrameImageStorage: _CLIPS,
    uid.UID("1.2.840.10008.5.1.4.1.1.6"): _ANY,  # The retired forms of those two.
    uid.UID("1.2.840.10008.5.1.4.1.1.3"): _ANY,
    uid.SecondaryCaptureImageStorage: _ANY,
    uid.MultiFrameTrueColorSecondaryCaptureImageStorage: _ANY,
    uid.CTImageStorage: _ANY,
    uid.EnhancedCTImageStorage: _LOSSLESS,
    uid.MRImageStorage: _ANY,
    uid.EnhancedMRImageStorage: _LOSSLESS,
    uid.BasicTextSRStorage: PLAIN,
    uid.EnhancedSRStorage: PLAIN,
    uid.ComprehensiveSRStorage: PLAIN,
    uid.XRayRadiationDoseSRStorage: PLAIN,
    uid.EncapsulatedPDFStorage: PLAIN,
}
"""Each SOP class with its transfer syntaxes, lossless first, so that no sender is made to lose
detail. Deflate is left out, since a small file could then fill the memory."""

_PDU_BYTES = 1_000_000


def application_entity(ae_title: str, timeout_seconds: float) -> AE:
    """LiverRisk as a DICOM node, which gives up on the other side after so long a silence."""
    entity = AE(ae_title)
    entity.acse_timeout = entity.dimse_timeout = entity.network_timeout = timeout_seconds
    entity.maximum_pdu_size = _PDU_BYTES
    return entity
