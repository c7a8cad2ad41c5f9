"""Knowledge: what this project's agents may say although no tool returned it."""

from collections.abc import Callable

import streamlit as st

from sourcedesk.dashboard.components.forms import forget_outcomes
from sourcedesk.dashboard.context import Context
from sourcedesk.dashboard.links import review_url
from sourcedesk.dashboard.text import Link, empty_state, friendly_errors, notice, page_header, show_text, table
from sourcedesk.dashboard.views.knowledge_documents import documents
from sourcedesk.dashboard.views.knowledge_proposals import proposals
from sourcedesk.db.knowledge.holds import LATEST_HOLDS, frequent_holds
from sourcedesk.db.knowledge.proposals import list_proposals, propose


def render(context: Context) -> None:
    page_header("Knowledge", "What agents may say although no tool returned it. A tool's record always outweighs it.")
    if not context.actor.has("admin"):
        documents(context)
        return
    sections: dict[str, Callable[[Context], None]] = {
        "Documents and facts": documents,
        "Proposals": proposals,
        "Often held": _often_held,
    }
    # Chosen once, since a tab that is opened by default would otherwise close as the last proposal is decided.
    is_proposed = "document" not in st.query_params and list_proposals(context.database, context.actor)
    first = st.session_state.setdefault("first_knowledge_tab", "Proposals" if is_proposed else None)
    tabs = st.tabs(list(sections), default=first, key="knowledge_section", on_change=forget_outcomes)
    for tab, section in zip(tabs, sections.values(), strict=True):
        if tab.open:
            with tab:
                section(context)


def _often_held(context: Context) -> None:
    holds = frequent_holds(context.database, context.actor)
    if not holds:
        empty_state("Nothing is held again and again", "A sentence shows here once two answers are held for it.")
        return
    show_text(
        f"Among the latest {LATEST_HOLDS:,} held claims. Make a fact of what is always true, and tell the agent's "
        "owner about what is not.",
        "muted",
    )
    for hold in holds:
        with st.container(border=True, horizontal=True, vertical_alignment="center"), friendly_errors():
            counts = map(len, (hold.answers, hold.waiting, hold.labelled_right, hold.labelled_wrong))
            row = (Link(hold.text, review_url(hold.trace_name)), *(f"{number:,}" for number in counts))
            table(("Sentence", "Answers", "Waiting", "Labelled right", "Labelled wrong"), [row])
            if st.button("Propose as a fact", key=f"propose-{hold.trace_id}-{hash(hold.text)}"):
                propose(context.database, context.actor, hold.trace_id, hold.text)
                notice("It waits under Proposals.", "success")
