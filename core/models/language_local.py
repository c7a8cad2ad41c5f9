"""A chat or text-to-text model run by transformers on this machine."""

import threading
from functools import cache, partial
from typing import Any

import torch
from jinja2 import TemplateError
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from sourcedesk.core.errors import ModelError


class LocalLanguageModel:
    def __init__(self, name: str, device: str = "auto") -> None:
        self._name = name
        self._device = ("cuda" if torch.cuda.is_available() else "cpu") if device == "auto" else device
        self._lock = threading.Lock()
        self._tokenizer: Any = None
        self._model: Any = None
        self._failure: str | None = None

    def complete(self, instructions: str, prompt: str, max_tokens: int) -> str:
        with self._lock:
            self._load()
            try:
                return self._generate(instructions, self._as_plain_text(prompt), max_tokens)
            except (RuntimeError, ValueError, IndexError) as error:
                raise ModelError(f"The language model {self._name} failed: {type(error).__name__}.") from None

    def _load(self) -> None:
        # A failure is remembered, or every sentence of every answer would try the download again.
        if self._model is None and self._failure is None:
            try:
                config = AutoConfig.from_pretrained(self._name)
                kind = AutoModelForSeq2SeqLM if config.is_encoder_decoder else AutoModelForCausalLM
                dtype = torch.float32 if self._device == "cpu" else "auto"
                self._tokenizer = AutoTokenizer.from_pretrained(self._name)
                self._model = kind.from_pretrained(self._name, dtype=dtype).to(self._device).eval()
            except Exception as error:
                cause = str(error).strip().partition("\n")[0] or type(error).__name__
                self._failure = f"The language model {self._name} cannot be loaded: {cause}"
        if self._failure:
            raise ModelError(self._failure)

    def _as_plain_text(self, prompt: str) -> str:
        """Without control tokens, with which a tool's output could open a turn of its own."""
        prompt = prompt.encode(errors="replace").decode()
        added = [token.content for token in self._tokenizer.added_tokens_decoder.values() if token.special]
        for token in {*self._tokenizer.all_special_tokens, *added}:
            prompt = prompt.replace(token, " ")
        return prompt

    def _chat_inputs(self, instructions: str, prompt: str) -> Any:
        encode = partial(
            self._tokenizer.apply_chat_template, add_generation_prompt=True, return_tensors="pt", return_dict=True
        )
        try:
            return encode([{"role": "system", "content": instructions}, {"role": "user", "content": prompt}])
        except TemplateError:  # Some models have no system role.
            return encode([{"role": "user", "content": f"{instructions}\n\n{prompt}"}])

    def _generate(self, instructions: str, prompt: str, max_tokens: int) -> str:
        if self._tokenizer.chat_template:
            inputs = self._chat_inputs(instructions, prompt)
        else:
            inputs = self._tokenizer(f"{instructions}\n\n{prompt}", return_tensors="pt")
        length = inputs["input_ids"].shape[1]
        if length + max_tokens > getattr(self._model.config, "max_position_embeddings", length + max_tokens):
            raise ModelError(f"A prompt of {length} tokens is too long for the language model {self._name}.")
        with torch.inference_mode():
            [output] = self._model.generate(**inputs.to(self._device), max_new_tokens=max_tokens, do_sample=False)
        reply = output if self._model.config.is_encoder_decoder else output[length:]
        return str(self._tokenizer.decode(reply, skip_special_tokens=True)).strip()


@cache
def local_language_model(name: str, device: str) -> LocalLanguageModel:
    """One copy of the weights in a process, shared by claim splitting and repair."""
    return LocalLanguageModel(name, device)
