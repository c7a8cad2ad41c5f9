"""Where a claim and its evidence part. The judge says that they do, and these find the words that show it."""

from sourcedesk.core.verify.differences.difference import Difference
from sourcedesk.core.verify.differences.in_values import differences_in_values
from sourcedesk.core.verify.differences.in_words import differences_in_words
from sourcedesk.core.verify.differences.reversals import reversals
from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.query import Query


def find_differences(query: Query, evidence: Evidence) -> list[Difference]:
    """The plainest first. A request contradicts nothing."""
    pieces = [piece for piece in evidence.pieces if query.index.source_of[piece].role != "user"]
    found = [
        *differences_in_values(query, evidence),
        *differences_in_words(query, evidence, pieces),
        *reversals(query, evidence, pieces),
    ]
    return sorted(found, key=lambda difference: -difference.plainness)
