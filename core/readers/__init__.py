"""Reads trace files of any supported format, detected from their content."""

from sourcedesk.core.readers.files import read_file
from sourcedesk.core.readers.formats import FORMAT_TITLES
from sourcedesk.core.readers.records import Record, Refusal

__all__ = ["FORMAT_TITLES", "Record", "Refusal", "read_file"]
