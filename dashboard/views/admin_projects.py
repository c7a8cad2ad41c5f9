"""The Members, Tools and Projects sections of the Admin page."""

import streamlit as st

from sourcedesk.core.errors import InputError
from sourcedesk.core.options import ToolDescription
from sourcedesk.dashboard.components.forms import Form, Outcome
from sourcedesk.dashboard.context import Context, current_context
from sourcedesk.dashboard.links import stay_in
from sourcedesk.dashboard.text import empty_state, notice, table
from sourcedesk.dashboard.views.admin_layout import panel
from sourcedesk.db.access.accounts import list_members, set_member
from sourcedesk.db.access.actors import ROLES
from sourcedesk.db.calibrations.learning_files import delete_stale_files
from sourcedesk.db.projects.changing import remove_project, rename_project, require_removable
from sourcedesk.db.projects.project import DEFAULT_PROJECT
from sourcedesk.db.projects.registry import add_project, get_project
from sourcedesk.db.projects.settings import describe_tool, forget_tool, own_tools
from sourcedesk.db.traces.status import counts


def members(context: Context) -> None:
    admin = context.database, context.actor
    listing, actions = st.columns([3, 2], gap="medium")
    hint = f"The role holds in {context.project.name} alone."
    with actions, panel("Add or change a member", hint), Form("set-member") as form:
        name = st.text_input("Account", autocomplete="off")
        role = st.selectbox("Role", [*ROLES, None], index=1, format_func=lambda role: role or "none")

        def save() -> Outcome:
            set_member(*admin, name, role)
            return lambda: notice(f"{name} now has {f'the role {role}' if role else 'no role'} here.", "success")

        form.submit("Set role", save)
    with listing:
        if found := list_members(*admin):
            table(("Name", "Role"), found.items())
        else:
            empty_state("No members", "A desk with no accounts has one user, who works in every project.")


def tools(context: Context) -> None:
    admin = context.database, context.actor
    listing, actions = st.columns([3, 2], gap="medium")
    with actions, panel("Describe a tool", "It holds for answers verified from now on."), Form("describe-tool") as form:
        name = st.text_input("Tool", placeholder="crm_q7", autocomplete="off")
        kind = st.text_input("Kind", placeholder="account record", autocomplete="off")
        aliases = st.text_area("What answers call it, one name on each line")

        def save() -> Outcome:
            names = tuple(filter(None, map(str.strip, aliases.splitlines())))
            describe_tool(*admin, name, ToolDescription(kind=kind.strip() or None, aliases=names))
            return lambda: notice(f"Described {name}.", "success")

        form.submit("Save description", save)
    place = listing.container()
    if own := own_tools(context.database):
        with listing, panel("Remove a description"), st.container(horizontal=True, vertical_alignment="bottom"):
            chosen = st.selectbox("Described tool", list(own), index=None, placeholder="Choose a tool")
            if st.button("Remove", disabled=chosen is None) and chosen:
                forget_tool(*admin, chosen)
                st.rerun()
    with place:
        if described := current_context().settings.tools:
            rows = ((name, tool.kind, ", ".join(tool.aliases)) for name, tool in described.items())
            table(("Tool", "Kind", "Answers call it"), rows)
        else:
            empty_state("No descriptions", "Describe a tool whose name does not say what it is.")


def projects(context: Context) -> None:
    listing, actions = st.columns([3, 2], gap="medium")
    with actions, panel("Add a project", "It starts empty, with the desk's settings."), Form("add-project") as form:
        name = st.text_input("Name", placeholder="finance", autocomplete="off")

        def add() -> Outcome:
            project = add_project(context.database, context.actor, name)
            return lambda: notice(f"Added {project.name}. Open it from the menu at the top.", "success")

        form.submit("Add project", add)
    with actions:
        _rename(context)
    with listing:
        found = {project.name: counts(context.database.within(project)) for project in context.projects}
        rows = ((name, f"{counted.traces:,}", f"{counted.needs_review:,}") for name, counted in found.items())
        table(("Project", "Traces", "To review"), rows)
        _remove(context)


def _rename(context: Context) -> None:
    hint = "Its tokens and webhooks go on working. Links and scripts need the new name."
    with panel("Rename a project", hint), Form("rename-project") as form:
        name = st.selectbox("Project", [project.name for project in context.projects if project != DEFAULT_PROJECT])
        new_name = st.text_input("New name", autocomplete="off")

        def rename() -> Outcome:
            project = rename_project(context.database, context.actor, name, new_name)
            if project == context.project:
                stay_in(project)
            return lambda: notice(f"Renamed {name} to {project.name}.", "success")

        form.submit("Rename project", rename)


def _remove(context: Context) -> None:
    hint = "Erase its traces first. Its documents, adapters, tokens and webhooks then go with it, for good."
    with panel("Remove a project", hint), Form("remove-project") as form:
        name = st.text_input("Type its name to confirm", autocomplete="off")

        def remove() -> Outcome:
            require_removable(context.database, context.actor, name)
            if get_project(context.database, name) == context.project:
                raise InputError("This project is open here. Switch to another one to remove it.")
            remove_project(context.database, context.actor, name)
            delete_stale_files(context.database, context.settings.home)
            return lambda: notice(f"Removed {name}.", "success")

        form.submit("Remove project", remove)
