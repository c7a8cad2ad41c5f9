"""Crediting the source that really supports a claim, in the way that the answer credited the wrong one."""

import re
from collections.abc import Iterator

from sourcedesk.core.attribution.markers import MarkerResolver
from sourcedesk.core.attribution.nouns import DOCUMENT_NOUNS
from sourcedesk.core.claims.claim import Span
from sourcedesk.core.claims.grammar import has_verb
from sourcedesk.core.repair.credit_phrases import credit_spans, is_shared, without_credit
from sourcedesk.core.repair.draft import Draft, Sentence, is_a_doubt, is_cited_exactly, overlap
from sourcedesk.core.repair.edits import Change, Edit
from sourcedesk.core.repair.naming import counterparts, is_a_plain_label, names_for
from sourcedesk.core.repair.wording import agreeing_verb, closing_of, is_plural, opens_a_sentence, replacement
from sourcedesk.core.report import ClaimReport, Credit
from sourcedesk.core.sources import Source
from sourcedesk.core.text.words import capitalised, terms_of
from sourcedesk.core.values.find import URL, find_values

_NUMBERS = re.compile(r"(?<![\w:-])\d{1,3}(?:(?:, ?|; ?|[–-]|,? and | & )\d{1,3})*(?![\w:-])")
_ABSENCE = re.compile(
    r"(?:\b(?:not|never|nowhere|missing|absent)|n['’]t) (?:(?:listed|recorded|mentioned|appear|show up) )?"
    r"(?:on|in|from) (?:the|his|her|your|our|their)\b|(?:\bnot|n['’]t) (?:mention|list|say|show)\b|\bnothing\b"
)
_LINK_TEXT = re.compile(r"\[([^\]]*)\]\(")
_IS_NO_SURFACE = re.compile(r"\b(?:records|details|polic(?:y|ies)|data|results)\b")
_A_RULE = re.compile(r"\b(?:(?<!we )(?<!I )can|cannot|must|may|only|allowed|permitted|required?s?|eligible)\b")
_OPENS_WITH_A_PLACE = re.compile(r"(?:In|At|On|Under|From) ")
_LEAST_RISK_IN_WORDS = 0.3
"""Below this, most credits in words that are held are right."""
_MOST_TRIES = 4
_LONGEST_NAME, _LONGEST_ABBREVIATION = 120, 3


def recreditings(draft: Draft, sentence: Sentence, claim: ClaimReport) -> list[Edit]:
    source = draft.sources.get(claim.source_id or "")
    if claim.verdict != "wrong_source" or source is None:
        return []
    is_exact = is_cited_exactly(claim)
    if claim.risk < _LEAST_RISK_IN_WORDS and not (is_exact or draft.drop_unsure or draft.is_flagged(claim)):
        return []
    return _crediting(draft, sentence, claim, source, claim.reason)


def other_credits(draft: Draft, sentence: Sentence, claim: ClaimReport) -> list[Edit]:
    """A claim that its credited source does not bear out may be true by one that the verifier ranked lower."""
    credited = [draft.sources[name] for name in claim.stated_source_ids if name in draft.sources]
    is_found_untrue = draft.is_flagged(claim) and claim.verdict != "wrong_source"
    if not credited or is_a_doubt(claim) or is_found_untrue:
        return []
    # Words that name another call of the same tool would make the claim about another thing.
    is_exact = is_cited_exactly(claim)
    barred = {source.kind for source in credited if not (is_exact or source.document_id)}
    tried = {claim.source_id} if claim.verdict == "wrong_source" else set()
    stated = [
        value for value in draft.values_in(claim) if not any(c.start <= value.start < c.end for c in claim.credits)
    ]
    having = [{source for source, _ in draft.places_of(value)} for value in stated]
    for source in (draft.sources[c.source_id] for c in claim.candidates if c.source_id in draft.sources.keys() - tried):
        is_another = source not in credited and source.kind not in barred and source.role != "user"
        if is_another and all(source in sources for sources in having):
            reason = f"The answer credits {credited[0].name}, but this comes from {source.name}."
            return _crediting(draft, sentence, claim, source, reason, by_name=True)
    return []


