"""DeBERTa-v3's forward pass for short texts, giving the stock model's logits with less work.

The stock code projects all 512 relative positions in every layer of every batch, although they do not depend
on the input, and scores each token against all of them, although a text of n tokens uses only 2n - 1.
"""

from typing import Any

import torch

from sourcedesk.core.models.kernels.packing import PackedLayer, bounds, padded
from sourcedesk.core.models.kernels.quantised import Samples


def can_pack_deberta(config: Any) -> bool:
    return (
        config.model_type == "deberta-v2"
        and config.relative_attention
        and getattr(config, "share_att_key", False)
        and sorted(config.pos_att_type) == ["c2p", "p2c"]
        and config.hidden_act == "gelu"
        and not (config.position_biased_input or config.type_vocab_size or getattr(config, "conv_kernel_size", 0))
        and getattr(config, "embedding_size", config.hidden_size) == config.hidden_size
    )


def rows_by_distance(encoder: Any, length: int) -> torch.Tensor:
    """The row of the table of relative positions for each distance from 1 - length to length - 1."""
    table = encoder.rel_embeddings.weight
    buckets = encoder.get_rel_pos(torch.empty(1, length, 1, device=table.device))[0]
    return (torch.cat([buckets[0].flip(0), buckets[1:, 0]]) + len(table) // 2).clamp(0, len(table) - 1)


class PackedDeberta:
    @torch.no_grad()
    def __init__(self, model: Any, dtype: torch.dtype, samples: Samples | None = None) -> None:
        """Takes the word table out of `model`, so that it is not held twice while the layers are packed."""
        encoder, embeddings = model.deberta.encoder, model.deberta.embeddings
        self._heads = model.config.num_attention_heads
        self._scale: float = (3 * model.config.hidden_size // self._heads) ** -0.5
        self._longest = model.config.max_position_embeddings
        self._dtype, self._device = dtype, model.device
        self._words, self._word_norm = _compact(embeddings.word_embeddings.weight), embeddings.LayerNorm
        del embeddings.word_embeddings
        self._pooler, self._classifier = model.pooler, model.classifier
        self._layers = [
            PackedLayer(layer, ("query_proj", "key_proj", "value_proj"), dtype, samples) for layer in encoder.layer
        ]
        table = encoder.get_rel_embedding()
        by_distance = rows_by_distance(encoder, self._longest)
        self._positions = [
            (
                self._by_head(layer.attention.self.key_proj(table)[by_distance.flip(0)]),
                self._by_head(layer.attention.self.query_proj(table)[by_distance]),
            )
            for layer in encoder.layer
        ]

    def _by_head(self, rows: torch.Tensor) -> torch.Tensor:
        by_head = rows.view(len(rows), self._heads, -1).permute(1, 2, 0)
        return (by_head * self._scale).to(self._dtype).contiguous()

    def logits(self, batch: list[list[int]]) -> torch.Tensor:
        spans = bounds(batch)
        hidden = self._word_norm(
            self._words[padded([token for tokens in batch for token in tokens], self._device)].float()
        )
        for layer, positions in zip(self._layers, self._positions, strict=True):
            projected = layer.project(hidden).view(len(hidden), 3, self._heads, -1)
            attended = torch.zeros_like(projected[:, 0])
            for start, end in spans:
                attended[start:end] = self._attend(projected, start, end, *positions)
            attended = attended.flatten(1)
            if layer is self._layers[-1]:
                # Only each text's first token is classified.
                firsts = padded([start for start, _ in spans], self._device)
                hidden, attended = hidden[firsts], attended[firsts]
            hidden = layer.finish(hidden, attended)
        return torch.cat([self._classifier(self._pooler(row.view(1, 1, -1))) for row in hidden[: len(batch)]])

    def _attend(
        self, projected: torch.Tensor, start: int, end: int, position_keys: torch.Tensor, position_queries: torch.Tensor
    ) -> torch.Tensor:
        length = end - start
        # In bfloat16 each shape compiles kernels of its own, so lengths come in steps.
        size = length if self._dtype == torch.float32 else min(length + -length % 16, self._longest)
        own = projected[start:end].permute(1, 2, 0, 3)
        query, key, value = own if size == length else torch.nn.functional.pad(own, (0, 0, 0, size - length))
        distances = slice(self._longest - size, self._longest + size - 1)
        by_position = _by_position(torch.bmm(query, position_keys[..., distances]))
        by_position = by_position + _by_position(torch.bmm(key, position_queries[..., distances])).mT
        scores = by_position.baddbmm_(query, key.mT, alpha=self._scale)
        if size > length:
            scores[:, :, length:] = -torch.inf
        return torch.bmm(scores.softmax(-1), value)[:, :length].transpose(0, 1)


def _compact(table: torch.Tensor) -> torch.Tensor:
    """The words are half of the model, and were often saved in 16 bits, so that 32 add nothing."""
    is_exact = all(torch.equal(rows.half().float(), rows) for rows in torch.split(table, 4096))
    return table.half() if is_exact else table


def _by_position(by_distance: torch.Tensor) -> torch.Tensor:
    """Reads column `n - 1 - i + j` of row `i` as column `j`, without a copy."""
    heads, size, width = by_distance.shape
    return by_distance.as_strided((heads, size, size), (size * width, width - 1, 1), size - 1)
