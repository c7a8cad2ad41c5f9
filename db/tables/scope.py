"""Keeping each project's rows to itself, so that no query has to.

A session has a project. Its queries see that project's rows, and the rows that it inserts are given that project.
Only statements that name the mapped classes are reached: one on a bare `Table` sees every project.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from sqlalchemy import ForeignKey, event, text
from sqlalchemy.engine.default import DefaultExecutionContext
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.orm import Mapped, ORMExecuteState, Session, mapped_column, with_loader_criteria
from sqlalchemy.orm.util import LoaderCriteriaOption
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from sourcedesk.db.projects.project import DEFAULT_PROJECT

PROJECT_ID = "project_id"
"""The key in a session's `info` and in its connection's options. None stands for all projects."""


def _project_of_insert(context: DefaultExecutionContext) -> int:
    project_id: int | None = context.execution_options.get(PROJECT_ID)
    if project_id is None:
        raise RuntimeError("A row needs a project. Insert it within one.")
    return project_id


class InProject:
    """For a table whose every row belongs to one project."""

    # The server's default is there for the rows that are older than the column, which spares rewriting them.
    project_id: Mapped[int] = mapped_column(
        ForeignKey("projects.id"), default=_project_of_insert, server_default=text(str(DEFAULT_PROJECT.id))
    )


class DeskWide:
    """For a table that all projects share. It must hold nothing of any trace."""


class ScopedSession(Session):
    """Its statements keep to the project that `set_project` gave it."""


def project_of(session: Session) -> int | None:
    project_id: int | None = session.info[PROJECT_ID]
    return project_id


@contextmanager
def within(session: Session, project_id: int | None) -> Iterator[None]:
    """Work in another project, or with None in all of them, for a part of a transaction."""
    before = project_of(session)
    if project_id == before:
        yield
        return
    # A row gets its project when it is flushed.
    session.flush()
    set_project(session, project_id)
    try:
        yield
        session.flush()
    finally:
        if session.is_active:
            set_project(session, before)


def set_project(session: Session, project_id: int | None) -> None:
    session.info[PROJECT_ID] = project_id
    session.connection().execution_options(project_id=project_id)


@event.listens_for(ScopedSession, "do_orm_execute")
def _keep_to_project(state: ORMExecuteState) -> None:
    """A statement with the option `all_projects=True` is left as it is."""
    project_id = project_of(state.session)
    if project_id is None or state.execution_options.get("all_projects"):
        return
    if state.is_select or state.is_update or state.is_delete:
        state.statement = state.statement.options(_criteria(project_id))


@cache
def _criteria(project_id: int) -> LoaderCriteriaOption:
    return with_loader_criteria(
        InProject, lambda row: _Likely(row.project_id == project_id), include_aliases=True, propagate_to_loaders=False
    )


class _Likely(FunctionElement[Any]):
    """A condition that most rows meet. SQLite would otherwise take the project for as good a lead as a trace's id."""

    inherit_cache = True


@compiles(_Likely)
def _compile_likely(element: _Likely, compiler: SQLCompiler, **options: Any) -> str:
    condition = compiler.process(element.clauses, **options)
    return f"likely({condition})" if compiler.dialect.name == "sqlite" else condition
