"""Who works in a project, and in what role."""

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from sourcedesk.db.access.actors import Role
from sourcedesk.db.tables.access import AccountRow
from sourcedesk.db.tables.projects import MembershipRow
from sourcedesk.db.tables.reviews import QueueEntryRow


def read_roles(session: Session) -> dict[str, Role]:
    """Of everyone who can work in the session's project, by name. The desk's admins are among them."""
    found = select(AccountRow.name, AccountRow.is_admin, MembershipRow.role).outerjoin(MembershipRow)
    rows = session.execute(found.where(~AccountRow.disabled).order_by(AccountRow.name))
    return {name: "admin" if is_admin else role for name, is_admin, role in rows if is_admin or role}


def membership_of(session: Session, account: AccountRow) -> MembershipRow | None:
    return session.scalar(select(MembershipRow).where(MembershipRow.account_id == account.id))


def put_membership(session: Session, account: AccountRow, role: Role | None) -> None:
    """None ends it."""
    membership = membership_of(session, account)
    if membership and role:
        membership.role = role
    elif membership:
        session.delete(membership)
    elif role:
        session.add(MembershipRow(account_id=account.id, role=role))


def return_work_unless_reviewer(session: Session, account: AccountRow) -> None:
    """What was assigned to someone who can no longer review here, or reserved by them, goes back to the team."""
    if read_roles(session).get(account.name) in (None, "viewer"):
        entry, name = QueueEntryRow, account.name
        session.execute(update(entry).where(entry.assignee == name).values(assignee=None))
        session.execute(update(entry).where(entry.reserved_by == name).values(reserved_by=None, reserved_until=None))
