"""What a recording says about its session, under one name for each fact, so that the desk can filter on it."""

from typing import Any

from sourcedesk.core.readers.values import Node

_NAMES = {
    "session_id": "session_id conversation_id thread_id group_id gen_ai.conversation.id session.id langfuse.session.id"
    " gcp.vertex.agent.session_id ai.telemetry.metadata.sessionid traceloop.association.properties.session_id"
    " mlflow.trace.session",
    "user_id": "user_id user safety_identifier user.id enduser.id langfuse.user.id ai.telemetry.metadata.userid"
    " traceloop.association.properties.user_id mlflow.trace.user",
    "model": "gen_ai.response.model model model_name model_id model_version provided_model_name ls_model_name"
    " gen_ai.request.model llm.model_name ai.model.id mlflow.llm.model",
    "agent": "gen_ai.agent.name agent_name agent.name app_name workflow_name",
    "service": "service.name",
    "version": "gen_ai.agent.version service.version release revision_id version langfuse.version cli_version",
    "environment": "deployment.environment.name deployment.environment environment",
}
_FIELDS = {key: names.split() for key, names in _NAMES.items()}
_TAGS = ("tags", "trace_tags", "tag.tags", "langfuse.trace.tags")
_NESTED_IN = ("metadata", "request_metadata", "response_metadata", "labels", "trace_metadata")
_LONGEST_VALUE = 500

_IDENTIFYING = {"claude-code": ("session_id",)}
"""By format. Stored fingerprints include these, and no other fact."""


def descriptive_keys(metadata: dict[str, Any]) -> tuple[str, ...]:
    """They stay out of a trace's identity, or reading one more fact would make an erased answer a new one."""
    identifying = _IDENTIFYING.get(metadata.get("format", ""), ())
    return tuple(key for key in (*_NAMES, "tags") if key in metadata and key not in identifying)


def metadata_in(*holders: Node) -> dict[str, Any]:
    """Each fact from the first holder that has it."""
    found: dict[str, Any] = {}
    for holder in holders:
        for node in filter(None, (holder, *(holder.child(key) for key in _NESTED_IN if key in holder))):
            for key, fields in _FIELDS.items():
                if key not in found and 0 < len(value := node.text(*fields)) <= _LONGEST_VALUE:
                    found[key] = value
            if tags := [tag for tag in node.items(*_TAGS) if isinstance(tag, str)]:
                found.setdefault("tags", tags)
    return found
