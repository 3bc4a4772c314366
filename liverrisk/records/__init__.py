"""The shared vocabulary: frozen records and enums, with no behaviour that needs a file."""
