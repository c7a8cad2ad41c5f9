"""Training an adapter for the NLI model on labelled traces."""
