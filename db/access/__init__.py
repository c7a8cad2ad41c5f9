"""Who gets in: accounts, their sessions, and API tokens."""
