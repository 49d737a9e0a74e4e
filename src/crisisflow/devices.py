"""Where a framework does its work, under the name that a run records."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

CPU = "cpu"
_MOST_THREADS = 8  # More would only wait for the lock.


def torch_device() -> str:
    import torch

    return torch.cuda.get_device_name() if torch.cuda.is_available() else CPU


def torch_place() -> str:
    """The same device, as torch calls it."""
    return "cpu" if torch_device() == CPU else "cuda"


def tensorflow_device() -> str:
    import tensorflow as tf

    gpus = tf.config.list_physical_devices("GPU")
    return tf.config.experimental.get_device_details(gpus[0])["device_name"] if gpus else CPU


def for_each(work: Callable[[int], None], items: Sequence[int], *, threaded: bool) -> None:
    """`threaded` is for work that releases the interpreter's lock for most of its time."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    threads = min(cores or 1, len(items), _MOST_THREADS) if threaded else 1
    if threads > 1:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(work, items))
    else:
        for item in items:
            work(item)
