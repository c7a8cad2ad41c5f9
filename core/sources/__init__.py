"""Tool outputs read as sources: documents, records and prose, with offsets."""

from sourcedesk.core.sources.read import read_sources
from sourcedesk.core.sources.source import Piece, Row, Source

__all__ = ["Piece", "Row", "Source", "read_sources"]
