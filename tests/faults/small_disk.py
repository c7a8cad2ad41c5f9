"""A real file system that is small enough to fill."""

import ctypes
import errno
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

_CLONE_NEWNS = 0x20000


@contextmanager
def small_disk():
    """Mounted in a namespace of this process and its children, so that it cannot outlive the test run."""
    if sys.platform != "linux" or ctypes.CDLL(None).unshare(_CLONE_NEWNS) != 0:
        pytest.skip("filling a disk needs the right to mount one, which root has on Linux")
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)
    with tempfile.TemporaryDirectory(prefix="sourcedesk-disk-") as folder:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=160m", "tmpfs", folder], check=True)
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


def fill(disk):
    """Returns the file that takes up all the free space."""
    filler = disk / "filler"
    with filler.open("wb", buffering=0) as file:
        try:
            while True:
                file.write(bytes(2**20))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
    return filler
