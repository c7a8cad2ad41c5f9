import os

import pytest
import torch

from sourcedesk.core.models.hardware import fastest_dtype, usable_cpus
from sourcedesk.core.models.kernels.quantised import Int8Linear, has_cpu_kernels

needs_integer_kernels = pytest.mark.skipif(
    not has_cpu_kernels(torch.device("cpu")), reason="needs an x86 CPU with AVX2"
)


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


@needs_integer_kernels
@pytest.mark.parametrize("dtype", [torch.float32, fastest_dtype(torch.device("cpu"))], ids=["float32", "fastest"])
def test_integers_keep_small_channels_beside_huge_ones(dtype):
    torch.manual_seed(0)
    sizes = torch.ones(256).index_fill(0, torch.tensor([3, 77]), 200.0)
    sample, rows = (torch.randn(128, 256) * sizes + sizes for _ in range(2))
    weight, bias = torch.randn(64, 256) / sizes, torch.randn(64)
    exact = rows @ weight.T + bias
    assert (Int8Linear(weight, bias, sample, dtype)(rows) - exact).norm() < 0.03 * exact.norm()


@needs_integer_kernels
@pytest.mark.parametrize("activation", [torch.nn.Identity(), torch.nn.GELU()], ids=["signed", "with a floor"])
def test_wide_channels_in_floats_leave_finer_steps_for_the_rest(activation):
    torch.manual_seed(0)
    sizes = torch.ones(256).index_fill(0, torch.tensor([3, 77]), 200.0)
    sample, rows = (activation(torch.randn(128, 256) * sizes) for _ in range(2))
    weight, bias = torch.randn(64, 256), torch.randn(64)
    exact = rows @ weight.T + bias
    rounded, spared = (Int8Linear(weight, bias, sample, torch.float32, in_floats) for in_floats in (0, 2))
    assert (spared(rows) - exact).norm() < (rounded(rows) - exact).norm() / 4
    assert torch.equal(spared(rows[:32]), spared(rows)[:32])
