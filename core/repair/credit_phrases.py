"""Which words of a claim say where it came from. Only those may be replaced, or the fact would change with them."""

import re
from collections.abc import Iterator

from sourcedesk.core.attribution.nouns import DOCUMENT_NOUNS
from sourcedesk.core.attribution.phrases import REPORTING, STRONG, find_phrases
from sourcedesk.core.claims.claim import Span
from sourcedesk.core.claims.grammar import AUXILIARY, has_verb
from sourcedesk.core.claims.markup import blank_markup
from sourcedesk.core.repair.clauses import cut_out
from sourcedesk.core.repair.draft import Draft, Sentence, overlap
from sourcedesk.core.repair.edits import Change
from sourcedesk.core.repair.wording import is_plural, opens_a_sentence
from sourcedesk.core.report import ClaimReport
from sourcedesk.core.sources import Source
from sourcedesk.core.text.words import FUNCTION_WORDS, any_of, capitalised, terms_of

_LEADS_IN = re.compile(
    r"(?:\b(?:the|your|his|her|our|their|its|this|an?) |[\"“]|\w+[–/]|\w+['’]s (?:\w+ed )?)\Z", re.IGNORECASE
)
_CITES = re.compile(
    r"(?:\b(?:according to|per|going by|judging (?:by|from)|based on|looking at|see|sources?:|checked|pulled up"
    r"|looked at|(?<=, )says|(?:appears?|[a-z]+ed|shown|given) (?:in|on|by)) |\((?:from )?|\| )[*_]*\Z",
    re.IGNORECASE,
)
_PICKS_OUT = re.compile(r"[a-z] (?<!\bas )(?:mentioned|named|listed) in \Z")
_LOCATES = re.compile(r"\b(?:in|on|from|under|by) [*_]*\Z", re.IGNORECASE)
_OPENS_A_CLAUSE = re.compile(r"(?:\A|[,:;—] ?|\b(?:and|but|while|though|as|which|that) )[*_ ]*\Z", re.IGNORECASE)
_NEXT_WORD = re.compile(r"[”\"]? ([a-z]+)\b")
# The end of "2024–25 lease", and a plural that looked like the verb until the real one followed it.
_REST_OF_A_NAME = re.compile(
    r"[–/]\d+(?: [a-z]+)?| [a-z]+s(?= (?:confirm|show|say|state|indicate|suggest|mention)\b)"
    r"| list(?=[:,.)])| reply\b"
)
_STATES_A_PROPERTY = re.compile(r"[*_]* (?:is|are|was|were|will|of)\b")
_CITATION = re.compile(
    r"(?<=\()(?:[A-Z][^()]{2,50},? (?:19|20)\d\d|[A-Z][A-Z\d]*(?:-[A-Z\d]+)+)(?=\))|(?<=\[)[A-Z][^][]{3,60}(?=\](?!\())"
)
_SAYS = any_of(
    "says? said states? stated shows? showed notes? noted lists? listed mentions? mentioned reports? reported puts? "
    "gives? gave requires? allows? calls?_for asks?_for recommends? advises? projects? expects? estimates? counted "
    "counts? found finds? saw marks? rates? treats? warns?"
)
_SPEAKER = re.compile(
    rf"(?:^|[,:] |\bwhich )[*_]*(?!which )((?:[\w'’&-]+ ){{0,6}}?[\w'’-]+)[*_]* (?:also )?(?:{_SAYS}|{REPORTING})\b"
)
_OPENING_PLACE = re.compile(r"(?:In|On|Under|From) ([^,]{3,50}),")
_FROM = r"(?:according to|(?:as )?per|going by|judging (?:by|from)|based on|see|sources?:|from|as \w+ (?:in|on|by))"
_CLOSING_COMMA = r",(?= (?!(?:and|but|so|which)\b)[a-z])"
_ASIDES = (
    (re.compile(rf" ?\((?:{_FROM} )?\Z", re.IGNORECASE), re.compile(r"\)")),
    (re.compile(rf",? (?!from|see){_FROM} \Z"), re.compile(rf"{_CLOSING_COMMA}|(?=[*_]*(?:[.,;:)]|\s*$))", re.M)),
    (re.compile(r",? as \Z"), re.compile(rf" {REPORTING}(?:{_CLOSING_COMMA}|(?=[.,;:)]|\s*$))", re.M)),
    (re.compile(r" ?\Z"), re.compile(r"(?<=[\]】])")),
)
"""What stands on either side of a credit that the sentence can do without."""
_OPENERS = (
    (re.compile(rf"(?:{_FROM}|in|on) ", re.IGNORECASE), re.compile(r"[,:] (\S+)")),
    (
        re.compile(""),
        re.compile(rf" (?:also )?{REPORTING} (?:that (?!{AUXILIARY}\b)|(?=(?:the|that|your?|it|they|there)\b))(\S+)"),
    ),
)


