"""Stores dropped files in a thread, so that leaving the page stops nothing."""

import io
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from sourcedesk.core.limits import Limits
from sourcedesk.core.readers import Record, Refusal, read_file
from sourcedesk.dashboard.context import Context
from sourcedesk.dashboard.text import explain
from sourcedesk.db.traces.ingest import begin_upload, ingest

in_hand: set[int] = set()
"""The uploads that this process is storing, or has yet to come to."""
failures: dict[int, str] = {}
"""Why an upload stopped. The database may be the cause, so it is not written there."""


@dataclass(frozen=True)
class DroppedFile:
    name: str
    content: bytes
    answers: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """The question and the answer for each raw MCP log in it."""

    def records(self, limits: Limits) -> Iterator[Record | Refusal]:
        return read_file(io.BytesIO(self.content), self.name, limits, answers=self.answers)


def store_in_background(context: Context, files: Sequence[DroppedFile]) -> threading.Thread:
    """Each is listed before any is read, so that if the server stops, every one of them says so."""
    uploads = {begin_upload(context.database, context.actor, file.name): file for file in files}
    in_hand.update(uploads)
    thread = threading.Thread(target=_store, args=(context, uploads), name="upload", daemon=True)
    thread.start()
    return thread


def _store(context: Context, uploads: dict[int, DroppedFile]) -> None:
    for upload_id in list(uploads):
        try:
            ingest(context.database, context.actor, upload_id, uploads.pop(upload_id).records(context.settings))
        except Exception as error:
            failures[upload_id] = explain(error)
        finally:
            in_hand.discard(upload_id)
