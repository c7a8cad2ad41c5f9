"""Opening, upgrading, copying and restoring the database."""
