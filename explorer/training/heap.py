"""Memory that the program has let go of goes back to the system."""

import ctypes
import gc
import platform


def give_back() -> None:
    gc.collect()  # a run and its cached views refer to each other
    if platform.libc_ver()[0] == "glibc":  # which otherwise keeps freed pages for itself
        ctypes.CDLL(None).malloc_trim(0)
