"""A support agent that sends nothing until Sourcedesk has released it, and tries again when it is held.

Start `sourcedesk serve`, then run `python -m sourcedesk.examples.gated_agent`.
"""

import argparse
from collections.abc import Callable, Sequence
from typing import Any

from sourcedesk.client import ApiError, Client

HOLDING_REPLY = "I want to double-check that before I answer. A colleague will get back to you shortly."
QUESTION = "Can I still get a refund?"
FIRST_DRAFT = "According to the account record, the Pro plan includes a 30-day refund window."
SECOND_DRAFT = "According to the refund policy, the Pro plan includes a 30-day refund window."
TOOL_CALLS: list[dict[str, Any]] = [
    {"tool": "get_account_record", "arguments": {"id": "A-2210"}, "output": {"plan": "Pro", "status": "active"}},
    {"tool": "get_policy", "title": "Refund policy", "output": "The Pro plan includes a 30-day refund window."},
]
TRIES = 2

Model = Callable[[Sequence[str]], str]
"""Writes a draft, given what was wrong with its last one."""


def scripted_model(faults: Sequence[str]) -> str:
    """Stands where your model would. Add the faults to its prompt, and ask it to answer again."""
    return SECOND_DRAFT if faults else FIRST_DRAFT


def reply(client: Client, model: Model, patience: float, wait_for_review: bool) -> str:
    faults: Sequence[str] = ()
    for attempt in range(1, TRIES + 1):
        draft, is_last = model(faults), attempt == TRIES
        print(f"Draft: {draft}")
        trace = {"question": QUESTION, "answer": draft, "tool_calls": TOOL_CALLS}
        try:
            outcome = client.gate(
                trace, timeout=patience, until="review" if is_last and wait_for_review else "verdict", repair=True
            )
        except ApiError as error:
            # An answer that could not be checked is not sent.
            print(f"  not checked: {error}")
            break
        print(f"  {outcome.trace_id} is {outcome.state}")
        if outcome.released_text:
            # It is not always the draft: a reviewer may have approved a repair.
            return outcome.released_text
        if outcome.repair is None:
            break
        # The proposed text has not been released. To send it, gate it as the next draft.
        print(f"  proposed ({outcome.repair.outcome}): {outcome.repair.answer}")
        faults = outcome.repair.faults
        for fault in faults:
            print(f"  fault: {fault}")
    return HOLDING_REPLY


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patience", type=float, default=60, help="seconds to wait for each draft")
    parser.add_argument("--wait-for-review", action="store_true", help="if the last try is held, wait for a person")
    arguments = parser.parse_args()
    with Client() as client:
        print(f"Sent: {reply(client, scripted_model, arguments.patience, arguments.wait_for_review)}")


if __name__ == "__main__":
    main()
