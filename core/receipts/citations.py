"""Which sources a released text may cite. It goes to the person who asked, so a doubtful footnote is left out."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from sourcedesk.core.outcomes import Citations, CitedSource, CitedSpan, Quote
from sourcedesk.core.receipts.footnotes import with_footnotes
from sourcedesk.core.repair.edits import Edit, changes_of, moved_span
from sourcedesk.core.report import ClaimReport, Report, SourceReport, SourceSpan
from sourcedesk.core.sources import Source
from sourcedesk.core.trace import MUST_HOLD, Label

_NEVER_CITED = ("user", "system")
_LONGEST_DETAIL = 40
# With no `@` before the path, since that would hand out a password.
_WEB_ADDRESS = re.compile(r"https?://[^\s<>\\/@]+(?:/[^\s<>\\]*)?", re.IGNORECASE)


def cite(report: Report, labels: Sequence[Label] = ()) -> Citations:
    """`labels` are reviewers', on the report's own text. They outrank its verdicts."""
    citable = {source.id: source for source in report.sources if source.id not in _NEVER_CITED}
    numbers: dict[str, int] = {}
    spans = [
        CitedSpan(
            start=claim.start,
            end=claim.end,
            number=numbers.setdefault(source_id, len(numbers) + 1),
            source_id=source_id,
            evidence=quoted({source_id: citable[source_id]}, (*claim.evidence, *claim.operands)),
        )
        for claim in sorted(report.claims, key=lambda claim: (claim.end, claim.start))
        for source_id in dict.fromkeys(_supporting(claim, label_on(claim, labels)))
        if source_id in citable
    ]
    sources = list(_cited_sources(report.answer, spans, [citable[source_id] for source_id in numbers]))
    return Citations(markdown=with_footnotes(report.answer, spans, sources), spans=spans, sources=sources)


def quoted(sources: Mapping[str, SourceReport], spans: Iterable[SourceSpan]) -> tuple[Quote, ...]:
    """Those of the spans that lie in these sources, with their words."""
    return tuple(
        Quote(**span.model_dump(), text=sources[span.source_id].text[span.start : span.end])
        for span in dict.fromkeys(spans)
        if span.source_id in sources
    )


def labels_after(edits: Sequence[Edit], labels: Iterable[Label]) -> list[Label]:
    """The labels whose words no edit has changed, moved to where those words now stand."""
    changes = changes_of(edits)
    return [
        label.model_copy(update=dict(zip(("start", "end"), moved_span(label.start, label.end, changes), strict=True)))
        for label in labels
        if not any(change.start < label.end and label.start < change.end for change in changes)
    ]


def label_on(claim: ClaimReport, labels: Sequence[Label]) -> Label | None:
    """A wrong part makes a claim wrong. Any other label has to cover all of it."""
    wrong = (one for one in labels if one.label in MUST_HOLD and one.start < claim.end and claim.start < one.end)
    covering = (one for one in labels if one.start <= claim.start and claim.end <= one.end)
    return next(wrong, None) or next(covering, None)


def source_name(source: SourceReport) -> str:
    """Never from the call's arguments, which often repeat what the user said."""
    if title := " ".join((source.title or "").split()):
        return title
    kind = Source(source.id, source.tool, "", []).kind
    return kind[:1].upper() + kind[1:]


def _supporting(claim: ClaimReport, label: Label | None) -> Sequence[str | None]:
    if label and label.label not in ("supported", "wrong_source"):
        return ()
    if label and label.source_ids:
        return label.source_ids
    if claim.verdict == "wrong_source":
        return (claim.source_id,)
    if label and label.label == "wrong_source":
        return ()
    if claim.verdict == "supported":
        # Evidence that opens in another source is what spoke against the claim, though too weakly to hold it.
        is_support = bool(claim.evidence) and claim.evidence[0].source_id == claim.source_id
        return (claim.source_id, *(span.source_id for span in (*claim.evidence, *claim.operands) if is_support))
    # The source of a doubt is the likeliest support. That of a fault says something else.
    return (claim.source_id,) if label and claim.unsure else ()


def _cited_sources(answer: str, spans: Sequence[CitedSpan], cited: Sequence[SourceReport]) -> Iterator[CitedSource]:
    names = {source.id: source_name(source) for source in cited}
    said: dict[str, list[str]] = defaultdict(list)
    for span in spans:
        words = answer[span.start : span.end]
        said[span.source_id] += [q.text for q in span.evidence if len(q.text) <= _LONGEST_DETAIL and q.text in words]
    for number, source in enumerate(cited, start=1):
        name = names[source.id]
        # Calls of one tool are told apart by a value that only one has, and that the answer has given away already.
        if alike := [other.text for other in cited if other is not source and names[other.id] == name]:
            telling = (value for value in said[source.id] if not any(value in text for text in alike))
            name = ", ".join([name, *islice(filter(str.isprintable, telling), 1)])
        url = source.url if _WEB_ADDRESS.fullmatch(source.url or "") else None
        yield CitedSource(number=number, source_id=source.id, name=name, url=url)
