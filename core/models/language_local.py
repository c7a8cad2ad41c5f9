"""A chat or text-to-text model run by transformers on this machine."""

import threading
from functools import cache, partial
from pathlib import Path
from typing import Any

import torch
from jinja2 import TemplateError
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from sourcedesk.core.errors import ModelError
from sourcedesk.core.models.download import model_folder
from sourcedesk.core.models.hardware import choose_device
from sourcedesk.core.models.loading import loading, prepare_torch
from sourcedesk.core.options import VerifierOptions
from sourcedesk.core.text.words import encodable


class LocalLanguageModel:
    def __init__(self, name: str, options: VerifierOptions) -> None:
        self._name, self._options = name, options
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
                with loading(self._name):
                    self._read(model_folder(self._name, self._options))
            except ModelError as error:
                self._failure = str(error)
        if self._failure:
            raise ModelError(self._failure)

    def _read(self, folder: Path) -> None:
        prepare_torch(self._options)
        device = choose_device(self._options)
        kind = AutoModelForSeq2SeqLM if AutoConfig.from_pretrained(folder).is_encoder_decoder else AutoModelForCausalLM
        self._tokenizer = AutoTokenizer.from_pretrained(folder)
        dtype = torch.float32 if device.type == "cpu" else "auto"
        self._model = kind.from_pretrained(folder, dtype=dtype).to(device).eval()

    def _as_plain_text(self, prompt: str) -> str:
        """Without control tokens, with which a tool's output could open a turn of its own."""
        prompt = encodable(prompt)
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
            inputs = inputs.to(self._model.device)
            [output] = self._model.generate(**inputs, max_new_tokens=max_tokens, do_sample=False)
        reply = output if self._model.config.is_encoder_decoder else output[length:]
        return str(self._tokenizer.decode(reply, skip_special_tokens=True)).strip()


@cache
def local_language_model(name: str, models_folder: Path | None, device: str, threads: int | None) -> LocalLanguageModel:
    """One copy of the weights in a process, shared by claim splitting and repair."""
    chosen = {"models_folder": models_folder, "device": device, "threads": threads}
    return LocalLanguageModel(name, VerifierOptions.model_validate(chosen))