def credit_spans(draft: Draft, sentence: Sentence, claim: ClaimReport, source: Source) -> list[Span]:
    """The surest first. `source` is the one that should have been credited."""
    text = draft.text
    tool_words = terms_of(" ".join(other.kind for other in draft.sources.values() if other.role == "tool"))
    found = find_phrases(blank_markup(text[claim.start : claim.end]), tool_words)
    phrases = [(claim.start + p.start, claim.start + p.end, p.strength == STRONG) for p in found]
    reported = [(c.start, c.end, False) for c in claim.credits if source.id not in c.source_ids]
    titles = (f"“{other.title}”" for other in draft.sources.values() if other.title and other is not source)
    quoted = [(at, at + len(title)) for title in titles if (at := text.find(title, claim.start, claim.end)) >= 0]
    cited = (citation.span() for citation in _CITATION.finditer(text, claim.start, claim.end))
    spans = quoted or [span for span in cited if text[slice(*span)] not in source.text]
    known = sorted([*reported, *phrases], key=lambda phrase: not phrase[2])
    for start, end, is_strong in [*known, *_strangers(text, claim, source)]:
        if not sentence.start <= start < sentence.end:
            continue
        span = _widened(text, start, end, sentence)
        is_sure = is_strong and not _names_a_speaker(text[slice(*span)], source)
        if not any(overlap(span, other) for other in spans) and (is_sure or _reads_as_a_credit(text, span, sentence)):
            spans.append(span)
    # In "I wrote to each person named in the minutes", the minutes are credited with the names alone.
    spans = [span for span in spans if not (source.writes and _PICKS_OUT.search(text, sentence.start, span[0]))]
    return [span for span in spans if not is_shared(span, sentence, claim, source)]


def without_credit(draft: Draft, sentence: Sentence, claim: ClaimReport, source: Source) -> Iterator[Change]:
    """The cut that leaves the bare fact, where the credit is an aside or opens the claim."""
    text = draft.text
    markers = [(c.start, c.end) for c in claim.credits if c.style != "phrase" and claim.start <= c.start < claim.end]
    for start, end in (markers or credit_spans(draft, sentence, claim, source))[:1]:
        for opening, closing in _ASIDES:
            if (before := opening.search(text, claim.start, start)) and (after := closing.match(text, end)):
                yield cut_out(text, before.start(), after.end())
        for opening, closing in _OPENERS:
            if opening.fullmatch(text, claim.start, start) and (after := closing.match(text, end, claim.end)):
                word = capitalised(after[1]) if opens_a_sentence(text, claim.start) else after[1]
                # Without its verb, "lists the order as pending" is no sentence.
                rest = re.split(r" as |[,;] ", text[after.start(1) : claim.end])[0]
                if has_verb(rest) or opening is _OPENERS[0][0]:
                    yield cut_out(text, claim.start, after.end(), word)


def _strangers(text: str, claim: ClaimReport, source: Source) -> Iterator[tuple[int, int, bool]]:
    """ "In published trials, …" and "the vendor allows …" are credits if the true source knows of no such thing."""
    words, known = text[claim.start : claim.end], terms_of(f"{source.heading} {source.text}")
    place = _OPENING_PLACE.match(words)
    for found in [*([place] if place and not re.search(r"\b\d", place[1]) else []), *_SPEAKER.finditer(words)]:
        terms = terms_of(found[1])
        if terms and 2 * len(terms & known) <= len(terms) and (found is place or not has_verb(found[1])):
            yield claim.start + found.start(1), claim.start + found.end(1), True


def _names_a_speaker(words: str, source: Source) -> bool:
    return words.istitle() and " " in words and words in source.text


def _widened(text: str, start: int, end: int, sentence: Sentence) -> Span:
    """The whole noun phrase, from its determiner to its head, with any quotation that it cuts."""
    while (word := _NEXT_WORD.match(text, end, sentence.end)) and _continues(text[start:end], word[1]):
        end = word.end()
    if rest := _REST_OF_A_NAME.match(text, end, sentence.end):
        end = rest.end()
    if text.count("”", start, end + 1) > text.count("“", start, end) and "“" in text[sentence.start : start]:
        start = text.rindex("“", sentence.start, start)
    while before := _LEADS_IN.search(text, max(sentence.start, start - 24), start):
        start = before.start()
    words = text[start:end]
    is_open = words.count("“") > words.count("”") or words.count('"') % 2
    return start, end + bool(is_open and text[end : end + 1] in ("”", '"'))


def _continues(phrase: str, word: str) -> bool:
    """After a singular, "report" cannot be the verb."""
    return bool(terms_of(word) & DOCUMENT_NOUNS) and not (word.endswith(("s", "ed", "ing")) or is_plural(phrase))


def _reads_as_a_credit(text: str, span: Span, sentence: Sentence) -> bool:
    before, words = text[sentence.start : span[0]], text[slice(*span)]
    # A name in brackets more often says who or which than where from.
    if _CITES.search(before) and (
        not before.endswith("(") or terms_of(words) & DOCUMENT_NOUNS or re.search(r"\d", words)
    ):
        return True
    if not terms_of(words) & DOCUMENT_NOUNS:
        return False
    following = _NEXT_WORD.match(text, span[1])
    has_a_verb = following and (following[1] not in FUNCTION_WORDS or following[1] in ("also", "has", "have", "only"))
    is_a_subject = _OPENS_A_CLAUSE.search(before) and has_a_verb and not _STATES_A_PROPERTY.match(text, span[1])
    return bool(is_a_subject or _LOCATES.search(before))


def is_shared(span: Span, sentence: Sentence, claim: ClaimReport, source: Source) -> bool:
    """A credit that another clause rests on is right for that one, and has to stay."""
    return any(
        overlap(span, (credit.start, credit.end))
        for other in sentence.claims
        if other is not claim and (other.verdict == "supported" or (other.held and other.source_id != source.id))
        for credit in other.credits
        if not claim.start <= credit.start < claim.end
    )
