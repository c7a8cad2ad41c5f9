"""The device, number type and thread count that the models run with."""

import math
import os
from pathlib import Path

import torch

from sourcedesk.core.errors import ModelError
from sourcedesk.core.models.kernels.quantised import has_cpu_kernels
from sourcedesk.core.options import VerifierOptions


def choose_device(options: VerifierOptions) -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if options.device == "auto":
        return torch.device(next(name for name, is_present in present.items() if is_present))
    if not present[options.device]:
        raise ModelError(f"The device is set to {options.device}, but PyTorch finds none here.")
    return torch.device(options.device)


def uses_integers(options: VerifierOptions, device: torch.device) -> bool:
    if options.precision == "int8" and not has_cpu_kernels(device):
        raise ModelError("The precision is set to int8, which needs an x86 CPU with AVX2.")
    return options.shortcuts and options.precision in ("auto", "int8") and has_cpu_kernels(device)


def choose_dtype(options: VerifierOptions, device: torch.device) -> torch.dtype:
    """Of all that is not computed in integers."""
    if options.shortcuts and options.precision == "auto" and device.type == "cpu":
        return fastest_dtype(device)
    return torch.bfloat16 if options.shortcuts and options.precision == "bfloat16" else torch.float32


def fastest_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 only where the hardware computes in it: elsewhere it is emulated, many times slower than float32."""
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if is_native else torch.float32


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
