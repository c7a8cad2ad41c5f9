"""Projects, their members and their own settings."""
