"""The API tokens and Webhooks sections of the Admin page. Actions run before lists are drawn, so lists are fresh."""

import streamlit as st

from sourcedesk.dashboard.components.forms import Form
from sourcedesk.dashboard.context import Context
from sourcedesk.dashboard.text import empty_state, notice, table
from sourcedesk.dashboard.views.admin_layout import panel, secret_outcome, when
from sourcedesk.db.access.callers import ROLE_FOR_SCOPE
from sourcedesk.db.access.tokens import create_token, list_tokens, revoke_token
from sourcedesk.db.outbound.webhooks import (
    ANNOUNCEMENT_TYPES,
    add_webhook,
    list_webhooks,
    remove_webhook,
    retry_webhook,
)


def api_tokens(context: Context) -> None:
    admin = context.database, context.actor
    listing, actions = st.columns([3, 2], gap="medium")
    place = listing.container()
    with actions, panel("Create a token"), Form("add-token") as form:
        name = st.text_input("Name", placeholder="support-bot", autocomplete="off")
        scopes = st.pills("Scopes", list(ROLE_FOR_SCOPE), selection_mode="multi", default=["read", "submit"])
        days = st.number_input("Expires after days", min_value=1, value=None, placeholder="Never")
        form.submit("Create token", lambda: secret_outcome(create_token(*admin, name, scopes, days), "token"))
    if names := [token.name for token in list_tokens(*admin)]:
        with listing, panel("Revoke a token", "It stops working at once."):
            with st.container(horizontal=True, vertical_alignment="bottom"):
                chosen = st.selectbox("Token", names, index=None, placeholder="Choose a token")
                revoke = st.button("Revoke", disabled=chosen is None)
            if revoke and chosen:
                revoke_token(*admin, chosen)
                notice(f"Revoked {chosen}.", "success")
    with place:
        if tokens := list_tokens(*admin):
            table(
                ("Name", "Scopes", "Created by", "Created", "Expires"),
                ((t.name, ", ".join(t.scopes), t.created_by, when(t.created_at), when(t.expires_at)) for t in tokens),
            )
        else:
            empty_state("No tokens", "Once sign-in is on, an agent needs one to call the API.")


def webhooks(context: Context) -> None:
    admin = context.database, context.actor
    listing, actions = st.columns([3, 2], gap="medium")
    place = listing.container()
    with actions, panel("Add a webhook"), Form("add-webhook") as form:
        url = st.text_input("URL", placeholder="https://agent.example.org/sourcedesk", autocomplete="off")
        types = st.pills("Announce", ANNOUNCEMENT_TYPES, selection_mode="multi", default=ANNOUNCEMENT_TYPES)
        form.submit("Add webhook", lambda: secret_outcome(add_webhook(*admin, url, types)[1], "signing secret"))
    if urls := {webhook.id: f"{webhook.id}: {webhook.url}" for webhook in list_webhooks(*admin)}:
        with listing, panel("Change a webhook"):
            with st.container(horizontal=True, vertical_alignment="bottom"):
                chosen = st.selectbox(
                    "Webhook", urls, index=None, placeholder="Choose one", format_func=urls.__getitem__
                )
                retry = st.button("Retry now", disabled=chosen is None)
                remove = st.button("Remove", disabled=chosen is None)
            if chosen and (retry or remove):
                (retry_webhook if retry else remove_webhook)(*admin, chosen)
                notice(f"Webhook {chosen} {'is being tried again' if retry else 'was removed'}.", "success")
    with place:
        if found := list_webhooks(*admin):
            table(("Id", "URL", "Announces", "Status"), ((w.id, w.url, ", ".join(w.types), w.status) for w in found))
        else:
            empty_state("No webhooks", "A webhook tells your systems of verdicts, decisions, releases and retractions.")
