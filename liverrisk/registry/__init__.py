"""The DuckDB file that holds everything. All SQL is in this package."""
