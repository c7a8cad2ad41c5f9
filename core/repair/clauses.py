"""Taking a clause out of a sentence so that what remains is still a sentence."""

import re
from collections.abc import Iterator

from sourcedesk.core.claims.grammar import AUXILIARY, VERB, has_verb, subject_of
from sourcedesk.core.claims.markup import blank_markup, plain
from sourcedesk.core.repair.draft import Draft, Sentence, evidence_pieces
from sourcedesk.core.repair.edits import Change, Edit
from sourcedesk.core.repair.references import standing_alone
from sourcedesk.core.repair.wording import closing_of
from sourcedesk.core.report import ClaimReport
from sourcedesk.core.text.words import capitalised, terms_of
from sourcedesk.core.values.find import find_values

_CONJUNCTION = re.compile(r"[\s,;:—–]*(?:(?:and|but|while|whereas|however,) )?")
_ASIDE = re.compile(r" \([^()]*\)|, (?:which|who) [^,]*,| ?— ?[^—]*— ?")
_TAIL = re.compile(
    r"(?:, (?:and|but|so|with|which|while|plus|as well as|though|although|since|because|[a-z]{3,}ing|in|at|for)\b"
    r"| because|;| ?—| –| and(?= [a-z]{3,}ed (?:(?:the|an?|your?|it|them|him|her)\b|[A-Z]))| with\b) ?"
)
_ENDS_IN_A_NOUN = re.compile(r"\b(?:the|an?|your|his|her|our|their)(?: [\w-]+){0,2} [\w-]+(?<!ed)(?<!ble)\Z")
_IS_A_FIELD = re.compile(r"[^:,]{1,40}: +\S")
_MAY_INTERRUPT = re.compile(r"(?: with|, (?:[a-z]+ing|in|at|for)) ?")
_LIST_END = re.compile(r",? and ")
_QUALIFIES = re.compile(
    r"\b(?:if|unless|only|except|until|provided|when|once|not|no|never|or)\b|n['’]t\b", re.IGNORECASE
)
_ALL_OF_THEM = re.compile(r"\b(?:both|between|total|together|combined|all|two|three|four|five)\b", re.IGNORECASE)
_MOST_TRIES = 3


def without_faulty_clauses(text: str, sentence: Sentence) -> list[Change] | None:
    """For a sentence that was split into claims, of which some are to stay. None if they cannot stand alone."""
    kept = [claim for claim in sentence.claims if claim not in sentence.faulty]
    if not sentence.has_more_to_keep or sentence.block.kind in ("table_row", "code"):
        return None
    changes = []
    for at, claim in enumerate(sentence.claims):
        if claim in kept or claim.start < kept[0].start:
            continue
        following = sentence.claims[at + 1] if claim.end < sentence.claims[-1].end else None
        if following and following in kept and _borrows_subject(text, following) and not _borrows_subject(text, claim):
            return None
        previous = sentence.claims[at - 1]
        end = closing_of(text, claim.start, claim.end) if following else _tail_end(text, claim, kept)
        changes.append(cut_out(text, closing_of(text, previous.start, previous.end), end))
    if sentence.claims[0] not in kept:
        opening = _new_opening(text, sentence, kept[0])
        return [opening, *changes] if opening else None
    return changes


def _borrows_subject(text: str, claim: ClaimReport) -> bool:
    return bool(re.match(rf"(?:and |but )?{VERB}\b", plain(text[claim.start : claim.end])))


def _tail_end(text: str, claim: ClaimReport, kept: list[ClaimReport]) -> int:
    """A citation at the end stays if it also serves a clause that is kept."""
    shared = [c.start for other in kept for c in other.credits if c.style != "phrase" and claim.start < c.start]
    if shared:
        return claim.start + len(re.sub(r" ?[(\[]*(?:see |source: )?$", "", text[claim.start : min(shared)]))
    return closing_of(text, claim.start, claim.end)


def _new_opening(text: str, sentence: Sentence, first_kept: ClaimReport) -> Change | None:
    joint = _CONJUNCTION.match(text, first_kept.start)
    start = joint.end() if joint else first_kept.start
    dropped = text[sentence.start : first_kept.start]
    if _borrows_subject(text, first_kept):
        subject = subject_of(plain(dropped)) or "".join(re.findall(r"^(?:He|She|It|They|You|We|I)\b(?= )", dropped))
        if not subject or f"{subject} " not in dropped:
            return None
        return cut_out(text, sentence.start + dropped.index(f"{subject} ") + len(subject) + 1, start)
    opening = standing_alone(text[start : first_kept.end], dropped, text[: sentence.start])
    if opening is None or text[start:].startswith(("which ", "who ")):
        return None
    first_word = re.match(r"\S*", text[start + opening.end : first_kept.end])
    word = first_word[0] if first_word else ""
    return cut_out(text, sentence.start, start + opening.end + len(word), capitalised(opening.text + word))


