"""Citations and receipts, read from what is stored."""
