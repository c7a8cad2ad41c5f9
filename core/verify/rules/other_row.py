"""A value that the same field has in another row or call than the one that the claim is about."""

from sourcedesk.core.text import cues
from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.rules.fault import Fault, differs

_CLEAR_LEAD = 0.15


def other_row(query: Query, evidence: Evidence) -> Fault | None:
    for lookup in sorted(evidence.lookups, key=lambda x: (x.value.kind == "identifier", x.value.kind == "name")):
        rival, place = lookup.rival, lookup.place
        if rival and place and not lookup.derivation and lookup.is_of_another_row:
            is_a_status = place.piece.label.endswith("status") and not cues.denies(query.words)
            is_a_subject = lookup.value.kind in ("identifier", "name") and not (rival.is_named or is_a_status)
            is_plain = rival.is_identified and rival.lead >= _CLEAR_LEAD and not cues.points_elsewhere(query.words)
            # Another tool's field of the same name may measure something else, or tell of the record after a change.
            source_of = query.index.source_of
            is_plain &= source_of[rival.place.piece].tool == source_of[place.piece].tool
            more = f", and has {place.value.text} in another row"
            return differs(query, lookup.value, rival.place, decisive=is_plain and not is_a_subject, more=more)
    return None
