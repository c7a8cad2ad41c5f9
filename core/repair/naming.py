"""What to call a source in a sentence that is meant for the person who asked."""

import re
from collections.abc import Iterator, Sequence

from sourcedesk.core.attribution.nouns import DOCUMENT_NOUNS
from sourcedesk.core.attribution.phrases import STRONG, find_phrases
from sourcedesk.core.claims.markup import plain
from sourcedesk.core.repair.draft import Draft
from sourcedesk.core.repair.wording import is_plural, singular
from sourcedesk.core.sources import Piece, Source
from sourcedesk.core.text.words import FUNCTION_WORDS, humanise, terms_of, word_set
from sourcedesk.core.values.calendar import MONTHS
from sourcedesk.core.values.find import find_values, identifies
from sourcedesk.core.verify.retrieval.context import status_of

_VERBS = word_set(
    "get list fetch read retrieve lookup look find query run check describe search view show load track "
    "semantic full most mcp v1 v2"
)
_SAYS_LITTLE = terms_of(
    "record result data page section table summary document details status item text content entry sql range "
    "info file recommendation issue thread article post paper report note message program event statement conditions"
)
_DOES_WORK = word_set("calculate calc compute convert exec execute generate process think validate count")
_DEEDS = {"cancel": "cancellation", "book": "booking", "pay": "payment", "renew": "renewal", "reserve": "reservation"}
_DEEDS |= {word: word for word in ("return", "refund", "exchange", "transfer", "upgrade")}
_NOT_CONFIRMED = terms_of("preview rejected denied declined failed pending draft quote")
_TOOL_NAME = re.compile(r"[\w.-]+")
_MOST_NOUNS = 3
_SETTINGS = terms_of("query sql limit offset sort format mode fields filter language lang units")
_NAMES_NO_DOCUMENT = word_set("sql text range content contents rows values")
_ALWAYS_PLURAL = word_set("sales earnings savings benefits operations rewards points terms customs aws dns")
_NAMING_FIELD = re.compile(r"(?:^| )(?:title|name|subject|period|term|quarter|edition|patient|owner|customer)$")
_AUTHOR_FIELDS = word_set("from sender author publisher")
_DETERMINER = re.compile(r"(?:the|your|his|her|our|their)\b", re.IGNORECASE)
_SOUNDS_LIKE_A_WORD = re.compile(r"[^aeiou]{1,2}[aeiouy]+[^aeiouq]*[aeiouy]?|app|ad|ops")
_PRODUCTS = {
    name.lower(): name
    for name in word_set(
        "Confluence GitHub GitLab Gmail HubSpot Jira Notion Outlook Salesforce SharePoint Slack Zendesk"
    )
} | {"gdrive": "Google Drive", "gsheets": "Google Sheets"}
_LONGEST_TITLE = 90
_LONGEST_QUALIFIER = 40


def names_for(draft: Draft, source: Source, beside: str = "") -> list[str]:
    """Noun phrases, best first: what the answer or the team already calls it, then what the trace suggests.

    There are none where the trace has only a programmer's words for it. `beside` is the rest of the name's line.
    """
    if source.role != "tool":
        return ["your message"] if source.role == "user" else [*_titles(source), "our policy"]
    aliases = [alias if _DETERMINER.match(alias) else f"the {alias}" for alias in source.aliases[:1]]
    alike = [other for other in draft.sources.values() if other is not source and other.kind == source.kind]
    described = _descriptions(draft, source)
    if not described:
        names = [*aliases, *_titles(source)]
    elif alike:
        name = [*aliases, *described][0]
        qualifiers = [q for q in _qualifiers(source, alike) if _reads_as_a_qualifier(q, name)]
        qualified = [_qualified(name, qualifier) for qualifier in qualifiers]
        # "Order 17 is late, say the order details for 17" names it twice, and a lead-in may speak of several.
        plain_first = [name] * (beside.endswith(":") or any(qualifier in beside for qualifier in qualifiers))
        signed = [f"{described[0]} from {author}" for author in _authors(source, alike)]
        names = [*_titles(source), *plain_first, *signed[:1], *qualified[:3], *described[:1]]
    else:
        titled = [f"{described[0]} “{title}”" for title in _own_titles(source)]
        is_vague = terms_of(described[0].split()[-1]) <= _SAYS_LITTLE
        names = [*aliases, *_titles(source), *titled * is_vague, *described, *titled]
    return list(dict.fromkeys([*_used_by_the_answer(draft, source), *names]))


