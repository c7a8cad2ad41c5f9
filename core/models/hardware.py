"""The device, number type and thread count that the models run with."""

import math
import os
from pathlib import Path

import torch

from sourcedesk.core.errors import ModelError
from sourcedesk.core.options import VerifierOptions


def choose_device(options: VerifierOptions) -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if options.device == "auto":
        return torch.device(next(name for name, is_present in present.items() if is_present))
    if not present[options.device]:
        raise ModelError(f"The device is set to {options.device}, but PyTorch finds none here.")
    return torch.device(options.device)


def choose_dtype(options: VerifierOptions, device: torch.device) -> torch.dtype:
    """bfloat16 only on a CPU that computes in it: elsewhere it is emulated and slower than float32."""
    if not options.shortcuts or options.precision == "float32":
        return torch.float32
    is_native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if options.precision == "bfloat16" or is_native else torch.float32


def usable_cpus(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """PyTorch counts the host's cores, and crawls when a container allows it fewer."""
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        try:
            quota, period = map(int, " ".join((cgroup / name).read_text() for name in files).split())
        except (OSError, ValueError):
            continue
        if quota > 0:
            return min(cpus, math.ceil(quota / period))
    return cpus


def set_threads(options: VerifierOptions) -> None:
    torch.set_num_threads(options.threads or min(usable_cpus(), torch.get_num_threads()))
