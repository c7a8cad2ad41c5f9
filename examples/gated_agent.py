"""A support agent that sends nothing until Sourcedesk has released it.

Start `sourcedesk serve`, then run `python -m sourcedesk.examples.gated_agent`. The two drafts stand where your
model's reply would: one credits the policy, and one credits the same fact to a record that does not hold it.
"""

import argparse
from typing import Any

from sourcedesk.client import ApiError, Client

HOLDING_REPLY = "I want to double-check that before I answer. A colleague will get back to you shortly."
QUESTION = "Can I still get a refund?"
DRAFTS = (
    "According to the refund policy, the Pro plan includes a 30-day refund window.",
    "According to the account record, the Pro plan includes a 30-day refund window.",
)
TOOL_CALLS: list[dict[str, Any]] = [
    {"tool": "get_account_record", "arguments": {"id": "A-2210"}, "output": {"plan": "Pro", "status": "active"}},
    {"tool": "get_policy", "title": "Refund policy", "output": "The Pro plan includes a 30-day refund window."},
]


def reply(client: Client, draft: str, patience: float, wait_for_review: bool) -> str:
    trace = {"question": QUESTION, "answer": draft, "tool_calls": TOOL_CALLS}
    try:
        outcome = client.gate(trace, timeout=patience, until="review" if wait_for_review else "verdict")
    except ApiError as error:
        # An answer that could not be checked is not sent.
        print(f"  not checked: {error}")
        return HOLDING_REPLY
    print(f"  {outcome.trace_id} is {outcome.state}")
    for claim in outcome.report.claims if outcome.report else ():
        if claim.held:
            print(f"  {claim.verdict}: {claim.reason}")
    # The released text is not always the draft: a reviewer may have approved a repair.
    return outcome.released_text or HOLDING_REPLY


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patience", type=float, default=60, help="seconds to wait for each answer")
    parser.add_argument("--wait-for-review", action="store_true", help="also wait for a person to decide on a hold")
    arguments = parser.parse_args()
    with Client() as client:
        for draft in DRAFTS:
            print(f"Draft: {draft}")
            print(f"Sent: {reply(client, draft, arguments.patience, arguments.wait_for_review)}\n")


if __name__ == "__main__":
    main()
