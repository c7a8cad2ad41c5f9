"""A project's standing documents, and the facts that it learns from reviews."""
