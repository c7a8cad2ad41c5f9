"""Just enough grammar to find a subject, resolve a pronoun and cut a compound sentence.

Each rule acts only where it is sure, since an uncut sentence is still checked whole.
"""

import re
from collections.abc import Iterator

from sourcedesk.core.claims.claim import Span
from sourcedesk.core.claims.markup import blank_markup
from sourcedesk.core.text.words import FUNCTION_WORDS, any_of, trimmed

AUXILIARY = any_of(
    "is are was were has have had will would can cannot could must should may might does do did "
    "isn't aren't wasn't weren't hasn't haven't won't can't doesn't don't didn't"
)
_COMMON_VERB = any_of(
    "takes includes shows says lists states notes reports costs covers requires allows offers remains expires gives "
    "needs lasts runs uses provides contains ends starts arrives departs owes pays opens closes applies serves "
    "recommends found took gave rose fell came went paid made got ran left sent grew said saw won lost"
)
VERB = rf"(?:{AUXILIARY}|{_COMMON_VERB}|[a-z]{{3,20}}(?<!e)ed)"
_SUBJECT = re.compile(rf"((?:[\w$#][\w'’.#$-]{{0,40}} ){{1,6}}?)(?:also |still |now |currently )?{VERB}\b")
_OPENER = re.compile(r"(?:[^,:]{1,50}[,:] )")
_PRONOUN = re.compile(
    r"^((?:[A-Z]\w{1,12}, )?)(it|they|he|she|its|their|his|her|this one|that one)(['’]s|['’]re)?\b", re.IGNORECASE
)
_POINTS_BACK = re.compile(
    rf"(?:\w{{1,12}}(?:,| [—–-]) )?(?:its?|they|their|(?:this|that) one|"
    rf"(?:this|that|these|those|both)(?=['’]s| {VERB}))\b",
    re.IGNORECASE,
)
_EMPTY_IT = re.compile(
    r"(?:['’]s| is| was| (?:would|may|might|will) be) (?:\w+ )?(?:important|possible|best|worth|likely|necessary|"
    r"advisable|recommended|essential|unclear|helpful|a good idea)\b| (?:seems|appears|looks like)"
)
_PERSON = re.compile(r"(?:(?:Dr|Mr|Mrs|Ms)\. )?[A-Z][\w'’-]+(?: [A-Z][\w'’-]+){0,2}")
_JOINT = re.compile(r"; +(?:and |but |however, )?|,? +(?:and|but|whereas) +|, +while +")
_NEW_CLAUSE = re.compile(
    r"(?:(?:it|they|he|she|you|we|I|there)(?:['’]\w+| \w+)|(?:(?:[a-z]{3,20}ing )?(?:the|your|his|her|its|their|our)"
    rf"|[A-Z][\w-]*)(?: [\w'’-]+){{0,4}}? (?:{AUXILIARY}|{_COMMON_VERB}))\b"
)
_SHARES_THE_SUBJECT = re.compile(rf"(?:{AUXILIARY}|{_COMMON_VERB})\b")
_GOVERNS_THE_REST = re.compile(
    r"\b(?:if|unless|when|once|whether|either|that|which|who|because|since|although|provided|between|both|until|as "
    r"long as)\b",
    re.IGNORECASE,
)
_HAS_ANOTHER_SUBJECT = re.compile(r",|\b(?:says|said|states|notes|warns)\b")
_HAS_VERB = re.compile(rf"\b{VERB}\b|\w['’](?:re|ve|ll)\b")
_DETERMINERS = frozenset({"the", "a", "an", "your", "his", "her", "our", "their", "its", "my", "this", "of"})


def has_verb(text: str) -> bool:
    return bool(_HAS_VERB.search(text))


def subject_of(sentence: str) -> str:
    """The noun phrase that a sentence opens with, or nothing where that is not clear."""
    opener = _OPENER.match(sentence)
    match = _SUBJECT.match(sentence) or (opener and _SUBJECT.match(sentence, opener.end()))
    if not match:
        return ""
    words = [re.split("['’]", word)[0] for word in match[1].lower().split()]
    is_a_phrase = (
        all(word in _DETERMINERS or word not in FUNCTION_WORDS for word in words) and words[-1] not in FUNCTION_WORDS
    )
    return match[1].strip() if is_a_phrase else ""


def reports(sentence: str, subject: str) -> bool:
    """In "the ledger shows a deposit", a later "it" is not the ledger."""
    return bool(
        re.search(rf"{re.escape(subject)} (?:also )?(?:shows?|lists?|records?|has|notes?|reports?|says?)\b", sentence)
    )


def resolve_pronoun(sentence: str, antecedent: str, person: str) -> tuple[str, str]:
    """The sentence with its opening pronoun replaced, and what replaced it."""
    match = _PRONOUN.match(sentence)
    if not match:
        return sentence, ""
    pronoun = match[2].lower()
    name = person if pronoun in ("he", "she", "his", "her") else antecedent
    is_empty_it = _EMPTY_IT.match(sentence, match.end(2))
    is_mismatched = pronoun in ("it", "its") and name.endswith("s") and not name.split()[-1].istitle()
    if not name or is_mismatched or (pronoun == "it" and is_empty_it):
        return sentence, ""
    ending = (
        "'s" if pronoun in ("its", "their", "his", "her") else " are" if "re" in (match[3] or "") else match[3] or ""
    )
    return match[1] + name + ending + sentence[match.end() :], name


def points_back(sentence: str) -> bool:
    """It opens with a word that stands for a thing named earlier."""
    opening = _POINTS_BACK.match(sentence)
    return bool(opening and not _EMPTY_IT.match(sentence, opening.end()))


def is_person(subject: str) -> bool:
    """One word is not enough, since any word that opens a sentence has a capital."""
    could_be_a_thing = subject.isupper() or any(map(str.isdigit, subject)) or " " not in subject
    return bool(_PERSON.fullmatch(subject)) and subject.split()[0].lower() not in _DETERMINERS and not could_be_a_thing


def is_a_doctor(subject: str) -> bool:
    return bool(re.match(r"Dr\b", subject))


def clauses(answer: str, start: int, end: int) -> Iterator[tuple[Span, bool]]:
    """The independent clauses of a sentence, each with whether it borrows the subject of the one before."""
    text = blank_markup(answer[start:end])
    at, borrows = 0, False
    for joint in _JOINT.finditer(text):
        before, after = " ".join(text[at : joint.start()].split()), " ".join(text[joint.end() :].split())
        if not _can_be_cut(before, after):
            continue
        shares = bool(
            _SHARES_THE_SUBJECT.match(after) and (borrows or subject_of(before))
        ) and not _HAS_ANOTHER_SUBJECT.search(before)
        if shares or _NEW_CLAUSE.match(after) or (joint.group().startswith(";") and has_verb(after)):
            word = re.search(r"[;,]|\w", joint.group())
            cut = joint.start() + (word.start() if word else 0)
            resume = joint.start() + len(joint.group().rstrip())
            yield trimmed(answer, start + at, start + cut), borrows
            at, borrows = resume, shares
    yield trimmed(answer, start + at, end), borrows


def _can_be_cut(before: str, after: str) -> bool:
    is_enclosed = (
        before.count("(") > before.count(")") or before.count('"') % 2 or before.count("“") > before.count("”")
    )
    last_part = before.rpartition(", ")[2]
    return (
        min(len(before.split()), len(after.split())) >= 3
        and has_verb(last_part)
        and not (is_enclosed or _GOVERNS_THE_REST.search(before))
    )
