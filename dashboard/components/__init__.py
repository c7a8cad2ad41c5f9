"""The parts of pages that run in the browser, with their Python side."""
