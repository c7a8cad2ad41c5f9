"""Crediting the source that really supports a claim, in the way that the answer credited the wrong one."""

import re
from collections.abc import Iterator

from sourcedesk.core.attribution.markers import MarkerResolver
from sourcedesk.core.claims.grammar import subject_of
from sourcedesk.core.repair.draft import Draft, Sentence
from sourcedesk.core.repair.edits import Change, Edit
from sourcedesk.core.repair.naming import is_a_plain_label, names_for
from sourcedesk.core.repair.wording import agreeing_verb, capitalised, closing_of, is_plural, opens_a_sentence
from sourcedesk.core.report import ClaimReport, Credit
from sourcedesk.core.sources import Source
from sourcedesk.core.values.find import URL
from sourcedesk.core.words import terms_of

_NUMBERS = re.compile(r"(?<![\w:-])\d{1,3}(?:(?:, ?|; ?|[–-]|,? and | & )\d{1,3})*(?![\w:-])")
_LINK_TEXT = re.compile(r"\[([^\]]*)\]\(")
_BEFORE_A_PHRASE = re.compile(r"(?:\b(?:[Tt]he|[Yy]our|[Hh]is|[Hh]er|[Oo]ur|[Tt]heir|[Tt]his|[Aa]n?) |[\"“])\Z")
_MOST_NAMES = 4
_LONGEST_NAME = 120


def recreditings(draft: Draft, sentence: Sentence, claim: ClaimReport) -> list[Edit]:
    source = draft.sources.get(claim.source_id or "")
    if claim.verdict != "wrong_source" or source is None:
        return []
    wrong = [credit for credit in claim.credits if source.id not in credit.source_ids]
    # A credit in a heading, or one that a supported clause shares, is right for others and has to stay.
    shared = {
        credit.start
        for other in sentence.claims
        if other.verdict == "supported" or (other.held and other.source_id != source.id)
        for credit in other.credits
        if not claim.start <= credit.start < claim.end
    }
    own = [credit for credit in wrong if sentence.start <= credit.start < sentence.end and credit.start not in shared]
    exact = [credit for credit in wrong if credit.style != "phrase"]
    if exact:
        proposals = _with_exact_credit(draft, claim, source, [credit for credit in exact if credit in own], exact[0])
    else:
        proposals = _with_phrase(draft, claim, source, own[0] if own else None, is_credited=bool(wrong))
    evidence = tuple(evidence for evidence in claim.evidence if evidence.source_id == source.id)
    return [
        Edit(strategy="credit", reason=claim.reason, changes=changes, evidence=evidence)
        for changes in dict.fromkeys(proposals)
    ]


def _with_exact_credit(
    draft: Draft, claim: ClaimReport, source: Source, own: list[Credit], model: Credit
) -> Iterator[tuple[Change, ...]]:
    text = draft.text
    for written in _exact_forms(draft, own[0] if own else model, source):
        if not own:
            yield (_appended(text, claim, written if written.startswith("[") else f"({written})"),)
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


def _with_phrase(
    draft: Draft, claim: ClaimReport, source: Source, credit: Credit | None, is_credited: bool
) -> Iterator[tuple[Change, ...]]:
    text, names = draft.text, names_for(draft, source)[:_MOST_NAMES]
    if credit:
        yield from (_renaming(text, credit.start, credit.end, name) for name in names)
    elif is_credited or claim.stated_source_ids:
        yield from ((_appended(text, claim, f"(according to {name})"),) for name in names)
    elif subject := _foreign_subject(text, claim, source):
        start = text.index(subject, claim.start)
        yield from (_renaming(text, start, start + len(subject), name) for name in names)


def _foreign_subject(text: str, claim: ClaimReport, source: Source) -> str:
    """In "the vendor allows 7 days" the subject is the credit, if the true source knows nothing of a vendor."""
    subject = subject_of(text[claim.start : claim.end])
    return "" if terms_of(subject) & terms_of(f"{source.heading} {source.text}") else subject


def _renaming(text: str, start: int, end: int, name: str) -> tuple[Change, ...]:
    while before := _BEFORE_A_PHRASE.search(text, max(0, start - 6), start):
        start = before.start()
    old = text[start:end]
    end += (old.count("“") > old.count("”") or old.count('"') % 2) and text[end : end + 1] in ("”", '"')
    renamed = Change(start=start, end=end, text=capitalised(name) if opens_a_sentence(text, start) else name)
    verb = agreeing_verb(text, start, end, is_plural(name))
    return (renamed, verb) if verb else (renamed,)


def _appended(text: str, claim: ClaimReport, credit: str) -> Change:
    words = text[claim.start : claim.end]
    end = claim.start + len(words.rstrip("| ")) if words.endswith("|") else closing_of(text, claim.start, claim.end)
    return Change(start=end, end=end, text=f" {credit}")