def _used_by_the_answer(draft: Draft, source: Source) -> list[str]:
    phrases = [
        plain(draft.text[credit.start : credit.end])
        for claim in draft.claims
        if claim.verdict == "supported" and claim.source_id == source.id
        for credit in claim.credits
        if credit.style == "phrase" and credit.source_ids == (source.id,)
        if any(phrase.strength == STRONG for phrase in find_phrases(claim.text, frozenset()))
    ]
    whole = [
        phrase for phrase in phrases if _DETERMINER.match(phrase) and terms_of(phrase.split()[-1]) & DOCUMENT_NOUNS
    ]
    return [phrase[0].lower() + phrase[1:] for phrase in whole[:1] if phrase.count("“") == phrase.count("”")]


def _titles(source: Source) -> list[str]:
    """A title that says what kind of document it is needs no quotation marks: "the refund policy"."""
    title = (source.title or "").rstrip(".")
    if not title.strip() or not is_a_plain_label(title, _LONGEST_TITLE):
        return []
    if re.fullmatch(r"\S+\.\w{2,4}", title):
        return [title]
    first, *rest = title.split()
    if len(rest) > _MOST_NOUNS or _DETERMINER.match(title) or not terms_of([first, *rest][-1]) & DOCUMENT_NOUNS:
        return [f"“{title}”"]
    is_a_common_word = first.istitle() and all(map(str.islower, rest)) and first.lower() in source.text
    return [" ".join(["the", first.lower() if is_a_common_word else first, *rest]), f"“{title}”"]


def _own_titles(source: Source) -> list[str]:
    """The title that a fetched document gives itself."""
    fields = [p.text for p in source.pieces if p.row.parent is None and p.label in ("title", "subject")]
    heading = re.match(r"#+ (.+)", source.text)
    titles = [heading[1]] if heading else fields[:1]
    return [title.rstrip(".") for title in titles if is_a_plain_label(title, _LONGEST_TITLE)]


def counterparts(draft: Draft, source: Source) -> Iterator[tuple[str, str]]:
    """Words for another call of the same tool, each with the words for this one, the longest first."""
    own = {piece.label: piece for piece in reversed(source.pieces) if piece.row.parent is None and piece.label}
    twins = [other for other in draft.sources.values() if other is not source and other.kind == source.kind]
    pairs = [
        (old, new)
        for other in twins
        for piece in other.pieces
        if piece.label in own and piece.row.parent is None and piece.text != own[piece.label].text
        for old, new in zip(_short_forms(piece), _short_forms(own[piece.label]), strict=True)
        if old and new and old != new
    ]
    pairs += [pair for other in twins for pair in _differing_values(_title_of(other), _title_of(source))]
    yield from sorted(dict.fromkeys(pairs), key=lambda pair: -len(pair[0]))


def _title_of(source: Source) -> str:
    return next(iter([*filter(None, [source.title]), *_own_titles(source)]), "")


def _differing_values(one: str, other: str) -> list[tuple[str, str]]:
    """ "TRIAL-1" and "TRIAL-2" in two titles, or "May 6" and "May 13"."""
    first, second = ([v for v in find_values(title) if not v.is_count] for title in (one, other))
    pairs = zip(first, second, strict=True) if len(first) == len(second) else ()
    return [(old.text, new.text) for old, new in pairs if old.kind == new.kind and old.text != new.text]


