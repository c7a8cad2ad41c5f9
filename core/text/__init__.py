"""Words, sentences and language, read the same way in answers and in sources."""