def _crediting(
    draft: Draft, sentence: Sentence, claim: ClaimReport, source: Source, reason: str, by_name: bool = False
) -> list[Edit]:
    """With `by_name` the source has to be named, so that passing shows that it is the right one."""
    # In "it is not on the list", the list is part of the fact.
    is_absent = _ABSENCE.search(draft.text, claim.start, claim.end) and not is_cited_exactly(claim)
    if is_absent or source.is_error:
        return []
    # A credit that it takes from another faulty claim is mended there.
    others = (
        (other.start, other.end) for _, other in draft.faults if other is not claim and other.verdict == claim.verdict
    )
    if any(overlap(span, (credit.start, credit.end)) for span in others for credit in claim.credits):
        return []
    with_credit = _with_exact_credit if _exact_credits(claim, source) else _with_phrase
    renamed = list(dict.fromkeys(with_credit(draft, sentence, claim, source)))[:_MOST_TRIES]
    renamed = renamed if _may_be_named(draft, claim, source) else []
    # Where the right source has no name that a reader would know, the fact does without one.
    dropped = [(cut,) for cut in without_credit(draft, sentence, claim, source)]
    spans = credit_spans(draft, sentence, claim, source)[:1]
    is_our_record = source.layout == "record" and "search" not in source.kind
    vague = [_renaming(draft.text, *span, "our records") for span in spans if is_our_record]
    # The system prompt covers so much that "our policy" may be said of what is no policy.
    drops_first = source.role == "system" or any(_would_repeat_itself(draft, claim, span, source) for span in spans)
    choices = (*dropped, *renamed) if drops_first else (*renamed, *dropped, *vague)
    choices = tuple(renamed[:2]) if by_name else choices
    evidence = tuple(evidence for evidence in claim.evidence if evidence.source_id == source.id)
    return [Edit(strategy="credit", reason=reason, changes=changes, evidence=evidence) for changes in choices]


def _may_be_named(draft: Draft, claim: ClaimReport, source: Source) -> bool:
    """A request or a prompt shares words with most claims, so only its values or a rule show that it is the source."""
    if source.role not in ("user", "system") or draft.is_flagged(claim):
        return True
    having = [{place for place, _ in draft.places_of(value)} for value in draft.values_in(claim)]
    return any(source in places for places in having) or (source.role == "system" and bool(_A_RULE.search(claim.text)))


def _would_repeat_itself(draft: Draft, claim: ClaimReport, credit: Span, source: Source) -> bool:
    """As "the balance shows your balance" does."""
    fact = terms_of(f"{draft.text[claim.start : credit[0]]} {draft.text[credit[1] : claim.end]}") - DOCUMENT_NOUNS
    return any("“" not in name and terms_of(name) <= fact for name in names_for(draft, source)[:1])


def _exact_credits(claim: ClaimReport, source: Source) -> list[Credit]:
    return [credit for credit in claim.credits if credit.style != "phrase" and source.id not in credit.source_ids]


def _with_exact_credit(
    draft: Draft, sentence: Sentence, claim: ClaimReport, source: Source
) -> Iterator[tuple[Change, ...]]:
    text, wrong = draft.text, _exact_credits(claim, source)
    # A credit in a heading, or one that another clause rests on, is right for others and has to stay.
    inside = [credit for credit in wrong if sentence.start <= credit.start < sentence.end]
    own = [credit for credit in inside if not is_shared((credit.start, credit.end), sentence, claim, source)]
    for written in _exact_forms(draft, (own or wrong)[0], source):
        if not own:
            yield (_appended(text, claim, written if written.startswith(("[", "(")) else f"({written})"),)
            continue
        others = (Change(start=len(text[: credit.start].rstrip(" ,;")), end=credit.end) for credit in own[1:])
        yield (Change(start=own[0].start, end=own[0].end, text=written), *others)


def _exact_forms(draft: Draft, credit: Credit, source: Source) -> Iterator[str]:
    old = draft.text[credit.start : credit.end]
    for cited in (draft.sources[name] for name in credit.source_ids if name in draft.sources):
        new = old
        for was, becomes in zip(_identities(cited), _identities(source), strict=True):
            if was and becomes and not was.isdigit() and becomes not in new:
                new = re.sub(re.escape(was.rstrip("/")) + "/?", becomes.replace("\\", r"\\"), new, flags=re.IGNORECASE)
        if new != old:
            yield _with_neutral_link_text(new, cited, source)
    if credit.style == "url" and (url := _identities(source)[0]):
        yield re.sub(URL, url.replace("\\", r"\\"), old)
    if credit.style == "marker" and _NUMBERS.search(old) and (number := _number_of(draft, source)):
        yield re.sub(r"(?<=[a-z]{3})s(?= #?\d)", "", _NUMBERS.sub(number, old, count=1))
    is_bracketed = old.startswith(("[", "【"))
    for name in filter(None, _identities(source)[1:3]):
        if not name.isdigit():
            yield f"[{name}]" if is_bracketed else name
    for name in names_for(draft, source)[:2]:
        yield f"(according to {name})" if is_bracketed else name