def _short_forms(piece: Piece) -> tuple[str, str, str, str]:
    """How an answer may name a call by this field: in full, by month and day, by month or first name, and by year."""
    if not is_a_plain_label(piece.text, _LONGEST_QUALIFIER):
        return "", "", "", ""
    if re.match(r"\d{4}-\d\d", piece.text) and piece.values and piece.values[0].dates:
        year, month, day = piece.values[0].dates[0]
        return piece.text, f"{MONTHS[month - 1]} {day}" if day else "", MONTHS[month - 1], str(year)
    is_a_name = re.fullmatch(r"[A-Z][a-z]+ [A-Z][\w-]+", piece.text)
    return piece.text, "", piece.text.split()[0] if is_a_name else "", ""


def is_a_plain_label(text: str, longest: int) -> bool:
    """A tool chose these words, so they may bring no link, markup or sentence of their own into an answer."""
    return len(text) <= longest and not re.search(r"[\[\]<>`*|“”\n@]|://|www\.|\w{4}(?<!Corp)[.!?] ", text)


def _descriptions(draft: Draft, source: Source) -> list[str]:
    """From the tool's name: "the medication records", then with its server, "the EHR medication records"."""
    tool, server = (_words(name or "") for name in (source.tool, source.server))
    nouns = [word for word in tool if word not in _VERBS]
    nouns = nouns[: next((at for at, word in enumerate(nouns) if at and word in FUNCTION_WORDS), None)]
    nouns = [word for word in nouns if word not in FUNCTION_WORDS]
    if source.writes and _TOOL_NAME.fullmatch(source.tool):
        return _as_a_confirmation(source, tool)
    if not _TOOL_NAME.fullmatch(source.tool) or len(nouns) > _MOST_NOUNS or _DOES_WORK & {*tool}:
        return []
    owner = [word for word in server if word not in _VERBS and not terms_of(word) & terms_of(" ".join(nouns))]
    needs_its_owner = terms_of(" ".join(nouns)) <= _SAYS_LITTLE
    if not nouns or nouns[-1] in _NAMES_NO_DOCUMENT:
        needs_its_owner = needs_its_owner or bool(nouns)
        nouns = [*nouns[:-1], *(["search", "results"] if "search" in tool else ["data"])]
    elif not terms_of(nouns[-1]) & DOCUMENT_NOUNS and (source.layout == "record" or is_plural(nouns[-1])):
        nouns = [*nouns, "records" if is_plural(nouns[-1]) else "record"]
    head = "policy" if nouns[-1] == "policies" else nouns[-1]
    nouns = [*(word if word in _ALWAYS_PLURAL else singular(word) for word in nouns[:-1]), head]
    owned = [*owner[:-1], *(singular(word) if terms_of(word) & DOCUMENT_NOUNS else word for word in owner[-1:]), *nouns]
    known = f"{draft.trace.question} {draft.text} {source.text[:2000]}"
    phrases = [owned] if needs_its_owner else [nouns, owned]
    return [" ".join(["the", *(_spelled(word, known) for word in words)]) for words in phrases]


def _as_a_confirmation(call: Source, words: Sequence[str]) -> list[str]:
    """ "The booking confirmation" for `update_booking`, unless the call only said what it would do."""
    deed = next((_DEEDS[word] for word in words if word in _DEEDS), words[1] if len(words) == 2 else None)
    if deed is None or deed in FUNCTION_WORDS or terms_of(deed) <= _SAYS_LITTLE:
        return []
    statuses = terms_of(" ".join(piece.text for piece in status_of(call)))
    if statuses & _NOT_CONFIRMED:
        return [f"the {singular(deed)} preview"] * ("preview" in statuses)
    return [f"the {singular(deed)} confirmation"]


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", humanise(name))[:6]


