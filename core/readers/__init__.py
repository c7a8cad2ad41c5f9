"""Reads trace files of any supported format, detected from their content."""

from sourcedesk.core.readers.formats.registry import FORMAT_TITLES
from sourcedesk.core.readers.io.files import read_file
from sourcedesk.core.readers.records import Record, Refusal

__all__ = ["FORMAT_TITLES", "Record", "Refusal", "read_file"]
