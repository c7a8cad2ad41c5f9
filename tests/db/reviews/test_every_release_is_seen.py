"""Reviewers, an admin, the worker and the API take turns at random, often from tabs that are out of date.

Whatever the order, text is released only by the verifier's allow on an untouched answer, or by a person who saw it.
"""

import random
from collections import Counter
from dataclasses import dataclass

from sqlalchemy import select

from sourcedesk.core.errors import SourcedeskError
from sourcedesk.core.repair.edits import Change, Edit, apply_edits
from sourcedesk.core.repair.result import Repair
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.outbound.announcing import announce_due
from sourcedesk.db.outbound.feed import get_outcome
from sourcedesk.db.repairs import start_repair
from sourcedesk.db.repairs.deciding import approve_repair, reject_repair
from sourcedesk.db.repairs.in_review import release_repaired
from sourcedesk.db.repairs.reading import open_repair
from sourcedesk.db.repairs.results import store_repair, store_verification
from sourcedesk.db.repairs.revising import edit_by_hand
from sourcedesk.db.repairs.rows import find_open_repair, labels_of, versions_of
from sourcedesk.db.reviews.decisions import decide
from sourcedesk.db.reviews.drafts import Work, save_work
from sourcedesk.db.reviews.handover import escalate
from sourcedesk.db.reviews.labels import GivenLabel
from sourcedesk.db.reviews.last_action import last_action, undo_action
from sourcedesk.db.reviews.opening import open_answer
from sourcedesk.db.reviews.reversal import WouldReleaseError, reopen
from sourcedesk.db.reviews.sampling import draw_sample
from sourcedesk.db.tables.reviews import ClaimLabelRow, ReviewRow
from sourcedesk.db.tables.traces import AnswerVersionRow
from sourcedesk.db.traces.ingest import submit
from sourcedesk.db.traces.lookup import get_trace, released_version
from sourcedesk.db.traces.outcomes import apply_report, version_to_verify
from sourcedesk.settings import Settings
from tests.db.reviews.helpers import ALL_FINE, COLLEAGUE, SECOND
from tests.factories import ADMIN, REVIEWER, make_report, make_trace

SEEDS, STEPS = range(12), 35
AGENT = Actor("token:agent", "reviewer")
WINDOW = 3600


@dataclass(frozen=True)
class Standing:
    state: str
    released: str | None
    labels: frozenset
    """People's own, each as its row's id, its reviewer and the label."""
    reviews: frozenset
    """Those that have not been undone, each as its row's id and its round."""


