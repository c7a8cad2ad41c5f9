"""DeBERTa-v3's forward pass for training. It saves the same work as `models.deberta`, and has no dropout."""

from collections.abc import Mapping
from typing import Any

import torch
from torch.nn import functional

from sourcedesk.core.models.kernels.deberta import rows_by_distance


def deberta_logits(model: Any, inputs: Mapping[str, torch.Tensor]) -> torch.Tensor:
    encoder, embeddings = model.deberta.encoder, model.deberta.embeddings
    hidden = embeddings.LayerNorm(embeddings.word_embeddings(inputs["input_ids"]))
    distances = encoder.get_rel_embedding()[rows_by_distance(encoder, hidden.shape[1])]
    is_padding = ~inputs["attention_mask"].bool()
    for layer in encoder.layer:
        attended = _attend(layer.attention.self, hidden, distances, is_padding)
        if layer is encoder.layer[-1]:
            hidden, attended = hidden[:, :1], attended[:, :1]
        hidden = layer.attention.output.LayerNorm(hidden + layer.attention.output.dense(attended))
        hidden = layer.output.LayerNorm(hidden + layer.output.dense(functional.gelu(layer.intermediate.dense(hidden))))
    logits: torch.Tensor = model.classifier(model.pooler(hidden))
    return logits


def _attend(attention: Any, hidden: torch.Tensor, distances: torch.Tensor, is_padding: torch.Tensor) -> torch.Tensor:
    texts, length, width = hidden.shape
    heads = attention.num_attention_heads
    scale = (3 * width // heads) ** -0.5

    def by_head(rows: torch.Tensor) -> torch.Tensor:
        return rows.view(-1, heads, width // heads).transpose(0, 1).contiguous()

    def by_position(tokens: torch.Tensor, positions: torch.Tensor) -> torch.Tensor:
        """Column `n - 1 - i + j` of row `i` becomes column `j`."""
        flat = (tokens @ by_head(positions).mT).view(heads, texts, -1)[..., length - 1 : -1]
        return flat.view(heads, texts, length, -1)[..., :length]

    query, key, value = (by_head(p(hidden)) for p in (attention.query_proj, attention.key_proj, attention.value_proj))
    query = query * scale
    scores = by_position(query, attention.key_proj(distances.flip(0)))
    scores = scores + by_position(key, attention.query_proj(distances) * scale).mT
    query, key, value = (rows.view(heads, texts, length, -1) for rows in (query, key, value))
    scores = (scores + query @ key.mT).masked_fill_(is_padding[:, None], -torch.inf)
    return (scores.softmax(-1) @ value).permute(1, 2, 0, 3).flatten(2)
