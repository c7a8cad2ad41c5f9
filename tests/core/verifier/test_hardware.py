import os

import pytest
import torch

from sourcedesk.core.models.hardware import fastest_dtype, usable_cpus
from sourcedesk.core.models.quantised import Int8Linear, has_cpu_kernels


@pytest.mark.parametrize(
    "files", [{"cpu.max": "100000 100000"}, {"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}]
)
def test_threads_respect_a_containers_limit(tmp_path, files):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text + "\n")
    assert usable_cpus(tmp_path) == 1


def test_without_a_limit_every_cpu_is_used(tmp_path):
    (tmp_path / "cpu.max").write_text("max 100000\n")
    assert usable_cpus(tmp_path) == len(os.sched_getaffinity(0))


@pytest.mark.skipif(not has_cpu_kernels(torch.device("cpu")), reason="needs an x86 CPU with AVX2")
@pytest.mark.parametrize("dtype", [torch.float32, fastest_dtype(torch.device("cpu"))], ids=["float32", "fastest"])
def test_integers_keep_small_channels_beside_huge_ones(dtype):
    torch.manual_seed(0)
    sizes = torch.ones(256).index_fill(0, torch.tensor([3, 77]), 200.0)
    sample, rows = (torch.randn(128, 256) * sizes + sizes for _ in range(2))
    weight, bias = torch.randn(64, 256) / sizes, torch.randn(64)
    exact = rows @ weight.T + bias
    assert (Int8Linear(weight, bias, sample, dtype)(rows) - exact).norm() < 0.03 * exact.norm()
