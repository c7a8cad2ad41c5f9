"""Messages that a framework or another agent writes in the name of the user, the system or the agent."""

import re

from sourcedesk.core.readers.calls import Call
from sourcedesk.core.readers.conversation import Conversation
from sourcedesk.core.readers.values import Node

_SUMMARY = re.compile(
    r"\s*(?:<(?:conversation_)?summary>|(?:here is a |this is a )?summary of (?:the |our )?(?:earlier |previous )?"
    r"conversation\b[^\n:.?]{0,30}:|(?:previous )?conversation summary:"
    r"|this session is being continued from a previous conversation"
    r"|another language model started to solve this problem)",
    re.IGNORECASE,
)
_FROM_AN_AGENT = re.compile(r"\s*<(?:teammate-message|subagent_notification|task-notification|cross-session-message)\b")
_REJECTION_END = "Fix the errors and try again."
_REJECTION_TAGS = ("<pyai:validation_errors>", "<pyai:retry_feedback>")
_ADK_OPENING = "For context:"
_ADK_PREAMBLE = re.compile(rf"{_ADK_OPENING}(?: below is a transcript.*)?\s*")
_ADK_LINE = re.compile(
    r"^\[([\w .-]{1,100})\] (said:|thought:|called tool|`([^`\n]{1,200})` tool returned result:)", re.M
)
_ADK_QUOTES = re.compile(r"<<<(?:BEGIN|END)_QUOTED_AGENT_CONTENT>>>")
_HANDOFF_SUMMARY = re.compile(r"For context, here is the conversation so far[^\n]{0,80}:\n")
_ROOT_AGENT = "/root"


def other_speaker(message: Node, text: str) -> str:
    """Who wrote a message in the assistant's role, if it was not the agent that the user talks to."""
    if _HANDOFF_SUMMARY.match(text):
        return "summary"
    name = message.child("agent").text("agent_name")
    return name if name.startswith(f"{_ROOT_AGENT}/") else ""


def add_injected(conversation: Conversation, message: Node, texts: list[str]) -> bool:
    """Add the message as what it really is, if it is of this kind."""
    text = "\n".join(texts)
    if message.child("additional_kwargs").word("lc_source") == "summarization" or _SUMMARY.match(text):
        conversation.relay("summary", text)
    elif _FROM_AN_AGENT.match(text):
        conversation.relay("agent", text)
    elif text.rstrip().endswith(_REJECTION_END) or any(tag in text[:500] for tag in _REJECTION_TAGS):
        conversation.reject_reply()
    elif text.startswith(_ADK_OPENING) and _ADK_LINE.search(text.replace(_ADK_OPENING, "\n", 1).lstrip()):
        _add_other_agents_steps(conversation, texts)
    else:
        return False
    return True


def _add_other_agents_steps(conversation: Conversation, texts: list[str]) -> None:
    """Google ADK retells what other agents did. A result must be a part of its own, which no agent can imitate."""
    for text in texts:
        step = _ADK_LINE.match(text)
        if step and step[3]:
            conversation.calls.append(Call.to(step[3]).answer(_ADK_QUOTES.sub("", text[step.end() :]).strip()))
        elif not (step[2] == "called tool" if step else _ADK_PREAMBLE.fullmatch(text)):
            conversation.relay(step[1] if step else "agent", text)
