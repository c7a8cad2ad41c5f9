"""Finding the evidence that a claim is about."""
