"""Repairs made by the real loop on the light models."""

from sourcedesk.core.trace import Trace
from sourcedesk.db.repairs import start_repair
from sourcedesk.db.repairs.reading import open_repair
from sourcedesk.settings import Settings
from sourcedesk.worker.run import work_until_idle
from tests.core.repair.cases import blocked_trace
from tests.factories import REVIEWER, add_trace
from tests.fakes import LIGHT_MODELS_ENV, light_verifier

MODELS = {name.removeprefix("SOURCEDESK_").lower(): model for name, model in LIGHT_MODELS_ENV.items()}


def work(database, **chosen):
    settings = Settings(spot_check_share=0, held_sample_share=0, **MODELS | chosen)
    work_until_idle(database, settings, light_verifier(settings))


def verified(database, **fields):
    add_trace(database, Trace.parse(blocked_trace(**fields)))
    work(database)


def repaired(database, **fields):
    verified(database, **fields)
    repair_id = start_repair(database, REVIEWER, "dose")
    work(database)
    return repair_id


def latest(database, repair_id):
    return open_repair(database, REVIEWER, repair_id).versions[-1]
