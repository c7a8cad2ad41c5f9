"""What every page is given: the database, the settings and who is asking."""

from dataclasses import dataclass

import streamlit as st

from sourcedesk.dashboard.sign_in import current_actor
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.schema import open_database
from sourcedesk.settings import Settings, load_settings


@dataclass(frozen=True)
class Context:
    database: Database
    settings: Settings
    actor: Actor


@st.cache_resource(show_spinner=False)
def _installation() -> tuple[Database, Settings]:
    settings = load_settings()
    return open_database(settings.effective_database_url), settings


def current_context() -> Context:
    """Stops the run at the sign-in form if nobody is signed in. A fragment calls it again, to notice a revocation."""
    database, settings = _installation()
    return Context(database, settings, current_actor(database, settings))
