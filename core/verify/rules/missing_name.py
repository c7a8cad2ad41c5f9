"""A person with a title, such as Dr. Holm, whom no source names. Any other unknown name is often a paraphrase."""

from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.find import is_titled
from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.rules.fault import Fault


def missing_name(query: Query, evidence: Evidence) -> Fault | None:
    index = query.index
    for name in query.names[:20]:
        terms = terms_of(name.text)
        is_known = any(index.pieces_with(term) or index.sources_called(term) for term in terms)
        is_a_person = is_titled(query.words, name.start - query.claim.start) and not query.names_a_source(name)
        if terms and is_a_person and not is_known and not any(name.text in source.text for source in index.sources):
            return Fault("unsupported", f"The answer says {name.text}, which no source has.", name, is_decisive=True)
    return None
