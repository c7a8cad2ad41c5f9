"""The model that turns features into risk, and fitting it to labels."""
