"""The later call that changed a record, which a search for the claim's words can miss."""

from collections.abc import Sequence

from sourcedesk.core.sources import Piece, Source
from sourcedesk.core.text import cues
from sourcedesk.core.values.find import identifies
from sourcedesk.core.verify.retrieval.query import Query

_MOST_FIELDS = 8


def change_to(query: Query, shown: Sequence[Piece]) -> Source | None:
    """The last call that was sent the id of the first record shown, if it came after all that is shown."""
    index = query.index
    field = next((piece for piece in shown if index.source_of[piece].role == "tool"), None)
    if field is None or not index.writers:
        return None
    for row in field.row.lineage():
        ids = (value for piece in row.pieces[:_MOST_FIELDS] for value in piece.values[:1] if identifies(value))
        calls = (index.changes_to.get(value.key) for value in ids)
        if call := max(filter(None, calls), key=index.order.__getitem__, default=None):
            tools = (index.source_of[piece] for piece in shown if index.source_of[piece].role == "tool")
            return call if all(index.order[source] < index.order[call] for source in tools) else None
    return None


def was_retried(query: Query, call: Source) -> bool:
    """It failed, a later call of its tool did not, and the claim is not about the failure."""
    if not call.is_error or cues.tells_of_failure(query.words):
        return False
    later = query.index.sources[query.index.order[call] + 1 :]
    return any(other.tool == call.tool and not other.is_error for other in later)
