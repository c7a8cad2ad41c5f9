"""The figures of the Insights page. The database does the counting, so that each is a few rows at any size."""
