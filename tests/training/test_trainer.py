import pytest
import torch
from transformers import DebertaV2Config, DebertaV2ForSequenceClassification

from sourcedesk.core.models.finetune.deberta import deberta_logits
from sourcedesk.core.models.kernels.deberta import can_pack_deberta


@pytest.mark.parametrize("length", [4, 24])
def test_the_training_pass_gives_the_stock_models_logits_and_gradients(length):
    torch.manual_seed(0)
    sizes = {"vocab_size": 50, "hidden_size": 32, "pooler_hidden_size": 32, "intermediate_size": 64}
    positions = {"relative_attention": True, "position_biased_input": False, "pos_att_type": ["p2c", "c2p"]}
    sharing = {"share_att_key": True, "position_buckets": 16, "norm_rel_ebd": "layer_norm"}
    config = DebertaV2Config(
        num_hidden_layers=2, num_attention_heads=4, initializer_range=0.3, **sizes, **positions, **sharing
    )
    model = DebertaV2ForSequenceClassification(config).eval()
    inputs = {"input_ids": torch.randint(1, 50, (3, length)), "attention_mask": torch.ones(3, length, dtype=torch.long)}
    inputs["attention_mask"][1, length // 2 :] = 0
    weight = model.deberta.encoder.layer[0].attention.self.key_proj.weight

    ours, stock = deberta_logits(model, inputs), model(**inputs).logits

    assert can_pack_deberta(config)
    torch.testing.assert_close(ours, stock, atol=1e-4, rtol=1e-4)
    gradients = (torch.autograd.grad(logits.sum(), weight) for logits in (ours, stock))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)
