"""Fetching from the PACS: one study when asked, new ones each night, and the whole archive."""
