"""An error is evidence only that the call failed."""

import re

from sourcedesk.core.text import cues
from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.lookup import whole
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.rules.fault import Fault, names_of


def failed_call(query: Query, evidence: Evidence) -> Fault | None:
    results = [source for source in evidence.sources if source.role == "tool"]
    said = query.words if query.claim.answers_the_question else query.claim.text
    if not results or not all(source.is_error for source in results) or _admits_it(said):
        return None
    is_an_action = cues.tells_of_an_action(said)
    only_failed = all(source.is_error for source in query.index.sources if source.role == "tool")
    gives_a_result = only_failed and evidence.sources[0].is_error
    gives_a_result &= cues.denies(said) or query.claim.answers_the_question
    # Any other sentence beside an error is mostly about the attempt, and is left to the judge.
    if cues.advises(said) or not (is_an_action or gives_a_result):
        return None
    error = next((piece for piece in results[0].pieces if not piece.is_argument), None)
    return Fault(
        "contradicted" if is_an_action else "unsupported",
        f"The call to {names_of(query, results[:1])} failed, so it does not show this.",
        place=whole(error) if error else None,
        is_decisive=True,
    )


def _admits_it(text: str) -> bool:
    """ "None were found" is a result, which a failed search does not give."""
    finds_nothing = re.search(
        r"\b(?:no|none|not any)\b[^,;:]*\b(?:found|recorded|listed|detected)\b", text, re.IGNORECASE
    )
    return cues.tells_of_failure(text[: finds_nothing.start()] + text[finds_nothing.end() :] if finds_nothing else text)
