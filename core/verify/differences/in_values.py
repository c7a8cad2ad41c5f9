"""A figure, date, identifier or name, against what the rest of the claim points to."""

from collections.abc import Iterator

from sourcedesk.core.verify.blanks.corrections import likely_corrections
from sourcedesk.core.verify.blanks.network import shipped_weights
from sourcedesk.core.verify.differences.difference import Difference
from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.query import Query

_AT_NO_CHANCE, _UP_TO_CERTAINTY = 1.3, 3.5
"""So that a chance of 4% is faint, one of 25% likely and one of 60% plain."""


def differences_in_values(query: Query, evidence: Evidence) -> Iterator[Difference]:
    worked_out = {lookup.value for lookup in evidence.lookups if lookup.derivation}
    for (said, place, _), chance in likely_corrections(query, shipped_weights()):
        # A sum need be in no field.
        plainness = _AT_NO_CHANCE + _UP_TO_CERTAINTY * chance**0.5 - (said in worked_out)
        yield Difference(said, place, place.value.text, plainness, chance)
