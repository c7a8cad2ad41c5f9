"""One cache of compiled SQL for all the engines of this process.

Each test opens a database of its own, and would spend a third of its time compiling the same statements again.
"""

from contextlib import contextmanager

from sqlalchemy import Engine, event


class _ByKindOfDatabase(dict):
    """SQLAlchemy's keys begin with the engine's own dialect object."""

    def get(self, key):
        return super().get((key[0].name, *key[1:]))

    def __setitem__(self, key, compiled):
        super().__setitem__((key[0].name, *key[1:]), compiled)


@contextmanager
def shared_statements():
    cache = _ByKindOfDatabase()

    def use_it(connection):
        connection.execution_options(compiled_cache=cache)

    event.listen(Engine, "engine_connect", use_it)
    yield
    event.remove(Engine, "engine_connect", use_it)
