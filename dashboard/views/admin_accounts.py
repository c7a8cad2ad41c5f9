"""The Accounts section of the Admin page."""

import streamlit as st

from sourcedesk.core.errors import InputError
from sourcedesk.dashboard.components.forms import Form, Outcome
from sourcedesk.dashboard.context import Context
from sourcedesk.dashboard.sign_in import current_identity
from sourcedesk.dashboard.text import empty_state, notice, table
from sourcedesk.dashboard.views.admin_layout import panel, when
from sourcedesk.db.access import accounts as stored
from sourcedesk.db.access.actors import ROLES
from sourcedesk.db.access.credentials import SHORTEST_PASSWORD
from sourcedesk.db.access.oidc import bind_subject


def accounts(context: Context) -> None:
    listing, actions = st.columns([3, 2], gap="medium")
    before = stored.list_accounts(context.database, context.actor)
    with actions:
        if context.shows_projects:
            notice(f"An admin made here runs the whole desk. The other roles hold in {context.project.name}.")
        _add(context, is_first=not before)
    if not (rows := stored.list_accounts(context.database, context.actor)):
        with listing:
            empty_state("A single-user desk", "With no accounts, Sourcedesk serves this machine only and asks nothing.")
        return
    with listing:
        place = st.container()
        _change(context, rows)
    # A change to one's own account, or the first account of all, ends this session.
    current_identity(context.database, context.settings)
    with place:
        table(
            ("Name", "Role", "Signs in by", "Last sign-in"),
            (
                (row.name, _role(context, row), _way_in(row), when(row.signed_in_at))
                for row in stored.list_accounts(context.database, context.actor)
            ),
        )


def _role(context: Context, account: stored.Account) -> str:
    if not context.shows_projects or account.role is None:
        return account.role or "none here"
    return "admin of the desk" if account.is_desk_admin else f"{account.role} in {context.project.name}"


def _way_in(account: stored.Account) -> str:
    return "disabled" if account.disabled else "password" if account.has_password else "single sign-on"


def _add(context: Context, *, is_first: bool) -> None:
    hint = "The first account is an admin, and turns sign-in on for good." if is_first else ""
    with panel("Add an account", hint), Form("add-account") as form:
        name = st.text_input("Name", autocomplete="off")
        role = st.selectbox("Role", ROLES[-1:] if is_first else ROLES, index=0 if is_first else 1)
        without = ", or none for single sign-on" if context.settings.oidc_issuer else ""
        password = st.text_input(
            "Password",
            type="password",
            autocomplete="new-password",
            placeholder=f"{SHORTEST_PASSWORD} characters or more{without}",
        )
        # Nobody could reset a mistyped one from this page.
        again = st.text_input("Password again", type="password", autocomplete="new-password") if is_first else password

        def add() -> Outcome:
            if again != password:
                raise InputError("The two passwords differ.")
            stored.create_account(context.database, context.actor, name, role, password or (None if without else ""))
            return lambda: notice(f"Added {name}.", "success")

        form.submit("Add account", add)


def _subject_to_bind(name: str) -> str | None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        hint = "Shown when their sign-in is refused"
        subject = st.text_input("Subject at the provider", placeholder=hint, autocomplete="off", key=f"subject {name}")
        return subject if st.button("Bind", key=f"bind {name}") else None


def _change(context: Context, rows: list[stored.Account]) -> None:
    admin, by_name = (context.database, context.actor), {row.name: row for row in rows}
    with panel("Change an account", "Any change signs the person out."):
        name = st.selectbox("Account", list(by_name), index=None, placeholder="Choose an account", key="account-chosen")
        if name is None:
            return
        # Each key names the account, so that a click cannot land on one that was chosen afterwards.
        with st.container(horizontal=True, vertical_alignment="bottom"):
            role = st.selectbox(
                "New role", ROLES, index=ROLES.index(by_name[name].role or "viewer"), key=f"role {name}"
            )
            new_role = st.button("Set role", key=f"set role {name}")
            password = st.text_input("New password", type="password", autocomplete="new-password", key=f"word {name}")
            new_password = st.button("Set password", key=f"set word {name}")
        subject = _subject_to_bind(name) if context.settings.oidc_issuer else None
        with st.container(horizontal=True):
            sign_out = st.button("Sign out everywhere", key=f"sign out {name}")
            disable = st.button("Disable", key=f"disable {name}")
            enable = st.button("Enable", key=f"enable {name}")
        if new_role:
            stored.set_role(*admin, name, role)
            done = f"{name} now has the role {role}, and is signed out."
        elif new_password:
            stored.set_password(*admin, name, password)
            done = f"{name} has the new password, and is signed out."
        elif subject is not None:
            bind_subject(*admin, context.settings, name, subject)
            done = f"{name} is bound to that subject, and is signed out."
        elif sign_out:
            stored.sign_out_everywhere(*admin, name)
            done = f"{name} is signed out."
        elif disable:
            stored.set_disabled(*admin, name, True)
            done = f"{name} is disabled. Answers that they had open or assigned have gone back to the team."
        elif enable:
            stored.set_disabled(*admin, name, False)
            done = f"{name} can sign in again."
        else:
            return
        notice(done, "success")
