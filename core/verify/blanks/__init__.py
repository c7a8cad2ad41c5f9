"""Finding the wrong value of a doubted claim: each is left blank in turn, and filled in from the sources."""
