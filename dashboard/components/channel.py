"""The Python side of a component that asks and is answered. The browser's side is assets/shared/channel.js."""

import json
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
from pydantic_core import to_jsonable_python

from sourcedesk.dashboard.static import ASSETS_PATH
from sourcedesk.dashboard.text import explain

Reply = dict[str, Any]
"""May hold `view` (everything to draw), `result`, `notice` and `error`."""


@dataclass
class _Exchange:
    request: dict[str, Any] | None = None
    last_reply: Reply = field(default_factory=dict)


def converse(name: str, first_view: Callable[[], Reply], answer: Callable[[str, dict[str, Any]], Reply]) -> None:
    """Mount assets/NAME/main.js and answer its pending request; a run without one sends it `first_view()`."""
    key = f"{name}_component"
    # Streamlit may end a run at any of its own calls. Working on a plain object means that a request, once acted
    # on, always has its reply recorded.
    exchange: _Exchange = st.session_state.setdefault(f"{name}_exchange", _Exchange())
    request, exchange.request = exchange.request, None
    if request is None:
        reply = first_view()
    elif request["id"] == exchange.last_reply.get("id"):
        reply = exchange.last_reply
    else:
        try:
            reply = answer(request["type"], request["body"])
        except Exception as error:
            reply = {"error": explain(error)}
        exchange.last_reply = reply = reply | {"id": request["id"]}

    def receive() -> None:
        # The component is gone if the page was left while its request was on the way.
        if key in st.session_state and (sent := st.session_state[key].request):
            exchange.request = json.loads(sent)

    address = f"new URL('{ASSETS_PATH}/{name}/main.js', location.href)"
    loader = f"const main = await import({address});\nexport default main.default;"
    component = st.components.v2.component(f"sourcedesk_{name}", js=loader, isolate_styles=False)
    data = json.dumps(reply | {"serial": uuid.uuid4().hex}, default=to_jsonable_python)
    component(key=key, data=data, on_request_change=receive)