class Play:
    """One answer's life. A step that may release returns the text that whoever took it was looking at."""

    def __init__(self, database, seed):
        self.database, self.dice, self.name = database, random.Random(seed), f"seed-{seed}"
        self.trace = make_trace(self.name)
        blind, twice = (self.dice.choice([0, 0, 1]) for _ in range(2))
        shares = {"spot_check_share": blind, "held_sample_share": blind, "second_review_share": twice}
        # Reservations that ran on would keep colleagues from ever meeting.
        self.settings = Settings(**shares, reservation_seconds=1e-9, undo_window_seconds=0)
        self.tabs, self.log = {}, []
        self.send()
        self.verify()
        with database.transaction() as session:
            draw_sample(session, get_trace(session, self.name), self.settings)

    def standing(self):
        with self.database.read() as session:
            trace = get_trace(session, self.name)
            released = released_version(session, trace)
            labels = select(ClaimLabelRow.id, ClaimLabelRow.reviewer, ClaimLabelRow.label)
            labels = labels.filter_by(trace_id=trace.id, origin="person", undone=False)
            reviews = (
                select(ReviewRow.id, ReviewRow.round).filter_by(trace_id=trace.id).where(ReviewRow.status != "undone")
            )
            rows = (frozenset(map(tuple, session.execute(query))) for query in (labels, reviews))
            return Standing(trace.state, released and released.text, *rows)

    def tab(self, actor):
        """The answer and its repair as this person last looked at them, which is not always just now."""
        if actor not in self.tabs or self.dice.random() < 0.7:
            answer = open_answer(self.database, actor, self.settings, self.name)
            repair = answer.repair and open_repair(self.database, actor, answer.repair.id)
            self.tabs[actor] = answer, repair if repair and repair.versions else None
        return self.tabs[actor]

    def report_on(self, text):
        verdicts = self.dice.choice([["supported"], ["supported", "contradicted"], ["unsupported"]])
        return make_report(self.trace.model_copy(update={"answer": text}), verdicts)

    def send(self):
        submit(self.database, AGENT, self.trace)
        announce_due(self.database, self.settings)
        assert get_outcome(self.database, AGENT, self.name).released_text in (None, self.standing().released)

    def verify(self):
        with self.database.transaction() as session:
            trace = get_trace(session, self.name)
            version = version_to_verify(session, trace)
            report = self.report_on(version.text)
            apply_report(session, trace, report, answer_version_id=version.id)
        return self.trace.answer if report.decision == "allow" else None

    def work_on_the_repair(self):
        with self.database.transaction() as session:
            repair = find_open_repair(session, get_trace(session, self.name).id)
            if repair and repair.status == "queued":
                change = Change(start=SECOND[0], end=SECOND[1], text=f"It was mended at step {len(self.log)}.")
                edits = (Edit(strategy="rewrite", reason="It was wrong.", changes=(change,)),)
                report = self.report_on(apply_edits(self.trace.answer, edits))
                result = Repair(
                    trace_id=self.name, outcome="rewritten", answer=report.answer, report=report, edits=edits
                )
                store_repair(session, repair.id, result, labels_of(repair))
            elif repair and repair.status == "verifying":
                version = session.get_one(AnswerVersionRow, versions_of(session, repair)[-1].answer_version_id)
                store_verification(session, repair.id, version.id, self.report_on(version.text))

    def label(self, actor):
        given = [GivenLabel(*SECOND, self.dice.choice(["supported", "contradicted"]))]
        save_work(self.database, actor, self.settings, self.tab(actor)[0].seen, Work(labels=given))

    def reject(self, actor):
        seen = self.tab(actor)[0].seen
        decide(self.database, actor, self.settings, seen, "block", labels=ALL_FINE if seen.blind else ())

    def release(self, actor):
        answer, _ = self.tab(actor)
        labels = ALL_FINE if answer.seen.blind else ()
        decide(self.database, actor, self.settings, answer.seen, "allow", reason="known", labels=labels)
        return answer.released.text if answer.released else answer.text

    def escalate(self, actor):
        escalate(self.database, actor, self.tab(actor)[0].seen)

    def reopen(self, actor):
        reopen(self.database, actor, self.tab(actor)[0].seen)

    def undo(self, actor):
        action = last_action(self.database, actor)
        if action is None or action.trace.name != self.name:
            return None
        try:
            undo_action(self.database, actor, action.event.id, WINDOW)
        except WouldReleaseError as asked:
            undo_action(self.database, actor, action.event.id, WINDOW, may_release=True)
            return asked.text
        return None

    def ask_for_a_repair(self, actor):
        start_repair(self.database, actor, self.name)

    def revise(self, actor):
        if (opened := self.tab(actor)[1]) and self.dice.random() < 0.8:
            edit_by_hand(self.database, actor, opened.repair.id, opened.versions[-1].id, f"Step {len(self.log)}.")
        elif opened:
            reject_repair(self.database, actor, opened.repair.id, opened.versions[-1].id)

    def approve(self, actor):
        if opened := self.tab(actor)[1]:
            approve_repair(self.database, actor, opened.repair.id, opened.versions[-1].id, reason="known")
        return opened and opened.versions[-1].text

    def release_the_repair(self, actor):
        answer, opened = self.tab(actor)
        if opened:
            release_repaired(self.database, actor, self.settings, answer.seen, opened.repair.id, opened.versions[-1].id)
        return opened and opened.versions[-1].text

    def choose(self, last):
        """People often undo at once, and the worker soon takes up a repair."""
        step, actor = last
        if actor and self.dice.random() < 0.2:
            return self.undo, actor
        if step in (self.ask_for_a_repair, self.revise) and self.dice.random() < 0.8:
            return self.work_on_the_repair, None
        if self.dice.random() < 0.2:
            return self.dice.choice([self.send, self.verify, self.verify, self.work_on_the_repair]), None
        steps = [self.label, self.reject, self.release, self.escalate, self.reopen, self.ask_for_a_repair, self.revise]
        steps += [self.undo, self.approve, self.release_the_repair, self.release_the_repair, self.reopen, self.reopen]
        return self.dice.choice(steps), self.dice.choice([REVIEWER, COLLEAGUE, ADMIN])

    def run(self):
        """Yields the name of each step that released something."""
        before, step, actor = self.standing(), None, None
        for _ in range(STEPS):
            step, actor = self.choose((step, actor))
            self.log.append(f"{actor.name if actor else 'system'}: {step.__name__}")
            try:
                saw, refused = step(*filter(None, [actor])), False
            except SourcedeskError:
                saw, refused = None, True
            after = self.standing()
            assert after == before or not refused, self.log
            self.check(actor, saw, before, after)
            if after.released not in (None, before.released):
                yield step.__name__
            before = after

    def check(self, actor, saw, before, after):
        assert after.released in (None, before.released, saw), self.log
        assert {reviewer for _, reviewer, _ in before.labels - after.labels} <= {actor and actor.name}, self.log
        is_touched = before.reviews or any(label == "contradicted" for _, _, label in before.labels)
        is_ruled = any(round == "adjudication" for _, round in before.reviews)
        if (actor is None and (is_touched or before.state != "held")) or (is_ruled and actor != ADMIN):
            assert (after.state, after.released) == (before.state, before.released), self.log


def test_nothing_is_released_unseen_and_nobody_changes_what_is_not_theirs(database):
    releases = Counter(name for seed in SEEDS for name in Play(database, seed).run())
    assert set(releases) == {"verify", "release", "undo", "approve", "release_the_repair"}
