"""Who is on the page. The password form is a plain page of the server, since a Streamlit page cannot set a cookie."""

import json
from typing import NoReturn
from urllib.parse import urlencode, urlsplit

import streamlit as st

from sourcedesk.dashboard.links import address
from sourcedesk.dashboard.text import escape, friendly_errors, show_text
from sourcedesk.db.access.accounts import needs_sign_in
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.access.callers import Identity
from sourcedesk.db.access.passwords import change_own_password
from sourcedesk.db.access.sessions import SESSION_COOKIE, end_session, identify
from sourcedesk.db.engine.database import Database
from sourcedesk.settings import Settings


def current_identity(database: Database, settings: Settings) -> Identity:
    """Stops the run, and sends the browser to sign in, if nobody is signed in."""
    return identify(database, settings, _session_secret()) or _ask_to_sign_in()


def _ask_to_sign_in() -> NoReturn:
    here = f"{urlsplit(st.context.url or '/').path}?{urlencode(address(), doseq=True)}".rstrip("?")
    _leave_for("/sign-in?" + urlencode({"next": here}))


def show_account(database: Database, settings: Settings, actor: Actor) -> None:
    """The person's name and role, with signing out and changing the password where there are accounts."""
    with database.read() as session:
        signed_in = needs_sign_in(session, settings)
    show_text(f"{actor.name} · {actor.role if signed_in else 'single-user desk'}", "muted")
    if not signed_in:
        return
    _leave_once_signed_out(database, settings)
    if st.button("Sign out", key="sign-out", icon=":material/logout:", type="tertiary"):
        end_session(database, _session_secret() or "")
        _leave_for("/sign-in")
    if st.button("Change password", key="change-password", icon=":material/key:", type="tertiary"):
        _change_password(database, settings)


@st.fragment(run_every=60)
def _leave_once_signed_out(database: Database, settings: Settings) -> None:
    """So that an unattended page does not go on showing a trace."""
    current_identity(database, settings)


@st.dialog("Change password")
def _change_password(database: Database, settings: Settings) -> None:
    actor = current_identity(database, settings).enter(None).actor
    with st.form("own-password", border=False):
        current = st.text_input("Current password", type="password", autocomplete="current-password")
        new = st.text_input("New password", type="password", autocomplete="new-password")
        if st.form_submit_button("Change it and sign in again", type="primary"):
            with friendly_errors():
                change_own_password(database, settings, actor, current, new)
                _leave_for("/sign-in")


def _session_secret() -> str | None:
    return st.context.cookies.get(SESSION_COOKIE)


def _leave_for(path: str) -> NoReturn:
    """`path` is URL-encoded, so nothing in it can end the script."""
    script = f"<script>window.location.replace({json.dumps(path)})</script>"
    st.html(f'<a href="{escape(path)}">Continue to sign-in</a>{script}', unsafe_allow_javascript=True)
    st.stop()
