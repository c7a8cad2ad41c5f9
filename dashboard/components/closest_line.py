"""Where a blind reviewer starts to look. The verifier's own evidence would hint at its verdict."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence

from sourcedesk.core.report import SourceReport, SourceSpan

_CONTEXT_WEIGHT = 0.1
_LINE = re.compile(r"\S.*?(?:[.!?](?=\s)|$)", re.MULTILINE)


def closest_lines(claims: Sequence[tuple[str, str]], sources: Sequence[SourceReport]) -> list[SourceSpan | None]:
    """For each claim's own words and its whole statement, the line or sentence that shares the most with it.

    A rare word counts for more. Words that only the statement has come from a heading, and do little but break ties.
    """
    lines = [(source.id, line) for source in sources for line in _LINE.finditer(source.text)]
    places = defaultdict(list)
    for position, (_, line) in enumerate(lines):
        for word in _words(line[0]):
            places[word].append(position)

    def closest(words: str, statement: str) -> SourceSpan | None:
        weights = dict.fromkeys(_words(statement), _CONTEXT_WEIGHT) | dict.fromkeys(_words(words), 1.0)
        scores: defaultdict[int, float] = defaultdict(float)
        for word in sorted(weights.keys() & places.keys()):
            worth = weights[word] * math.log(1 + len(lines) / len(places[word]))
            for position in places[word]:
                scores[position] += worth
        if not scores:
            return None
        source_id, line = lines[max(scores, key=scores.__getitem__)]
        return SourceSpan(source_id=source_id, start=line.start(), end=line.end())

    return [closest(*claim) for claim in claims]


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]{3,}|\d+", re.sub(r"(?<=\d),(?=\d{3})", "", text.lower())))
