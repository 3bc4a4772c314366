"""The DICOM and HL7 feeds: what is collected from them, how it is imported, and how they fare."""
