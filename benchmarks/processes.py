"""The time and peak memory of one whole process, or of the largest that it starts."""

import os
import subprocess
import sys
import time


def measure_python(arguments: list[str], folder: str) -> tuple[float, float]:
    """Seconds and megabytes."""
    started = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([sys.executable, *arguments], cwd=folder, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(arguments)} failed")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def in_words(seconds: float, megabytes: float) -> str:
    return f"{seconds:.1f} s, {megabytes:,.0f} MB"


def measure(command: str, folder: str) -> str:
    return in_words(*measure_python(["-m", "crisisflow", *command.split()], folder))
