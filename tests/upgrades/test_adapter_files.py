import pytest
import torch
from safetensors.torch import save_file

from sourcedesk.core.errors import ModelError
from sourcedesk.core.models.adapter import read_adapter, write_adapter


def test_an_adapter_file_of_0_1_0_is_refused_with_the_step_that_replaces_it(tmp_path):
    tensors = {"classifier.bias": torch.ones(5)}
    save_file(tensors, tmp_path / "old.safetensors")
    write_adapter(tensors, tmp_path / "new.safetensors")

    with pytest.raises(ModelError, match=r"another release.*`sourcedesk train"):
        read_adapter(tmp_path / "old.safetensors")
    assert read_adapter(tmp_path / "new.safetensors")["classifier.bias"].tolist() == [1] * 5
