"""Reads the SQL of every statement that the product runs within a project, and notes any that reaches further."""

import re
import traceback
from collections import Counter
from functools import cache
from pathlib import Path

from sqlalchemy import Engine, event

from sourcedesk.db.tables.base import Base
from sourcedesk.db.tables.scope import PROJECT_ID

TESTS = Path(__file__).parent
_TABLES = "|".join(name for name, table in Base.metadata.tables.items() if PROJECT_ID in table.columns)
_SOURCE = re.compile(rf"(?:FROM|JOIN|UPDATE|USING|,) \(?({_TABLES})\b(?![.(])(?: AS (\w+))?")
# SQLAlchemy drops every other condition beside one that is false.
_NO_ROWS = re.compile(r"FROM [^\n]*\nWHERE (0 = 1|false)")
_CRITERION = re.compile(r"(\w+)\.project_id = [?%]")


@cache
def unscoped_tables(sql):
    """Those that the statement reads or changes more often than it names their project."""
    sql = _NO_ROWS.sub("", sql)
    used = Counter(alias or table for table, alias in _SOURCE.findall(sql))
    return sorted(used - Counter(_CRITERION.findall(sql)))


class ScopeGuard:
    def __init__(self):
        self.escapes = []

    def __enter__(self):
        event.listen(Engine, "before_cursor_execute", self._look)
        return self

    def __exit__(self, *_):
        event.remove(Engine, "before_cursor_execute", self._look)

    def _look(self, _connection, _cursor, sql, _parameters, context, _many):
        options = context.execution_options
        if options.get(PROJECT_ID) is None or options.get("all_projects") or sql.startswith("INSERT"):
            return
        if tables := unscoped_tables(sql):
            callers = traceback.extract_stack()[-2::-1]
            # These write or refresh, by its key, a row that the session has already been allowed to load.
            if any(frame.name in ("flush", "_load_expired", "_load_for_state") for frame in callers):
                return
            caller = next(f for f in callers if "/sqlalchemy/" not in f.filename and not f.filename.startswith("<"))
            if not Path(caller.filename).is_relative_to(TESTS):
                self.escapes.append(f"{caller.filename}:{caller.lineno} sees {', '.join(tables)} of all projects")
