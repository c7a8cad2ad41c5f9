"""A light NLI model that a word in the answer can stall or kill, so that a fault strikes in the middle of a job."""

import os
import signal
import time
from pathlib import Path

from tests.fakes import WordOverlapJudge

STALL, POISON = "stalling", "poisonous"


def _stall():
    home = Path(os.environ["SOURCEDESK_HOME"])
    (home / f"stalled-{os.getpid()}").touch()
    while not (home / "go-on").exists():
        time.sleep(0.02)


class SlowToLoadJudge(WordOverlapJudge):
    def __init__(self):
        _stall()


class ScriptedJudge(WordOverlapJudge):
    def judge(self, pairs):
        claims = " ".join(hypothesis for _, hypothesis in pairs)
        if POISON in claims:
            os.kill(os.getpid(), signal.SIGKILL)
        if STALL in claims:
            _stall()
        return super().judge(pairs)
