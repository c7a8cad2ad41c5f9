"""A chat model at an endpoint. What form of request it takes is learnt from its refusals."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from sourcedesk.core.errors import ModelError
from sourcedesk.core.models.endpoint.client import (
    EndpointClient,
    RefusedRequestError,
    UnreachableError,
    quoting_the_server,
)
from sourcedesk.core.models.language_options import LanguageOptions

_REST_SECONDS = 60
# Reasoning counts against a reply's budget. A model that runs out gets the next of these on top.
_THINKING_TOKENS = (0, 2048, 16384)
# Some chat templates write the opening tag themselves, so that the reply has only the closing one.
_THINKING = re.compile(r"\A.*?</think>|\A\s*<think>.*", re.DOTALL)


class Reply(NamedTuple):
    text: str
    """Without any visible reasoning."""
    is_cut_off: bool
    logprobs: Any


@dataclass(frozen=True)
class _Form:
    budget_name: str = "max_tokens"
    takes_temperature: bool = True
    takes_logprobs: bool = True
    thinking: int = 0
    """A place in `_THINKING_TOKENS`."""

    def fields(self, max_tokens: int, with_logprobs: bool) -> dict[str, Any]:
        return {
            self.budget_name: max_tokens + _THINKING_TOKENS[self.thinking],
            **({"temperature": 0} if self.takes_temperature else {}),
            **({"logprobs": True, "top_logprobs": 5} if with_logprobs and self.takes_logprobs else {}),
        }

    def avoiding(self, refusal: str) -> Self:
        """Without the fields that the server's refusal names."""
        form = replace(
            self,
            takes_temperature=self.takes_temperature and "temperature" not in refusal,
            takes_logprobs=self.takes_logprobs and "logprobs" not in refusal,
        )
        if self.budget_name == "max_tokens" and "max_completion_tokens" in refusal:
            # It is reasoning models that ask for this name.
            return replace(form, budget_name="max_completion_tokens", thinking=max(self.thinking, 1))
        return form


class EndpointLanguageModel:
    def __init__(self, options: LanguageOptions, model: str) -> None:
        self._client = EndpointClient(options, options.endpoint_url, options.endpoint_key)
        self._model = model
        self._form = _Form()
        self._rests_until = 0.0

    def check(self) -> None:
        """Raises `ModelError`, with the server's own words, unless the model answers."""
        with quoting_the_server():
            reply = self.ask("Reply with one word.", "What colour is snow?", 16, suffices=bool)
        if not reply.text:
            raise ModelError(f"The model {self._model} at {self._client.url} gave an empty reply.")

    def complete(self, instructions: str, prompt: str, max_tokens: int) -> str:
        """Empty where the reply was cut off. Callers are not made to wait for a dead server at every sentence."""
        if time.monotonic() < self._rests_until:
            raise UnreachableError(f"The endpoint {self._client.url} failed a moment ago, and is not asked yet.")
        try:
            reply = self.ask(instructions, prompt, max_tokens)
        except UnreachableError:
            self._rests_until = time.monotonic() + _REST_SECONDS
            raise
        return "" if reply.is_cut_off else reply.text

    def ask(
        self,
        instructions: str,
        prompt: str,
        max_tokens: int,
        *,
        with_logprobs: bool = False,
        suffices: Callable[[str], bool] = lambda text: False,
    ) -> Reply:
        """`suffices` says whether the beginning of a reply will do."""
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": prompt}]
        form, reply = self._form, None
        while True:
            fields = form.fields(max_tokens, with_logprobs)
            try:
                reply = self._send({"model": self._model, "messages": messages, **fields})
            except RefusedRequestError as error:
                if (changed := form.avoiding(error.explanation.lower())) != form:
                    form = changed
                elif "logprobs" in fields:
                    # The refusal may be about anything, so only this request goes without them.
                    with_logprobs = False
                elif reply and reply.text:
                    # The model has no room for a larger budget.
                    return reply
                else:
                    raise
                continue
            if not reply.is_cut_off or suffices(reply.text):
                # Only a form that has worked is kept.
                self._form = form
                return reply
            if reply.text and form.thinking:
                return reply
            if form.thinking == len(_THINKING_TOKENS) - 1:
                raise ModelError(
                    f"The model {self._model} thought for {_THINKING_TOKENS[-1]:,} tokens and gave no reply."
                )
            form = replace(form, thinking=form.thinking + 1)

    def _send(self, body: dict[str, Any]) -> Reply:
        answer = self._client.post("chat/completions", body)
        try:
            choice = answer["choices"][0]
            if choice.get("finish_reason") == "content_filter":
                raise ModelError(f"The content filter of the endpoint {self._client.url} withheld the reply.")
            text = _THINKING.sub("", choice["message"].get("content") or "").strip()
        except (LookupError, TypeError, AttributeError):
            raise ModelError(f"The endpoint {self._client.url} gave no chat completion.") from None
        return Reply(text, choice.get("finish_reason") == "length", choice.get("logprobs"))