def _identities(source: Source) -> tuple[str | None, ...]:
    arguments = source.arguments.values() if isinstance(source.arguments, dict) and not source.document_id else ()
    urls = (url for url in (source.url, *arguments) if isinstance(url, str) and re.fullmatch(URL, url))
    names = (source.title, source.document_id, source.id, source.tool)
    return next(urls, None), *(name if name and is_a_plain_label(name, _LONGEST_NAME) else None for name in names)


def _with_neutral_link_text(link: str, cited: Source, source: Source) -> str:
    """A link's words may describe the page that it used to point to."""
    words = _LINK_TEXT.match(link)
    if words and terms_of(words[1]) & terms_of(cited.title or "") - terms_of(source.title or ""):
        return f"[{_identities(source)[1] or 'source'}]({link[words.end() :]}"
    return link


def _number_of(draft: Draft, source: Source) -> str | None:
    """The number by which this answer would cite the source, going by its own reference list if it has one."""
    numbers = [str(number) for number in range(1, min(len(draft.sources), 200) + 10)]
    probe = draft.text + "\n\nx" + "".join(f"[{number}]" for number in numbers)
    credits = MarkerResolver(probe, list(draft.sources.values()), ()).credits((len(draft.text), len(probe)))
    return next((probe[c.start + 1 : c.end - 1] for c in credits if c.source_ids == (source.id,)), None)


def _with_phrase(draft: Draft, sentence: Sentence, claim: ClaimReport, source: Source) -> Iterator[tuple[Change, ...]]:
    spans = credit_spans(draft, sentence, claim, source)
    if not spans or _OPENS_WITH_A_PLACE.match(draft.text, claim.start):
        yield from _with_another_subject(draft, claim, source)
    if spans:
        yield from _renamings(draft, spans[0], source)
        return
    # Two credits that disagree must not stand in one sentence, so this is only for one that is given elsewhere.
    if not any(claim.start <= credit.start < claim.end for credit in claim.credits) and claim.stated_source_ids:
        yield from ((_appended(draft.text, claim, f"(according to {name})"),) for name in names_for(draft, source))


def _with_another_subject(draft: Draft, claim: ClaimReport, source: Source) -> Iterator[tuple[Change, ...]]:
    for changes in _with_counterparts(draft, (claim.start, claim.end), source):
        # Past the opening words, anything but an identifier would be part of the fact.
        before = draft.text[claim.start : changes[0].start]
        is_in_the_subject = len(before.split()) < 4 or (before.endswith(" from the ") and not has_verb(before))
        if is_in_the_subject or any(value.kind == "identifier" for value in find_values(changes[0].text)):
            yield changes


def _renamings(draft: Draft, span: Span, source: Source) -> Iterator[tuple[Change, ...]]:
    yield from _with_counterparts(draft, span, source)
    beside = draft.text[: span[0]].rpartition("\n")[2] + draft.text[span[1] :].partition("\n")[0]
    yield from (_renaming(draft.text, *span, name) for name in names_for(draft, source, beside))


def _with_counterparts(draft: Draft, span: Span, source: Source) -> Iterator[tuple[Change, ...]]:
    """Between two calls of one tool, only the word that tells them apart changes: "the 2024 report" to "2025"."""
    for old, new in counterparts(draft, source):
        if found := re.compile(rf"(?<![\w-]){re.escape(old)}(?![\w-])").search(draft.text, *span):
            is_a_constant = old.islower() and new.isupper() and len(new) > _LONGEST_ABBREVIATION
            yield (replacement(draft.text, *found.span(), new.lower() if is_a_constant else new),)
            return


def _renaming(text: str, start: int, end: int, name: str) -> tuple[Change, ...]:
    if text[start - 1 : start] + text[end : end + 1] == "[]":
        name = name.strip("“”").removeprefix("the ")
    has_a_capital = opens_a_sentence(text, start) or text.startswith(("The ", "Your ", "Our "), start)
    renamed = Change(start=start, end=end, text=capitalised(name) if has_a_capital else name)
    if text.endswith(" on ", 0, start) and not text.endswith("ased on ", 0, start) and _IS_NO_SURFACE.search(name):
        renamed = Change(start=start - len("on "), end=end, text=f"in {name}")
    verb = agreeing_verb(text, start, end, is_plural(name))
    return (renamed, verb) if verb else (renamed,)


def _appended(text: str, claim: ClaimReport, credit: str) -> Change:
    words = text[claim.start : claim.end]
    end = claim.start + len(words.rstrip("| ")) if words.endswith("|") else closing_of(text, claim.start, claim.end)
    return Change(start=end, end=end, text=f" {credit}")
