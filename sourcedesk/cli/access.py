"""Commands for accounts, API tokens and webhooks. Whoever can run them can reach the database, so acts as an admin."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from sourcedesk.cli.console import show_note, show_rows
from sourcedesk.cli.install import ProjectName, open_install
from sourcedesk.db.access.actors import Actor, Role

if TYPE_CHECKING:
    from sourcedesk.db.engine.database import Database

users = typer.Typer(no_args_is_help=True, help="Manage accounts. The first one turns sign-in on.")
tokens = typer.Typer(no_args_is_help=True, help="Manage API tokens.")
webhooks = typer.Typer(no_args_is_help=True, help="Manage the URLs that decisions are announced to.")


@contextmanager
def _as_admin(project: str | None = None) -> Iterator[tuple["Database", Actor]]:
    with open_install(project) as install:
        yield install.database, install.actor


def _ask_password() -> str:
    """Never an option, which other users of the machine could read in the process list."""
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    return sys.stdin.readline().rstrip("\r\n")


@users.command("add")
def add_user(
    name: str,
    role: Annotated[Role, typer.Option(help="What they may do.")] = "reviewer",
    oidc: Annotated[bool, typer.Option("--oidc", help="No password: NAME is their email at your provider.")] = False,
    project: ProjectName = None,
) -> None:
    """Create an account. The password is asked for, or read from standard input.

    With --project the role holds there alone. Without it, an admin is one of the whole desk.
    """
    from sourcedesk.db.access import accounts

    with _as_admin(project) as admin:
        accounts.create_account(*admin, name, role, None if oidc else _ask_password(), project_only=project is not None)
    show_note(f"Created {name} as {role}.")


@users.command("list")
def list_users() -> None:
    """Name, role and standing of each account."""
    from sourcedesk.db.access import accounts

    with _as_admin() as admin:
        found = accounts.list_accounts(*admin)
    show_rows((row.name, row.role or "none", "disabled" if row.disabled else "active") for row in found)


@users.command("set-role")
def set_role(name: str, role: Role) -> None:
    """Change an account's role, and sign it out."""
    from sourcedesk.db.access import accounts

    with _as_admin() as admin:
        accounts.set_role(*admin, name, role)


@users.command("set-password")
def set_password(name: str) -> None:
    """Set a new password, lift a lock-out, and sign the account out."""
    from sourcedesk.db.access import accounts

    with _as_admin() as admin:
        accounts.set_password(*admin, name, _ask_password())


@users.command()
def bind(name: str, subject: str) -> None:
    """Let the person with this subject at your provider sign in as NAME. A refused sign-in shows the subject."""
    from sourcedesk.db.access.oidc import bind_subject

    with open_install() as install:
        bind_subject(install.database, install.actor, install.settings, name, subject)


@users.command()
def disable(name: str) -> None:
    """Sign an account out and keep it out. Its reviews stay."""
    _set_disabled(name, True)


@users.command()
def enable(name: str) -> None:
    """Let a disabled account in again."""
    _set_disabled(name, False)


def _set_disabled(name: str, disabled: bool) -> None:
    from sourcedesk.db.access import accounts

    with _as_admin() as admin:
        accounts.set_disabled(*admin, name, disabled)


@users.command("sign-out")
def sign_out(name: str) -> None:
    """End all of an account's sessions."""
    from sourcedesk.db.access import accounts

    with _as_admin() as admin:
        accounts.sign_out_everywhere(*admin, name)


@tokens.command("create")
def create_token(
    name: str,
    scope: Annotated[list[str], typer.Option(help="read, submit, review or metrics; repeat it for several.")],
    days: Annotated[int | None, typer.Option(help="Expire after this many days.")] = None,
    project: ProjectName = None,
) -> None:
    """Print a new token. It is stored as a hash and cannot be shown again."""
    from sourcedesk.db.access import tokens as stored

    with _as_admin(project) as admin:
        typer.echo(stored.create_token(*admin, name, scope, days))


@tokens.command("list")
def list_tokens(project: ProjectName = None) -> None:
    """Name, scopes and expiry of each token that works."""
    from sourcedesk.db.access import tokens as stored

    with _as_admin(project) as admin:
        found = stored.list_tokens(*admin)
    show_rows((row.name, ",".join(row.scopes), row.expires_at.date() if row.expires_at else "never") for row in found)


@tokens.command("revoke")
def revoke_token(name: str, project: ProjectName = None) -> None:
    """Stop a token from working, at once."""
    from sourcedesk.db.access import tokens as stored

    with _as_admin(project) as admin:
        stored.revoke_token(*admin, name)


@webhooks.command("add")
def add_webhook(
    url: str,
    types: Annotated[
        list[str] | None, typer.Option("--type", help="verdict, decision, released or retracted. Default: all.")
    ] = None,
    after: Annotated[int | None, typer.Option(min=0, help="Start after this cursor. Default: from now on.")] = None,
    project: ProjectName = None,
) -> None:
    """Announce to a URL, and print the secret that signs its requests."""
    from sourcedesk.db.outbound import webhooks as stored

    with _as_admin(project) as admin:
        webhook_id, secret = stored.add_webhook(*admin, url, types or stored.ANNOUNCEMENT_TYPES, after)
    show_note(f"Added webhook {webhook_id}. Its signing secret is shown only now:")
    typer.echo(secret)


@webhooks.command("list")
def list_webhooks(project: ProjectName = None) -> None:
    """Id, URL, types, cursor and standing of each webhook."""
    from sourcedesk.db.outbound import webhooks as stored

    with _as_admin(project) as admin:
        show_rows(
            (row.id, row.url, ",".join(row.types), row.cursor, row.status) for row in stored.list_webhooks(*admin)
        )


@webhooks.command("retry")
def retry_webhook(webhook_id: Annotated[int, typer.Argument(min=1, max=2**62)], project: ProjectName = None) -> None:
    """Try a failing or paused webhook again now."""
    from sourcedesk.db.outbound import webhooks as stored

    with _as_admin(project) as admin:
        stored.retry_webhook(*admin, webhook_id)


@webhooks.command("remove")
def remove_webhook(webhook_id: Annotated[int, typer.Argument(min=1, max=2**62)], project: ProjectName = None) -> None:
    """Stop announcing to a URL."""
    from sourcedesk.db.outbound import webhooks as stored

    with _as_admin(project) as admin:
        stored.remove_webhook(*admin, webhook_id)
