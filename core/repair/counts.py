"""Keeping "the three genres" true of a list from which items were removed."""

import re
from collections.abc import Iterator

from sourcedesk.core.claims.markup import blank_markup
from sourcedesk.core.repair.draft import Sentence
from sourcedesk.core.repair.edits import Change
from sourcedesk.core.repair.wording import is_plural, singular
from sourcedesk.core.text.words import FUNCTION_WORDS, cased_like
from sourcedesk.core.values.spelled import NUMBER_WORDS

_SPELLED = {number: word for word, number in NUMBER_WORDS.items()}
_COUNT = re.compile(
    r"(?<![\w$€£#.,:/-])(?P<all>all (?:of )?)?(?:(?P<determiner>the|your|his|her|our|their|its|these|those) )?"
    r"(?P<rank>(?:top|first|last|next|following|other) )?(?P<bold>\*\*)?"
    rf"(?P<count>\d{{1,2}}|both|{'|'.join(NUMBER_WORDS)})(?P<unbold>\*\*)? (?=[*\w])",
    re.IGNORECASE,
)
_WORD = re.compile(r"[\w-]+")
_MOST_MODIFIERS = 3
_PLURAL_VERBS = {"are": "is", "were": "was", "have": "has"}
_BEFORE_THE_SUBJECT = re.compile(r"\b(?:here|there|below) (are|were) \Z", re.IGNORECASE)
_CLOSES_THE_LEAD_IN = re.compile(r"(?: (are|were|have))?[*_]*[:.][*_]*\Z")


def recounting(text: str, lead_in: Sentence, listed: int, left: int) -> list[Change]:
    """For a lead-in that counts the `listed` items under it. Empty where it does not.

    A removed item may still exist, so a smaller number alone could be a new falsehood. "Two of the genres" is not.
    """
    counts = [
        (count, noun) for count in _counts(text, lead_in, listed) if (noun := _plural_after(text, count, lead_in))
    ]
    if not counts:
        return []
    count, noun = counts[0]
    number = str(left) if count["count"].isdigit() else _SPELLED.get(left, str(left))
    number = cased_like(number, count[0].lstrip("*")[0])
    is_whole = any(m.start <= count.start("count") < m.end for claim in lead_in.faulty for m in claim.mismatches)
    if is_whole and not count["determiner"]:
        # The sources do not have that many, so the removed items were never there.
        changes = [Change(start=count.start("count"), end=count.end("count"), text=number)]
        changes += [Change(start=noun.start(), end=noun.end(), text=singular(noun[0]))] * (left == 1)
    else:
        determiner = (count["determiner"] or "the").lower()
        opened = "**" * (bool(count["bold"]) != bool(count["unbold"]))
        words = f"{number} of {determiner} {(count['rank'] or '').lower()}{opened}"
        changes = [Change(start=count.start(), end=count.end(), text=words)]
    return [*changes, *(_singular_verb(text, lead_in, count) if left == 1 else ())]


def _counts(text: str, sentence: Sentence, number: int) -> Iterator[re.Match[str]]:
    for count in _COUNT.finditer(text, sentence.start, sentence.end):
        word = count["count"].lower()
        if (int(word) if word.isdigit() else NUMBER_WORDS.get(word, 2)) == number:
            yield count


def _plural_after(text: str, count: re.Match[str], sentence: Sentence) -> re.Match[str] | None:
    for at, word in enumerate(_WORD.finditer(text, count.end(), sentence.end)):
        is_broken_off = blank_markup(text[count.end() : word.start()]).strip()[-1:] in tuple(",:;()")
        if at > _MOST_MODIFIERS or is_broken_off or word[0] in FUNCTION_WORDS - {"most", "other", "more"}:
            break
        if is_plural(word[0]):
            return None if re.fullmatch(r"(?:minute|hour|day|week|month|year)s", word[0]) else word
    return None


def _singular_verb(text: str, lead_in: Sentence, count: re.Match[str]) -> Iterator[Change]:
    verb = _BEFORE_THE_SUBJECT.search(text, lead_in.start, count.start()) or _CLOSES_THE_LEAD_IN.search(
        text, count.end(), lead_in.end
    )
    if verb and verb[1]:
        yield Change(start=verb.start(1), end=verb.end(1), text=_PLURAL_VERBS[verb[1].lower()])
