"""Which source an answer credits for a claim."""
