"""Removing what is still at fault, and whatever would dangle without it."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from sourcedesk.core.claims.blocks import Block
from sourcedesk.core.claims.fields import as_a_field
from sourcedesk.core.claims.grammar import AUXILIARY, VERB, has_verb
from sourcedesk.core.claims.markup import plain
from sourcedesk.core.repair.clauses import without_faulty_clauses
from sourcedesk.core.repair.counts import recounting
from sourcedesk.core.repair.draft import Draft, Sentence, is_probably_true
from sourcedesk.core.repair.edits import Change, Edit
from sourcedesk.core.repair.layout import line_removals, lists_in, renumbering
from sourcedesk.core.repair.references import standing_alone
from sourcedesk.core.text import cues
from sourcedesk.core.text.words import capitalised, terms_of

_GOVERNS_ITS_ITEMS = re.compile(r"\b(?:if|unless|not|no|never|avoid|except|only|without)\b|n['’]t\b", re.IGNORECASE)
_ANNOUNCES_ITS_PARTS = re.compile(r"\bwith the following\b")
_REPLIES = re.compile(r"(?:Yes|No|Done) ?[,:—–-]")
_POINTS_AHEAD = re.compile(
    r"\b(?:follows|below|includes?|including|be|to|of|for|at|as|by|with|from|on|in"
    rf"|{VERB}|(?:{AUXILIARY}|to|ll) \w+):?$"
    r"|\b(?:here|following|these)\b",
    re.IGNORECASE,
)


def removals(draft: Draft) -> list[Edit]:
    return _Removal(draft).edits()


class _Removal:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._text = draft.text
        self._sentences: dict[Block, list[Sentence]] = {block: [] for block in draft.blocks}
        self._below: dict[Block, list[Block]] = {block: [] for block in draft.blocks}
        for sentence in draft.sentences:
            self._sentences[sentence.block].append(sentence)
        for block in draft.blocks:
            for parent in block.parents:
                self._below[parent].append(block)
        self._next = {block: [following] for block, following in pairwise(draft.blocks)}
        self._gone: dict[Sentence, Edit] = {}
        """Each with its reason; the changes depend on what goes beside it."""
        self._mended: dict[Sentence, Edit] = {}

    def edits(self) -> list[Edit]:
        for sentence in self._draft.sentences:
            if sentence.faulty and not self._is_for_a_person(sentence):
                self._remove_faulty(sentence)
        self._recount()
        for block in self._draft.blocks:
            self._remove_orphans(block)
        self._mend_followers()
        for block in reversed(self._draft.blocks):
            self._remove_if_emptied(block)
        emptied = {block: self._joint_reason(block) for block in self._draft.blocks if self._is_gone(block)}
        return [
            *(edit for sentence, edit in self._mended.items() if sentence not in self._gone),
            *(edit for block in self._draft.blocks if block not in emptied for edit in self._within_line(block)),
            *line_removals(self._text, emptied),
            *renumbering(self._text, self._draft.blocks, emptied),
        ]

    def _remove_faulty(self, sentence: Sentence) -> None:
        changes = without_faulty_clauses(self._text, sentence)
        edit = Edit(
            strategy="remove",
            reason=" ".join(dict.fromkeys(claim.reason for claim in sentence.faulty)),
            changes=tuple(changes or ()),
            evidence=tuple(evidence for claim in sentence.faulty for evidence in claim.evidence),
        )
        if changes:
            self._mended[sentence] = edit
        elif not sentence.is_protected:
            self._gone[sentence] = edit

    def _is_for_a_person(self, sentence: Sentence) -> bool:
        """Something true would probably go: its own fact, or the right lines under it."""
        if self._draft.drop_unsure or any(map(self._draft.is_flagged, sentence.faulty)):
            return False
        if all(map(is_probably_true, sentence.faulty)):
            return True
        if self._lists_a_real_thing(sentence) or self._is_the_reply(sentence) or self._tells_of_a_real_deed(sentence):
            return True
        orphans = list(self._orphans(sentence.block)) if sentence is self._sentences[sentence.block][-1] else []
        return any(other.has_more_to_keep for block in orphans for other in self._sentences[block])

    def _is_the_reply(self, sentence: Sentence) -> bool:
        """It is a yes, a no, a "done", or gets the main point wrong. The rest only explains it."""
        sentences = self._draft.sentences
        is_turned = any(claim.verdict == "contradicted" for claim in sentence.faulty)
        below = [line for block in self._below[sentences[0].block] for line in self._sentences[block]]
        opens = sentence is sentences[0] or (below[:1] == [sentence] and sentence.block.kind == "paragraph")
        if not opens or not (is_turned or _REPLIES.match(self._plain(sentence))):
            return False
        return not without_faulty_clauses(self._text, sentence) and any(s.has_more_to_keep for s in sentences[1:])

    def _tells_of_a_real_deed(self, sentence: Sentence) -> bool:
        """Something was done, and only a detail is told wrongly. Without the sentence nobody would hear of it."""
        for claim in (claim for claim in sentence.faulty if cues.tells_of_an_action(claim.text)):
            if (call := self._draft.source_of(claim)) and call.writes and not call.is_error:
                terms, known = terms_of(claim.text), frozenset().union(*(piece.text_terms for piece in call.pieces))
                has_an_addition = claim.verdict == "unsupported" and 2 * len(terms & known) > len(terms)
                if has_an_addition or any(words.kind != "name" for words in claim.mismatches):
                    return True
        return False

    def _lists_a_real_thing(self, sentence: Sentence) -> bool:
        """Only its value or a detail differs from its record. Without it the list would seem whole, and not be."""
        is_an_item = sentence.block.kind in ("item", "table_row") and self._sentences[sentence.block] == [sentence]
        if not is_an_item or sentence.has_more_to_keep:
            return False
        wrong = [words for claim in sentence.faulty if claim.verdict == "contradicted" for words in claim.mismatches]
        text = self._plain(sentence)
        if as_a_field(text)[0] and all(claim.verdict == "contradicted" for claim in sentence.faulty):
            return True
        rest = terms_of(text).difference(*(terms_of(self._text[w.start : w.end]) for w in wrong))
        return bool(wrong) and len(rest) > 1

    def _tidy_away(self, sentences: list[Sentence], reason: str) -> None:
        for sentence in sentences:
            if not sentence.is_protected:
                self._gone.setdefault(sentence, Edit(strategy="tidy", reason=reason, changes=()))

    def _recount(self) -> None:
        for lead_in, items in lists_in(self._draft.blocks):
            left = sum(not self._is_gone(item) for item in items)
            for sentence in self._sentences[lead_in] if 0 < left < len(items) else ():
                changes = recounting(self._text, sentence, len(items), left)
                if changes and sentence not in self._mended and _is_only_miscounted(sentence, changes):
                    self._gone.pop(sentence, None)
                    reason = "It counted items that were removed."
                    self._mended[sentence] = Edit(strategy="tidy", reason=reason, changes=tuple(changes))

    def _is_gone(self, block: Block) -> bool:
        return bool(self._sentences[block]) and all(sentence in self._gone for sentence in self._sentences[block])

    def _is_chat(self, block: Block) -> bool:
        return block.kind == "paragraph" and not any(sentence.has_more_to_keep for sentence in self._sentences[block])

    def _plain(self, part: Block | Sentence) -> str:
        return plain(self._text[part.start : part.end])

    def _remove_orphans(self, parent: Block) -> None:
        if self._sentences[parent] and self._sentences[parent][-1] in self._gone:
            for block in self._orphans(parent):
                self._tidy_away(self._sentences[block], "It belonged to a line that was removed.")

    def _orphans(self, parent: Block) -> Iterator[Block]:
        """The lines under this one that would seem to be about something else without it."""
        lead_in = self._plain(self._sentences[parent][-1])
        follows_a_heading = any(b.kind == "heading" and b.start < parent.start for b in self._draft.blocks)
        takes_all = (
            parent.kind == "table_head"
            or (parent.kind == "heading" and follows_a_heading)
            or (parent.kind == "item" and (lead_in.endswith(":") or not has_verb(lead_in)))
            or (parent.kind == "paragraph" and _GOVERNS_ITS_ITEMS.search(lead_in))
            or (parent.kind == "paragraph" and _ANNOUNCES_ITS_PARTS.search(lead_in))
        )
        for block in self._below[parent]:
            words = self._plain(block)
            is_whole = has_verb(words) or block.kind.startswith("table")
            has_a_label = parent.kind != "item" and (":" in words or self._below[block])
            if takes_all or (block.parents[0] is parent and not (is_whole or has_a_label)):
                yield block

    def _mend_followers(self) -> None:
        for previous, sentence in pairwise(self._draft.sentences):
            if previous not in self._gone or sentence in self._gone or sentence.block.kind.startswith("table"):
                continue
            words = self._text[sentence.start : sentence.end]
            kept = [s for s in self._draft.sentences if s.end <= sentence.start and s not in self._gone]
            earlier = " ".join([self._draft.trace.question, *map(self._plain, kept)])
            opening = standing_alone(words, self._text[previous.start : previous.end], earlier)
            if opening is None:
                self._tidy_away([sentence], "It pointed back at a statement that was removed.")
            elif opening.end and sentence not in self._mended:
                word = "" if opening.text else words[opening.end :].partition(" ")[0]
                end = sentence.start + opening.end + len(word)
                change = Change(start=sentence.start, end=end, text=capitalised(opening.text + word))
                reason = "Its opening words pointed back at a statement that was removed."
                self._mended[sentence] = Edit(strategy="tidy", reason=reason, changes=(change,))

    def _remove_if_emptied(self, block: Block) -> None:
        left = [sentence for sentence in self._sentences[block] if sentence not in self._gone]
        if not left:
            return
        last, words = left[-1], self._text[left[-1].start : left[-1].end]
        states_nothing = not last.has_more_to_keep
        # What a colon announces may stand on the next line, with no bullet or indent to tie it there.
        below = self._below[block] or self._next.get(block, [])[: plain(words).endswith(":")]
        if block.kind == "heading" and below and self._is_gone(below[0]):
            # A closing offer stands under the last heading without belonging to it.
            below = [line for line in below if self._is_gone(line) or not self._is_chat(line)]
        lost_its_lines = below and all(map(self._is_gone, below))
        if lost_its_lines and (block.kind in ("heading", "table_head") or states_nothing):
            self._tidy_away(left if block.kind != "paragraph" else [last], "Nothing is left under it.")
        elif lost_its_lines and plain(words).endswith(":"):
            if not last.is_protected and (_POINTS_AHEAD.search(plain(words)) or not has_verb(plain(words))):
                self._tidy_away([last], "Nothing is left under it.")
            elif last not in self._mended:
                colon = last.start + words.rindex(":")
                change = Change(start=colon, end=colon + 1, text=".")
                self._mended[last] = Edit(strategy="tidy", reason="Nothing is left under it.", changes=(change,))
        elif left == self._sentences[block][:1] != self._sentences[block] and states_nothing and words.startswith("**"):
            self._tidy_away(left, "Nothing is left after it.")

    def _joint_reason(self, block: Block) -> Edit:
        edits = [self._gone[sentence] for sentence in self._sentences[block]]
        held = [edit for edit in edits if edit.strategy == "remove"] or edits
        reason = " ".join(dict.fromkeys(edit.reason for edit in held))
        return held[0].model_copy(
            update={"reason": reason, "evidence": tuple(e for edit in held for e in edit.evidence)}
        )

    def _within_line(self, block: Block) -> Iterator[Edit]:
        sentences = self._sentences[block]
        for is_gone, run in groupby(enumerate(sentences), key=lambda item: item[1] in self._gone):
            positions = [at for at, _ in run] if is_gone else []
            for at in positions:
                if positions[-1] + 1 < len(sentences):
                    start, end = sentences[at].start, sentences[at + 1].start
                else:
                    start, end = sentences[at - 1].end, sentences[at].end
                bold = "**" * (self._text.count("**", start, end) % 2)
                yield self._gone[sentences[at]].model_copy(
                    update={"changes": (Change(start=start, end=end, text=bold),)}
                )


def _is_only_miscounted(sentence: Sentence, recount: list[Change]) -> bool:
    """Any fault in it is the count itself, which the recount mends."""
    return all(
        claim.mismatches and all(recount[0].start <= words.start < recount[0].end for words in claim.mismatches)
        for claim in sentence.faulty
    )
