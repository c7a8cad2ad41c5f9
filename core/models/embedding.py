"""A local sentence embedding model."""

import json
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModel, AutoTokenizer

from sourcedesk.core.models.hardware import choose_device, choose_dtype
from sourcedesk.core.models.kernels.check import checked
from sourcedesk.core.models.kernels.packing import PackedLayer, batches, bounds, padded
from sourcedesk.core.models.kernels.typical import TYPICAL_PAIRS
from sourcedesk.core.models.protocols import Embedder
from sourcedesk.core.options import VerifierOptions
from sourcedesk.core.text.words import encodable

_MOST_TOKENS = 256


def load_local_embedder(folder: Path, options: VerifierOptions) -> Embedder:
    device = choose_device(options)
    can_pack = options.shortcuts and _is_mean_pooled_bert(folder)
    packed = _pack(folder, device, choose_dtype(options, device)) if can_pack else None
    return packed or SentenceEmbedder(folder, device)


def _pack(folder: Path, device: torch.device, dtype: torch.dtype) -> Embedder | None:
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModel.from_pretrained(folder, dtype=torch.float32, use_safetensors=True).eval().to(device)
    text = TYPICAL_PAIRS[0].hypothesis
    with torch.inference_mode():
        mean = model(**tokenizer(text, return_tensors="pt").to(device)).last_hidden_state.mean(1)
    return checked(
        "embedding",
        lambda: PackedBertEmbedder(tokenizer, model, dtype),
        lambda packed: torch.from_numpy(packed.embed([text])),
        torch.nn.functional.normalize(mean),
    )


def _is_mean_pooled_bert(folder: Path) -> bool:
    try:
        config, pooling, modules = (
            json.loads((folder / name).read_bytes())
            for name in ("config.json", "1_Pooling/config.json", "modules.json")
        )
    except (OSError, ValueError):
        return False
    modes = [name for name, is_on in pooling.items() if name.startswith("pooling_mode") and is_on]
    is_plain = not any("Dense" in module["type"] for module in modules) and modes == ["pooling_mode_mean_tokens"]
    return is_plain and (config.get("model_type"), config.get("hidden_act")) == ("bert", "gelu")


class SentenceEmbedder:
    """Any model that sentence-transformers can load."""

    def __init__(self, folder: Path, device: torch.device) -> None:
        from sentence_transformers import SentenceTransformer

        self._model = SentenceTransformer(str(folder), device=str(device))

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        # One at a time, since padding would make a text's vector depend on its batch.
        vectors = self._model.encode(
            list(map(encodable, texts)), batch_size=1, normalize_embeddings=True, show_progress_bar=False
        )
        return np.asarray(vectors, dtype=np.float32)


class PackedBertEmbedder:
    """The same vectors for MiniLM and its kind, with no padding. Integers would change which evidence is chosen."""

    def __init__(self, tokenizer: Any, model: Any, dtype: torch.dtype) -> None:
        self._tokenizer = tokenizer
        self._device, self._dtype = model.device, dtype
        self._heads = model.config.num_attention_heads
        self._embeddings = model.embeddings
        self._layers = [PackedLayer(layer, ("query", "key", "value"), dtype) for layer in model.encoder.layer]

    @torch.inference_mode()
    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        tokens = self._tokenizer(list(map(encodable, texts)), truncation=True, max_length=_MOST_TOKENS)["input_ids"]
        order = sorted(range(len(texts)), key=lambda at: len(tokens[at]))
        vectors = torch.cat([self._embed_batch(batch) for batch in batches([tokens[at] for at in order])])
        return torch.nn.functional.normalize(vectors).cpu().numpy()[np.argsort(order)]

    def _embed_batch(self, batch: list[list[int]]) -> torch.Tensor:
        ids = padded([token for tokens in batch for token in tokens], self._device)[None]
        places = padded([place for tokens in batch for place in range(len(tokens))], self._device)[None]
        hidden = self._embeddings(input_ids=ids, position_ids=places, token_type_ids=torch.zeros_like(ids))[0]
        # Texts of one length lie side by side, and share a call to attention.
        runs = [(length, list(spans)) for length, spans in groupby(bounds(batch), key=lambda span: span[1] - span[0])]
        blocks = [(slice(spans[0][0], spans[-1][1]), len(spans), length) for length, spans in runs]
        for layer in self._layers:
            projected = layer.project(hidden).float()
            attended = torch.zeros_like(hidden, dtype=self._dtype)
            for rows, count, length in blocks:
                query, key, value = projected[rows].view(count, length, 3, self._heads, -1).permute(2, 0, 3, 1, 4)
                attended[rows] = (
                    torch.nn.functional.scaled_dot_product_attention(query, key, value)
                    .transpose(1, 2)
                    .reshape(count * length, -1)
                )
            hidden = layer.finish(hidden, attended)
        return torch.cat([hidden[rows].view(count, length, -1).mean(1) for rows, count, length in blocks])
