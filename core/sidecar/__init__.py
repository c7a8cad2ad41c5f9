"""Verifies a JSON Lines file into a separate one with a row for every line, as NVFlow does for rollouts."""

from sourcedesk.core.sidecar.writing import write_sidecar

__all__ = ["write_sidecar"]