def cut_out(text: str, start: int, end: int, instead: str = "") -> Change:
    """Bold type that began or ended in the cut stays balanced."""
    unpaired = (text[start:end].count("**") - instead.count("**")) % 2
    return Change(start=start, end=end, text="**" * unpaired + instead)


def trimmings(draft: Draft, sentence: Sentence, claim: ClaimReport) -> list[Edit]:
    """Ways to drop just the part of one claim that its source does not bear out, the smallest first."""
    source = draft.source_of(claim)
    if source is None or sentence.block.kind in ("table_row", "table_head", "code"):
        return []
    text = draft.text
    unknown = terms_of(plain(text[claim.start : claim.end])) - terms_of(f"{source.heading} {source.text}")
    denied = [piece.label_terms for piece in evidence_pieces(source, claim) if piece.flag is False]

    def is_at_fault(cut: Change) -> bool:
        # Otherwise cutting any part might nudge a wrong claim past the verifier.
        if claim.mismatches:
            return all(
                cut.start <= fault.start and fault.end <= cut.end and text[fault.start : fault.end] not in cut.text
                for fault in claim.mismatches
            )
        dropped = terms_of(text[cut.start : cut.end]) - terms_of(cut.text)
        # What contradicts a source is mostly in that source's own words, so then the cut has to be mostly unknown.
        is_an_aside = claim.verdict == "unsupported" and text.startswith(" (", cut.start)
        is_mostly_unknown = 2 * len(dropped & unknown) >= len(dropped) > 0
        is_an_addition = is_mostly_unknown and (claim.verdict == "contradicted" or is_an_aside)
        return (
            is_an_addition
            or any(name and name <= dropped for name in denied)
            or (claim.verdict == "unsupported" and 2 * len(dropped & unknown) > len(unknown))
        )

    cuts = [cut for cut in _optional_parts(text, claim) if is_at_fault(cut)]
    cuts = [cut for cut in cuts if not _QUALIFIES.search(text, cut.start, cut.end) or text[cut.start] == ";"]
    cuts.sort(key=lambda cut: -cut.growth)
    return [
        Edit(strategy="remove", reason=claim.reason, changes=(cut,), evidence=claim.evidence)
        for cut in cuts[:_MOST_TRIES]
    ]


def _optional_parts(text: str, claim: ClaimReport) -> Iterator[Change]:
    start, end = claim.start, closing_of(text, claim.start, claim.end)
    visible = blank_markup(text[start:end])
    for aside in _ASIDE.finditer(text, start, end):
        yield cut_out(text, *aside.span(), " " * ("—" in aside[0]))
    for joint in _TAIL.finditer(visible):
        head = visible[: joint.start()]
        is_last_item = joint[0].startswith(", and") and not has_verb(head.rpartition(", ")[2])
        is_a_statement = has_verb(head) or _IS_A_FIELD.match(head)
        # "With" may complete a verb or an adjective, and a verb after the joint may be the main one.
        is_needed = joint[0].startswith(" with") and not _ENDS_IN_A_NOUN.search(head.rstrip())
        is_needed |= bool(_MAY_INTERRUPT.fullmatch(joint[0])) and has_verb(visible[joint.end() :])
        is_whole = (
            is_a_statement
            and not is_needed
            and head.count("(") == head.count(")")
            and head.count("“") == head.count("”")
        )
        if (
            is_whole
            and not is_last_item
            and not re.match(r"\W*(?:If|When|Although|While|Since|Because|As)\b[^,]*$", head)
        ):
            yield cut_out(text, start + joint.start(), end)
    yield from _list_items(text, start, end)


def _list_items(text: str, start: int, end: int) -> Iterator[Change]:
    """From "A, B and C" either B or C can go. Where A begins is not known."""
    last = max(_LIST_END.finditer(text, start, end), key=lambda joint: joint.start(), default=None)
    if last is None or _ALL_OF_THEM.search(text, start, last.start()):
        return
    # The "and" of "A and B are" or of "2 hours and 5 minutes" does not end a list.
    in_a_value = any(value.start < last.start() - start < value.end for value in find_values(text[start:end]))
    if in_a_value or re.search(rf"\b{AUXILIARY}\b", text[last.end() : end]):
        return
    commas = [start + comma.start() for comma in re.finditer(", ", text[start : last.start()])]
    items = [text[a + 2 : b] for a, b in zip(commas, [*commas[1:], last.start()], strict=False)]
    while items and any(has_verb(item) or len(item.split()) > 6 for item in items):
        commas, items = commas[1:], items[1:]
    if not has_verb(text[start : commas[0] if commas else last.start()]):
        return
    for comma, item in zip(commas, items, strict=True):
        yield cut_out(text, comma, comma + 2 + len(item) + (len(items) == 1 and last[0].startswith(",")))
    if "," not in text[last.end() : end]:
        yield cut_out(text, commas[-1], end, f" and {items[-1]}") if items else cut_out(text, last.start(), end)
