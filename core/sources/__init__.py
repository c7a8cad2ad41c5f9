"""Tool outputs read as sources: documents, records and prose, with offsets.

An output is decoded to data (`decode`), laid out as the text that reviewers see (`layout`), and that text is read
into rows of pieces (`records`). So a stored report needs only its text to be read again.
"""

from sourcedesk.core.sources.decoding.records import Field, Record, records_in
from sourcedesk.core.sources.read import read_sources
from sourcedesk.core.sources.source import Piece, Row, Source

__all__ = ["Field", "Piece", "Record", "Row", "Source", "read_sources", "records_in"]
