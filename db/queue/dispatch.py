"""All that Sourcedesk asks of DBOS: hand each delivery of a job to one worker, in order, and not lose it.

A delivery is two numbers. What the job is and what became of it is in the `jobs` table.
"""

import logging
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from sqlalchemy import Engine
from sqlalchemy.orm import Session

from sourcedesk.db.engine.database import STALLED_WRITER_SECONDS, Database, database_of
from sourcedesk.db.engine.failures import StorageUnavailableError
from sourcedesk.db.tables.jobs import Lane

if TYPE_CHECKING:
    from dbos import DBOSClient

_APPLICATION = "sourcedesk"
# DBOS gives a worker only the jobs of its own version, so a version that changed would strand them at each upgrade.
_VERSION = "1"
_WORKFLOW = "deliver_job"
_POLL_SECONDS: dict[Lane, float] = {"live": 0.05, "live_large": 0.25, "urgent": 0.25, "bulk": 0.1, "background": 0.5}
_PROJECTS_AT_ONCE = 4
_FINISHED = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]


class Delivery(NamedTuple):
    job_id: int
    number: int

    @property
    def workflow_id(self) -> str:
        return f"job-{self.job_id}-{self.number}"

    @classmethod
    def of(cls, workflow_id: str) -> "Delivery":
        _, job_id, number = workflow_id.split("-")
        return cls(int(job_id), int(number))


def send(session: Session, delivery: Delivery, lane: Lane, project_id: int) -> None:
    """Queue it in the caller's transaction, so that a job and its delivery are saved together or not at all."""
    from dbos import EnqueueOptions, WorkflowSerializationFormat

    options: EnqueueOptions = {
        "workflow_name": _WORKFLOW,
        "workflow_id": delivery.workflow_id,
        "queue_name": lane,
        "queue_partition_key": str(project_id),
        "app_version": _VERSION,
        "serialization_type": WorkflowSerializationFormat.PORTABLE,
    }
    _client(database_of(session).engine).enqueue_in_transaction(session.connection(), options, *delivery)


@lru_cache(maxsize=4)
def _client(engine: Engine) -> "DBOSClient":
    from dbos import DBOSClient, DBOSPortableJSONSerializer

    return DBOSClient(
        system_database_engine=engine,
        serializer=DBOSPortableJSONSerializer(),
        application_name=_APPLICATION,
        lazy=True,
        retry_connection_errors=False,
    )


def migrate(database: Database) -> None:
    from dbos import DBOS

    logging.getLogger("dbos").setLevel(logging.ERROR)
    with database.explained():
        DBOS.migrate(database.url.render_as_string(hide_password=False))


def listen(database: Database, worker_id: str, receive: Callable[[Delivery], None]) -> None:
    """Call `receive`, in a thread of its own, for each delivery. It returns once the job is dealt with.

    A process can listen only once, but may try again where the database was unavailable.
    """
    from dbos import DBOS, DBOSPortableJSONSerializer

    DBOS(
        config={
            "name": _APPLICATION,
            "application_version": _VERSION,
            "executor_id": worker_id,
            "system_database_url": database.url.render_as_string(hide_password=False),
            "serializer": DBOSPortableJSONSerializer(),
            "sys_db_pool_size": 5,
            "sys_db_idle_transaction_timeout_sec": STALLED_WRITER_SECONDS,
            "use_listen_notify": False,
            "enable_otlp": False,
            "log_level": "CRITICAL",
        }
    )

    # DBOS would count a lost worker against every delivery that it held. `jobs.crashes` counts only those it ran.
    @DBOS.workflow(name=_WORKFLOW, max_recovery_attempts=None)
    def deliver_job(job_id: int, number: int) -> None:
        receive(Delivery(job_id, number))

    try:
        with database.explained():
            DBOS.launch()
    except StorageUnavailableError:
        # A failed launch counts as launched, and would make the next try do nothing.
        DBOS.destroy(destroy_registry=True)
        raise


def open_lanes(database: Database, room: dict[Lane, int]) -> None:
    """Start taking deliveries, once listening. `room` is how many of each lane this worker may hold of one project.

    So no backlog keeps another project's jobs from it. Of more projects than it has room for, DBOS draws lots.
    """
    from dbos import DBOS

    with database.explained():
        for lane, most in room.items():
            DBOS.register_queue(
                lane,
                partition_worker_concurrency=most,
                worker_concurrency=_PROJECTS_AT_ONCE * most,
                polling_interval_sec=_POLL_SECONDS[lane],
                on_conflict="always_update",
            )


def holders(database: Database) -> set[str]:
    """The workers that hold deliveries."""
    with database.explained():
        held = _client(database.engine).list_workflows(status="PENDING", load_input=False, load_output=False)
    return {workflow.executor_id for workflow in held if workflow.executor_id}


def recover(worker_ids: Collection[str]) -> None:
    """Put what these workers held back on the queue, in its old place. Only a listening process can."""
    from dbos import DBOS

    DBOS.recover_workflows(list(worker_ids))


def finished(database: Database, limit: int) -> list[Delivery]:
    client = _client(database.engine)
    with database.explained():
        found = client.list_workflows(status=_FINISHED, limit=limit, load_input=False, load_output=False)
    return [Delivery.of(workflow.workflow_id) for workflow in found]


def forget(database: Database, deliveries: Iterable[Delivery]) -> None:
    with database.explained():
        _client(database.engine).delete_workflows([delivery.workflow_id for delivery in deliveries])