def _spelled(word: str, known: str) -> str:
    """Tool names lose their capitals: `ehr` is an abbreviation, and the answer may show that `jira` is a name."""
    if word in _PRODUCTS or (terms_of(word) & DOCUMENT_NOUNS and len(word) > 3):
        return _PRODUCTS.get(word, word)
    is_abbreviation = not re.search("[aeiouy]", word) or (len(word) <= 3 and not _SOUNDS_LIKE_A_WORD.fullmatch(word))
    if is_abbreviation:
        return word.upper()
    spellings = re.findall(rf"(?i)(?<=[a-z,] ){re.escape(word)}\b(?! (?-i:[A-Z]))", known)
    return str(spellings[0]) if spellings and word not in spellings else word


def _authors(source: Source, alike: Sequence[Source]) -> Iterator[str]:
    elsewhere = {piece.text for other in alike for piece in other.pieces if piece.label in _AUTHOR_FIELDS}
    for piece in source.pieces:
        name = piece.text.partition(" <")[0]
        is_telling = piece.label in _AUTHOR_FIELDS and piece.row.parent is None and piece.text not in elsewhere
        if is_telling and " " in name and name.istitle() and is_a_plain_label(name, _LONGEST_QUALIFIER):
            yield name


def _qualifiers(source: Source, alike: Sequence[Source]) -> Iterator[str]:
    """What tells this call from the others of its tool: a name before a code."""
    elsewhere = {(piece.label, piece.text) for other in alike for piece in other.pieces}
    telling = [
        piece
        for piece in source.pieces
        if (piece.start is None or (piece.row.parent is None and _NAMING_FIELD.search(piece.label)))
        and (piece.label, piece.text) not in elsewhere
        and is_a_plain_label(piece.text, _LONGEST_QUALIFIER)
        and not _is_a_setting(piece)
        # What a call was given to write names nothing.
        and (not source.writes or any(map(identifies, piece.values)))
    ]
    telling.sort(key=lambda piece: bool(re.search(r"[_/]|[A-Za-z]-?\d\d|\d{5}", piece.text)))
    for piece in telling:
        if re.fullmatch(r"\d{4}-\d\d(?:-\d\d)?", piece.text) and piece.values and piece.values[0].dates:
            year, month, day = piece.values[0].dates[0]
            yield f"{MONTHS[month - 1]} {day or year}"
        elif piece.text.isdigit() and not piece.values[0].is_year:
            yield f"{piece.label.removesuffix(' id')} {piece.text}"
        else:
            yield piece.text if re.search(r"\d", piece.text) else piece.text.replace("_", " ")


def _is_a_setting(piece: Piece) -> bool:
    """It says how the tool was called, and not what about."""
    is_a_bare_number = bool(re.fullmatch(r"-?[\d.]+", piece.text)) and not re.fullmatch(r"(?:19|20)\d\d", piece.text)
    is_raw = bool(re.search(r"^(?:true|false|null|none|\(none\))$|_\d|[/{}=:]", piece.text, re.IGNORECASE))
    return is_raw or bool(piece.label_terms & _SETTINGS) or (is_a_bare_number and not piece.label.endswith(" id"))


def _reads_as_a_qualifier(qualifier: str, name: str) -> bool:
    """There is a "shipping policy", but no "morning flight record" or "AA flight record"."""
    is_a_bare_word = (qualifier.islower() and not re.search(r"\d", qualifier)) or len(qualifier) < 3
    return not (is_a_bare_word and name.endswith(("records", "confirmation", "preview")))


def _qualified(name: str, qualifier: str) -> str:
    determiner, _, noun = name.partition(" ")
    goes_first = re.fullmatch(r"[\w-]+(?: \d{1,4})?", qualifier) and not re.search(r"[_-]\d|[A-Za-z]\d\d", qualifier)
    if qualifier.count(" ") >= _MOST_NOUNS and not is_plural(name):
        return f"{name} “{qualifier}”"
    return f"{determiner} {qualifier} {noun}" if goes_first else f"{name} for {qualifier}"
