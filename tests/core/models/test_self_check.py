"""A kernel that PyTorch has broken gives way to the stock model."""

import numpy as np
import pytest
import torch
from transformers import AutoTokenizer, DebertaV2Config, DebertaV2ForSequenceClassification

from sourcedesk.core.models.download import model_folder
from sourcedesk.core.models.hardware import fastest_dtype
from sourcedesk.core.models.kernels.packing import PackedLayer, PackedLinear
from sourcedesk.core.models.loading import load_embedder, load_judge
from sourcedesk.core.models.protocols import Pair
from sourcedesk.core.options import DEFAULT_EMBEDDING_MODEL, VerifierOptions

pytestmark = pytest.mark.models

PAIRS = [Pair("The dose is 15 mg.", "The dose is 45 mg.")]


def operator_is_gone(*arguments):
    raise AttributeError("'_OpNamespace' 'mkldnn' object has no attribute '_reorder_linear_weight'")


BREAKS = {
    "gone": (PackedLinear, "__init__", operator_is_gone),
    "wrong": (PackedLayer, "finish", lambda self, hidden, attended: -hidden),
    "not numbers": (PackedLayer, "finish", lambda self, hidden, attended: hidden * torch.nan),
}


@pytest.fixture(scope="module")
def small_judge(tmp_path_factory):
    """The options of a DeBERTa-v3 with one small layer of random weights."""
    folder = tmp_path_factory.mktemp("judge")
    tokenizer = AutoTokenizer.from_pretrained(model_folder(DEFAULT_EMBEDDING_MODEL, VerifierOptions()))
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2, "num_hidden_layers": 1}
    config = DebertaV2Config(
        **sizes,
        vocab_size=len(tokenizer),
        initializer_range=0.2,
        relative_attention=True,
        share_att_key=True,
        position_buckets=256,
        pos_att_type=["c2p", "p2c"],
        position_biased_input=False,
        pooler_hidden_size=32,
        id2label=dict(enumerate(["entailment", "neutral", "contradiction"])),
        label2id={"entailment": 0, "neutral": 1, "contradiction": 2},
    )
    torch.manual_seed(0)
    DebertaV2ForSequenceClassification(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return VerifierOptions(nli_model=str(folder), precision="float32", device="cpu")


@pytest.mark.parametrize("fault", [None, *BREAKS])
def test_the_judge_gives_the_stock_scores_whatever_its_kernel_does(small_judge, fault, monkeypatch, caplog):
    [expected] = load_judge(small_judge.model_copy(update={"shortcuts": False})).judge(PAIRS)
    if fault:
        monkeypatch.setattr(*BREAKS[fault])
    assert load_judge(small_judge).judge(PAIRS)[0][:3] == pytest.approx(expected[:3], abs=1e-4)
    assert ("NLI kernel failed its self-check" in caplog.text) == bool(fault)


def test_the_embedder_falls_back_too(monkeypatch, caplog):
    expected = load_embedder(VerifierOptions()).embed(PAIRS[0])
    assert "self-check" not in caplog.text
    monkeypatch.setattr(*BREAKS["wrong"])
    assert np.allclose(load_embedder(VerifierOptions()).embed(PAIRS[0]), expected, atol=0.01)
    assert "embedding kernel failed its self-check" in caplog.text


def test_a_gpu_that_only_emulates_bfloat16_computes_in_float32(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation=True: including_emulation)
    assert fastest_dtype(torch.device("cuda")) == torch.float32
