"""Keeping a process responsive while one of its threads computes."""

import sys

_SWITCH_SECONDS = 0.0001


def switch_threads_quickly() -> None:
    """A thread lets go of the interpreter at each query and each tensor operation, thousands of times for one trace.

    Beside a thread that computes, it would by default wait 5 ms each time to get the interpreter back.
    """
    sys.setswitchinterval(_SWITCH_SECONDS)
