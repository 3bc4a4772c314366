"""What the feeds have brought, and what the PACS holds."""
