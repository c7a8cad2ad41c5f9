"""The documents and facts of the Knowledge page. Actions run before the list is drawn, so that it is fresh."""

from collections.abc import Sequence
from datetime import date
from functools import partial
from textwrap import shorten

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from sourcedesk.core.errors import InputError
from sourcedesk.core.knowledge import Document, Knowledge, source_id_of
from sourcedesk.core.knowledge.reading import distinct, read_document
from sourcedesk.core.limits import MIB
from sourcedesk.dashboard.components.forms import Form, Outcome
from sourcedesk.dashboard.components.wording import counted
from sourcedesk.dashboard.context import Context
from sourcedesk.dashboard.links import page_url, review_url
from sourcedesk.dashboard.text import Link, empty_state, notice, show_text, table
from sourcedesk.dashboard.views.admin_layout import panel, when
from sourcedesk.db.knowledge import documents as stored
from sourcedesk.db.knowledge.documents import Listed, last_day_of
from sourcedesk.db.knowledge.holds import reverify_waiting_on
from sourcedesk.db.traces.outcomes import reverify

_SHOWN_RELEASES = 200
_SHOWN_CHARACTERS = 20_000


def documents(context: Context) -> None:
    listing, side = st.columns([3, 2], gap="medium")
    place = listing.container()
    name = st.query_params.get("document")
    chosen = next((one for one in _listed(context) if one.latest.name == name), None)
    with side:
        if chosen:
            _details(context, chosen)
        if context.actor.has("admin"):
            _add(context)
    with place:
        if listed := _listed(context):
            table(("Name", "Begins", "Version", "Owner", "Last day", "Status"), map(_row, listed))
        else:
            empty_state(
                "No documents or facts",
                "Add opening hours, terms or a standard disclaimer. In a review, Y proposes a held claim as a fact.",
            )
    if chosen and context.actor.has("admin"):
        with listing:
            _releases(context, chosen.latest.name)


def _listed(context: Context) -> list[Listed]:
    return stored.list_documents(context.database, context.actor)


def _row(one: Listed) -> tuple[object, ...]:
    row = one.latest
    opening = one.opening if row.is_fact else shorten(one.opening.lstrip("# "), 70, placeholder="…")
    link = Link(row.name, page_url("knowledge", document=row.name))
    return link, opening, row.version, row.owner, last_day_of(row), one.status.capitalize()


def ask_last_day(value: date | None = None, key: str | None = None) -> date | None:
    return st.date_input("Last day on which it counts (optional)", value=value, format="YYYY-MM-DD", key=key)


def _add(context: Context) -> None:
    hint = "Text, Markdown, HTML or PDF. A file with the name of a document becomes its next version."
    with panel("Add documents", hint), Form("add-documents") as form:
        megabytes = max(context.settings.max_document_bytes // MIB, 1)
        files = st.file_uploader("Documents", accept_multiple_files=True, max_upload_size=megabytes)
        owner = st.text_input("Owner", placeholder="Its owner so far, else you", autocomplete="off")
        form.submit("Add", partial(_store, context, files, owner, ask_last_day()))


def _store(context: Context, files: Sequence[UploadedFile], owner: str, last_day: date | None) -> Outcome:
    if not files:
        raise InputError("Choose a file first.")
    lines = []
    for file in files:
        file.seek(0)
    for document in distinct(read_document(file.name, file, context.settings) for file in files):
        row, is_new = stored.add_document(context.database, context.actor, document, owner=owner, last_day=last_day)
        lines.append(f"{row.name} is {'now' if is_new else 'still'} at version {row.version}.")
    return partial(notice, "\n".join(lines), "success")


def _details(context: Context, chosen: Listed) -> None:
    asking, name = (context.database, context.actor), chosen.latest.name
    with panel("Fact" if chosen.latest.is_fact else "Document", f"Reports call it {source_id_of(name)}."):
        versions = {row.version: row for row in stored.versions_of(*asking, name)}
        version = st.selectbox(
            "Version", versions, format_func=lambda number: f"{number}, of {when(versions[number].created_at)}"
        )
        row = stored.get_version(*asking, name, version)
        show_text(f"{'Approved' if row.is_fact else 'Added'} by {row.created_by}.", "muted")
        with st.container(height="content" if len(row.text) < 600 else 260, border=True):
            show_text(row.text[:_SHOWN_CHARACTERS] or "Its text has been erased.")
        if len(row.text) > _SHOWN_CHARACTERS:
            show_text("This is its beginning. `sourcedesk knowledge show` prints all of it.", "muted")
        if context.actor.has("admin") and chosen.status != "withdrawn":
            _change(context, chosen)


def _change(context: Context, chosen: Listed) -> None:
    admin, row = (context.database, context.actor), chosen.latest

    def save() -> Outcome:
        stored.describe(*admin, row.name, owner=owner, last_day=last_day)
        return partial(notice, "Saved.", "success")

    with Form(f"describe-{row.id}") as form:
        owner, last_day = st.text_input("Owner", row.owner, autocomplete="off"), ask_last_day(last_day_of(row))
        form.submit("Save", save)
    with st.container(horizontal=True):
        verify = st.button("Verify the waiting answers that it bears on", disabled=chosen.status != "in force")
        with st.popover("Withdraw"):
            show_text("No answer passes on it from now on. What was released stays released, and is listed.")
            if st.button("Withdraw it", type="primary"):
                stored.withdraw(*admin, row.name)
                st.rerun()
    if verify:
        document = Document(row.name, stored.get_version(*admin, row.name).text, str(row.version), row.is_fact)
        notice(f"Queued {counted(reverify_waiting_on(*admin, Knowledge([document])), 'answer')}.", "success")


def _releases(context: Context, name: str) -> None:
    releases = stored.releases_on(context.database, context.actor, name)
    with panel("Releases that rested on it", f"{counted(len(releases), 'released answer')} relied on {name}."):
        if not releases:
            return
        if st.button("Verify them again", help="Those that no longer pass go to the queue. None is retracted by this."):
            queued = reverify(context.database, context.actor, [trace.id for trace, _ in releases])
            notice(f"Queued {counted(queued, 'answer')}.", "success")
        rows = (
            (Link(trace.name, review_url(trace.name)), version, when(trace.state_changed_at), trace.decided_by)
            for trace, version in releases[:_SHOWN_RELEASES]
        )
        table(("Answer", "Version", "Released", "Reviewer"), rows)
        if len(releases) > _SHOWN_RELEASES:
            show_text(f"The latest {_SHOWN_RELEASES} are listed.", "muted")
