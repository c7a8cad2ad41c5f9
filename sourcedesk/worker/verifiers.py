"""A verifier for each project, over as many loaded models as fit in memory.

An adapter is merged into the judge's weights, so each adapter needs a judge of its own. Projects with the same
adapter share one.
"""

import copy
import gc
import threading
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import psutil

from sourcedesk.core.calibration.model import Calibration
from sourcedesk.core.limits import MIB
from sourcedesk.core.options import VerifierOptions
from sourcedesk.db.calibrations.activation import in_force
from sourcedesk.db.calibrations.adapters import options_in_force
from sourcedesk.db.engine.database import Database
from sourcedesk.settings import Settings

if TYPE_CHECKING:
    from sourcedesk.core.verify.verifier import Verifier

_GATED_SECONDS = 3600
"""For this long after an agent has waited on a judge, those that only served bulk work are dropped before it."""


@dataclass
class _Judge:
    verifier: "Verifier"
    size: int | None = None
    """The bytes that loading it took. None until it is loaded."""
    used_at: float = 0
    gated_until: float = 0
    loading: threading.Lock = field(default_factory=threading.Lock)


class Verifiers:
    """Safe to share between threads. One that loads a judge holds up only those that need the same one."""

    def __init__(self, first: "Verifier", memory_mib: float) -> None:
        self.reload_seconds = 0.0
        """How long the latest load took, if a judge had to make room for it."""
        self._limit = memory_mib * MIB
        self._judges = {first.options.adapter: _Judge(first)}
        self._latest_size = 0
        self._lock = threading.Lock()

    def for_project(self, database: Database, settings: Settings, *, is_gated: bool = False) -> "Verifier":
        """Loaded, and with the calibration, policy, adapter and tool descriptions that are in force there."""
        force = in_force(database, settings)
        calibration = force.calibration if force.activated else None
        options = options_in_force(database, settings, force, settings.home)
        judge = self._take(options, calibration, is_gated)
        with judge.loading:
            if judge.size is None:
                self._load(judge)
        # A shallow copy shares the models, so what it is told reaches no batch of another project.
        verifier = copy.copy(judge.verifier)
        verifier.options = verifier.options.model_copy(
            update={"tools": options.tools, "calibration": options.calibration}
        )
        verifier.use(calibration, force.policy)
        return verifier

    def forget(self) -> None:
        with self._lock:
            loaded = [judge.verifier for judge in self._judges.values() if judge.size is not None]
        for verifier in loaded:
            verifier.forget()

    def _take(self, options: VerifierOptions, calibration: Calibration | None, is_gated: bool) -> _Judge:
        from sourcedesk.core.verify.verifier import Verifier

        with self._lock:
            if (judge := self._judges.get(options.adapter)) is None:
                judge = self._judges[options.adapter] = _Judge(Verifier(options, calibration=calibration))
            judge.used_at = time.monotonic()
            if is_gated:
                judge.gated_until = judge.used_at + _GATED_SECONDS
            return judge

    def _load(self, judge: _Judge) -> None:
        if is_crowded := self._make_room():
            gc.collect()
        began, before = time.monotonic(), _resident_bytes()
        judge.verifier.load()
        # A load into memory that a dropped judge has just left looks smaller than it is.
        size = max(_resident_bytes() - before, self._latest_size if is_crowded else 0)
        judge.size = self._latest_size = size
        self.reload_seconds = time.monotonic() - began if is_crowded else 0

    def _make_room(self) -> bool:
        """For one more judge the size of the latest. Returns whether any was dropped."""
        with self._lock:
            now = time.monotonic()
            loaded = [(key, judge) for key, judge in self._judges.items() if judge.size is not None]
            loaded.sort(key=lambda pair: (pair[1].gated_until > now, pair[1].used_at))
            excess = sum(judge.size or 0 for _, judge in loaded) + self._latest_size - self._limit
            is_crowded = bool(loaded) and excess > 0
            for key, judge in loaded:
                if excess > 0:
                    excess -= judge.size or 0
                    del self._judges[key]
            return is_crowded


def _resident_bytes() -> int:
    return int(psutil.Process().memory_info().rss)
