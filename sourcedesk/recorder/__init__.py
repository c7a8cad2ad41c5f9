"""Records the calls that an agent makes to MCP servers."""

from sourcedesk.recorder.sessions import Recorder

__all__ = ["Recorder"]
