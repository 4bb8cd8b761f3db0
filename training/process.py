"""Settings of the process that make training on a CPU faster."""

import ctypes
import platform

import cv2
import torch


def set_up(threads: int) -> None:
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)
    if platform.libc_ver()[0] == "glibc":
        # Otherwise each step's tensors go back to the kernel, and every page of them faults in again.
        trim_threshold, mmap_max = -1, -4
        ctypes.CDLL(None).mallopt(trim_threshold, 1 << 30)
        ctypes.CDLL(None).mallopt(mmap_max, 0)
