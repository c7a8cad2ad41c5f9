"""RAGAS rows, with the current or the older column names. References are never read: they are not evidence."""

from collections.abc import Iterator
from typing import Any

from sourcedesk.core.errors import InputError
from sourcedesk.core.readers.conversation import Conversation, gap_warnings
from sourcedesk.core.readers.format import Context, Draft, Format
from sourcedesk.core.readers.messages import message_list
from sourcedesk.core.readers.outputs import document
from sourcedesk.core.readers.python_repr import parse_repr
from sourcedesk.core.readers.turns import add_messages
from sourcedesk.core.readers.values import Node, decoded, without_empty

FORMAT = "ragas"

QUESTIONS = ("user_input", "question", "query", "input")
ANSWERS = ("response", "answer", "actual_output")
CONTEXTS = ("retrieved_contexts", "contexts", "context", "retrieval_context")


def _matches(row: Node) -> bool:
    if row.has(*CONTEXTS[:2], "user_input"):
        return True
    return row.has(*CONTEXTS) and row.has(*ANSWERS) and row.has(*QUESTIONS)


def rows_of_columns(table: Node) -> list[dict[str, Any]]:
    """The rows of a table that was saved column by column, as `Dataset.to_dict` and `DataFrame.to_json` do."""
    columns, rows = table.items("columns"), table.items("data")
    if "index" in table and rows and all(isinstance(row, list) for row in rows):
        return [dict(zip(map(str, columns), row, strict=False)) for row in rows]
    answers = table.get(*ANSWERS)
    if not table.has(*QUESTIONS) or not isinstance(answers, list | dict):
        return []
    if not all(type(column) is type(answers) and len(column) == len(answers) for column in table.data.values()):
        return []
    indices = list(answers) if isinstance(answers, dict) else range(len(answers))
    if isinstance(answers, dict) and any(column.keys() != answers.keys() for column in table.data.values()):
        return []
    return [{name: column[index] for name, column in table.data.items()} for index in indices]


def _read(row: Node, context: Context) -> Iterator[Draft]:
    label = row.text("id", "sample_id")
    question = row.get(*QUESTIONS)
    turns = message_list(_as_list(question)[0]) if not row.text(*ANSWERS) else []
    if turns:
        conversation = Conversation(context)
        add_messages(conversation, turns)
        drafts = conversation.drafts()
    else:
        drafts = iter([_single_turn(row)])
    for draft in drafts:
        draft.label = label
        draft.fields["metadata"] = without_empty(format=FORMAT, record_id=label)
        yield draft


def _single_turn(row: Node) -> Draft:
    answer = row.text(*ANSWERS)
    if not row.has(*ANSWERS):
        raise InputError("the row has no answer: its response (or answer) is missing")
    contexts, cut_short = _as_list(row.get(*CONTEXTS))
    ids = _as_list(row.get("retrieved_context_ids"))[0]
    warnings = [] if row.has(*CONTEXTS) else ["there are no retrieved_contexts, so the answer has no evidence"]
    if ids and contexts and len(ids) != len(contexts):
        warnings.append("retrieved_context_ids does not match the contexts in number, so they are named by position")
        ids = []
    calls = []
    for position, item in enumerate(contexts or [None] * len(ids), start=1):
        found = document(item)
        name = str(ids[position - 1]) if ids else found.get("id", f"context_{position}")
        known = without_empty(id=name, title=found.get("title"), url=found.get("url"))
        calls.append(known | {"tool": "retriever", "output": found["text"], "gap": "missing" if item is None else None})
    if cut_short and calls:
        calls[-1]["gap"] = "truncated"
    fields = {"question": row.text(*QUESTIONS), "answer": answer, "tool_calls": calls}
    return Draft(fields, warnings + gap_warnings(calls))


def _as_list(cell: Any) -> tuple[list[Any], bool]:
    """A cell's list, written as JSON or printed by Python or NumPy, and whether it was cut short."""
    value = decoded(cell)
    if isinstance(value, str) and value.lstrip().startswith(("[", "array(", "(")):
        parsed = parse_repr(value)
        if parsed and isinstance(parsed.value, list):
            return parsed.value, parsed.cut_short
        if value.lstrip().startswith(("['", '["')):
            raise InputError("a list in the row is neither JSON nor a Python list, so its items cannot be told apart")
    if value is None or value == "" or value != value:
        return [], False
    return value if isinstance(value, list) else [value], False


RAGAS = Format(FORMAT, _matches, _read)
