"""Reading trace files of every supported format."""
