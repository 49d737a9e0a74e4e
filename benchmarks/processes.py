"""The time and peak memory of one whole `crisisflow` process."""

import os
import subprocess
import sys
import time


def measure(command: str, folder: str) -> str:
    started = time.perf_counter()
    arguments = [sys.executable, "-m", "crisisflow", *command.split()]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    _, status, usage = os.wait4(subprocess.Popen(arguments, cwd=folder, **quiet).pid, 0)
    if status:
        sys.exit(f"crisisflow {command} failed")
    return f"{time.perf_counter() - started:.1f} s, {usage.ru_maxrss / 1024:,.0f} MB"
