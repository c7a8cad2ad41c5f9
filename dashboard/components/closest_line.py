"""Where a blind reviewer starts to look. The verifier's own evidence would hint at its verdict."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from sourcedesk.core.report import SourceReport, SourceSpan

_LINE = re.compile(r"\S.*?(?:[.!?](?=\s)|$)", re.MULTILINE)


def closest_lines(claims: Sequence[str], sources: Sequence[SourceReport]) -> list[SourceSpan | None]:
    """For each claim, the line or sentence that shares the most with it. A rare word counts for more."""
    lines = [(source.id, line) for source in sources for line in _LINE.finditer(source.text)]
    places = defaultdict(list)
    for position, (_, line) in enumerate(lines):
        for word in _words(line[0]):
            places[word].append(position)

    def closest(claim: str) -> SourceSpan | None:
        scores: Counter[int] = Counter()
        for word in sorted(_words(claim)):
            scores.update(dict.fromkeys(places[word], len(lines) // max(1, len(places[word]))))
        for position, _ in scores.most_common(1):
            source_id, line = lines[position]
            return SourceSpan(source_id=source_id, start=line.start(), end=line.end())
        return None

    return [closest(claim) for claim in claims]


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]{3,}|\d+", text.lower()))
