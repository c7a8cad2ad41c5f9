"""What every page is given: the database, the settings and who is asking."""

from dataclasses import dataclass

import streamlit as st

from sourcedesk.dashboard.links import asked_project, stay_in
from sourcedesk.dashboard.sign_in import current_identity
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.schema import open_database
from sourcedesk.db.projects.project import DEFAULT_PROJECT, Project
from sourcedesk.db.projects.settings import project_settings
from sourcedesk.settings import Settings, load_settings


@dataclass(frozen=True)
class Context:
    database: Database
    settings: Settings
    actor: Actor
    project: Project
    """The database, the settings and the actor's role are this project's."""
    projects: tuple[Project, ...]
    """All that the person can reach."""

    @property
    def shows_projects(self) -> bool:
        """Someone with one agent never meets the word."""
        return self.projects != (DEFAULT_PROJECT,)


@st.cache_resource(show_spinner=False)
def _installation() -> tuple[Database, Settings]:
    settings = load_settings()
    return open_database(settings.effective_database_url), settings


def current_context() -> Context:
    """Stops the run at the sign-in form if nobody is signed in. A fragment calls it again, to notice a revocation."""
    database, settings = _installation()
    identity = current_identity(database, settings)
    caller = identity.enter(asked_project())
    stay_in(caller.project)
    database, projects = database.within(caller.project), tuple(each.project for each in identity.callers)
    return Context(database, project_settings(database, settings), caller.actor, caller.project, projects)
