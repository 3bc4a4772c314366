"""The Archive page, and a patient's studies at the PACS."""
