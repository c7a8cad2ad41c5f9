"""Reads trace files of any supported format, detected from their content."""

from sourcedesk.core.readers.formats.registry import FORMAT_TITLES
from sourcedesk.core.readers.io.files import read_file
from sourcedesk.core.readers.last_reply import read_last_reply
from sourcedesk.core.readers.live_spans import SpanTrace, read_spans
from sourcedesk.core.readers.records import Record, Refusal

__all__ = ["FORMAT_TITLES", "Record", "Refusal", "SpanTrace", "read_file", "read_last_reply", "read_spans"]
