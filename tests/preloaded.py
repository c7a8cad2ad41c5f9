"""What every forked command finds done already."""

import gc
from importlib import import_module

gc.disable()
for name in ("dbos", "psycopg", "sourcedesk.cli", "sourcedesk.core.verify.verifier", "sourcedesk.worker.run"):
    import_module(name)
import_module("sourcedesk.worker.hooks").installed_hooks()
import_module("sqlalchemy.orm").configure_mappers()
gc.freeze()
gc.enable()
