"""What waits for an admin: answers on which two reviewers disagree, and answers that were escalated."""

import streamlit as st

from sourcedesk.dashboard.components.wording import describe_review, label_name
from sourcedesk.dashboard.context import Context
from sourcedesk.dashboard.links import link_to, page_url
from sourcedesk.dashboard.text import Link, empty_state, page_header, show_text, table
from sourcedesk.db.reviews.disputes import Case, cases_for_admin
from sourcedesk.db.tables.reviews import ReviewRow

_SHOWN = 50


def render(context: Context) -> None:
    page_header("Adjudication", "Where two reviewers disagree or one asked for help, an admin has the last word.")
    disputes, disputed = cases_for_admin(context.database, context.actor, "disputed", _SHOWN)
    escalations, escalated = cases_for_admin(context.database, context.actor, "escalated", _SHOWN)
    if disputes:
        _section("Disagreements", disputed, "disputed")
        rows = [(*_about(case, "disputed"), _disagreement(case), *map(_opinion, case.reviews[:2])) for case in disputes]
        with st.container(border=True, key="cases-disputed"):
            table(("Answer", "Question", "They disagree on", "First review", "Second review"), rows)
    if escalations:
        _section("Escalated", escalated, "escalated")
        rows = [
            (*_about(case, "escalated"), case.entry.escalated_by, case.entry.escalation_note) for case in escalations
        ]
        with st.container(border=True, key="cases-escalated"):
            table(("Answer", "Question", "By", "Note"), rows)
    if not (disputes or escalations):
        share = context.settings.second_review_share
        second = (
            f"{share:.0%} of decisions get a blind second review."
            if share
            else "Second reviews are off: the setting second_review_share turns them on."
        )
        empty_state("Nothing to adjudicate", f"No disagreements and no escalations. {second}")


def _section(title: str, total: int, state: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        st.html(f'<h2 class="sd-section">{title} <span class="sd-muted">{total:,}</span></h2>')
        link_to("review", "Work through them", state=state)
    if total > _SHOWN:
        show_text(f"The first {_SHOWN} are listed.", "muted")


def _about(case: Case, state: str) -> tuple[object, ...]:
    return Link(case.name, page_url("review", trace=case.name, state=state)), case.question[:160]


def _disagreement(case: Case) -> str:
    is_split = len({review.decision for review in case.reviews}) > 1
    claims = (
        f"“{words}”\n{one.reviewer}: {label_name(one.label)} · {other.reviewer}: {label_name(other.label)}"
        for words, one, other in case.disputed_claims
    )
    return "\n".join([*(["Whether to release it"] if is_split else []), *claims]) or "Nothing: a ruling was reopened"


def _opinion(review: ReviewRow) -> str:
    return f"{review.reviewer} {describe_review(review)}" + (f"\n“{review.note}”" if review.note else "")
