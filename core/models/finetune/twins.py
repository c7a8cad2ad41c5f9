"""Wrong twins of the claims that reviewers found right.

Most of what reviewers label is a false hold. From those alone a judge would learn to believe the agent, and not to
read its evidence.
"""

import random
from collections.abc import Iterator, Sequence

from sourcedesk.core.calibration.matching import overlap
from sourcedesk.core.models.finetune.edits import edited_copy
from sourcedesk.core.models.finetune.examples import Retrieved
from sourcedesk.core.text import cues
from sourcedesk.core.trace import Label, Trace


def wrong_twins(trace: Trace, claims: Sequence[Retrieved]) -> Iterator[Trace]:
    """Copies of the trace, each labelled where it is now wrong."""
    supported = [label for label in trace.labels if label.label == "supported"]
    right = [claim for claim in claims if any(overlap(claim.query.claim, label) > 0 for label in supported)]
    yield edited_copy(trace, right, random.Random(trace.name))[0]
    deeds = [claim for claim in right if cues.tells_of_an_action(claim.query.claim.text)]
    if deeds := [claim for claim in deeds if claim.first.sources[0].writes]:
        yield _before_it_was_done(trace, deeds[0])


def _before_it_was_done(trace: Trace, deed: Retrieved) -> Trace:
    """The same answer, with the calls cut off before the first that changed anything."""
    claim, writers = deed.query.claim, {source.tool for source in deed.query.index.sources if source.writes}
    first = next(at for at, call in enumerate(trace.tool_calls) if call.tool in writers)
    label = Label(start=claim.start, end=claim.end, label="unsupported")
    return trace.model_copy(update={"tool_calls": trace.tool_calls[:first], "labels": (label,), "citations": ()})
